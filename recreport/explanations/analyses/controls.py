"""How far each system's scores exceed those of its controls."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.leaks import would_leak
from recreport.evidence.observations import Observations
from recreport.explanations.analyses.pooled import defined_rows, pool, pooled_difference, pooled_estimate
from recreport.explanations.data import EFFECTIVENESS
from recreport.explanations.evidence.aligned import AlignedScores, at_rows
from recreport.explanations.evidence.content import Content
from recreport.explanations.evidence.measures import UNCONTROLLED
from recreport.groups.pooling import Flags
from recreport.results import Measure, PrivacyChange, Row

declare_statistics("control", "control-difference", "control-difference-p")

_OWN, _CONTROL = "own", "control"
Estimates = tuple[stats.Estimate, stats.Estimate]
"""A control's score, and the system's less that."""


def add_controls(out: Findings, content: Content, published: Sequence[Breakdown]) -> list[Row]:
    """Add each control's score and its difference from the system's, and return the tests.

    `published` holds the groupings by which the systems' own means are given.
    """
    aligned, tests = content.aligned, []
    observations = aligned.observations
    for system, controls in content.controls.items():
        subsets, rows = _Subsets(observations, published), aligned.rows[system]
        for measure in (*observations.measures, *aligned.pooled):
            for name, control in () if measure.name in UNCONTROLLED else controls.items():
                if measure.name in control.each and (system, measure.name) in observations.values:
                    own = observations.values[system, measure.name]
                    other = np.where(np.isnan(own), np.nan, at_rows(control.each[measure.name], rows))
                    is_safe = subsets.admit(~np.isnan(own), ~np.isnan(other))
                    estimates = _compare_means(own, other, observations.design, measure)
                elif measure.name in control.pooled:
                    scores = {_OWN: aligned.scores[system], _CONTROL: control}
                    both = replace(aligned, scores=scores, rows=dict.fromkeys(scores, rows))
                    known = (defined_rows(both, measure, *names) for names in ([_OWN], scores))
                    is_safe = subsets.admit(*(np.isin(np.arange(len(rows)), some) for some in known))
                    estimates = _compare_pooled(both, measure)
                else:
                    continue
                if estimates and is_safe:
                    keys = {"system": system, "versus": name}
                    out.add(measure.name, "control", estimates[0], **keys)
                    tests.append(out.add_tested(measure.name, "control-difference", estimates[1], **keys))
                elif estimates and measure is observations.primary:
                    change = PrivacyChange("withheld", measure.name, f"the pairs that have {name}")
                    out.results.privacy_changes += [change] * (change not in out.results.privacy_changes)
    main = {observations.primary.name, *chain(*EFFECTIVENESS.values())}
    out.adjust([test for test in tests if test.measure in main], "gains over controls")
    out.adjust([test for test in tests if test.measure not in main], "further gains over controls")
    return tests


def _compare_means(
    own: np.ndarray, control: np.ndarray, design: stats.Design, measure: Measure
) -> Estimates | None:
    if np.isnan(control).all():
        return None
    difference = stats.mean_contrast(own, control, design, measure.bounds, paired=True)
    return stats.mean(control, design, measure.bounds), difference.estimate(design.alpha)


def _compare_pooled(both: AlignedScores, measure: Measure) -> Estimates | None:
    if not len(rows := defined_rows(both, measure, _OWN, _CONTROL)):
        return None
    design = both.observations.design.take(rows)
    own, control = (pool(both, measure, name, rows) for name in (_OWN, _CONTROL))
    return pooled_estimate(control, design, measure.bounds), pooled_difference(own, control, design)


class _Subsets:
    """The subsets of rows on which one system's means may be given, beside those on all its rows.

    A control's score and its difference add up to the system's mean on the rows that the control has.
    """

    def __init__(self, observations: Observations, published: Sequence[Breakdown]) -> None:
        self._observations, self._published = observations, list(published)
        self._decided: dict[tuple[bytes, bytes], bool] = {}

    def admit(self, known: Flags, subset: Flags) -> bool:
        """Return whether a mean on a `subset` of the `known` rows gives nobody away, and note it if so."""
        if np.array_equal(known, subset):
            return True
        if (key := (known.tobytes(), subset.tobytes())) not in self._decided:
            measure, breakdown = self._observations.primary, Breakdown(codes=subset.astype(np.intp))
            values = {(_OWN, measure.name): np.where(known, 0.0, np.nan)}
            alone = replace(self._observations, systems=[_OWN], baseline=_OWN, values=values)
            self._decided[key] = not would_leak(alone, measure, [*self._published, breakdown])
            self._published += [breakdown] * self._decided[key]
        return self._decided[key]
