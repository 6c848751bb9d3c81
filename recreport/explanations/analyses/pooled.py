"""Estimates and paired tests for measures that pool a set of explanations, such as BLEU."""

from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Codes
from recreport.explanations.evidence.measured import Measured
from recreport.explanations.measures.pooled import Pooled
from recreport.inputs.ids import UNKNOWN
from recreport.results import Measure, Row


def _defined(measured: Measured, measure: Measure, *systems: str) -> Codes:
    """The observations for which all these systems have the measure."""
    masks = [
        (measured.rows[system] != UNKNOWN)
        & measured.scores[system].pooled[measure.name].defined[measured.rows[system]]
        for system in systems
    ]
    return np.flatnonzero(np.logical_and.reduce(masks))


def _pool(measured: Measured, measure: Measure, system: str, chosen: Codes) -> Pooled:
    user = measured.found.design.user
    over = measured.scores[system].pooled[measure.name].over
    return over(measured.rows[system][chosen], chosen if user is None else user[chosen])


def _holders(measured: Measured, measure: Measure) -> list[str]:
    return [system for system, scored in measured.scores.items() if measure.name in scored.pooled]


def pooled_estimate(pooled: Pooled, design: stats.Design, bounds: stats.Bounds) -> stats.Estimate:
    """The interval of the mean of the rows' parts, moved to the value."""
    mean = stats.mean(pooled.parts, design, pooled.part_bounds)
    low, high = np.clip(pooled.value + np.array([mean.low, mean.high]) - mean.value, *bounds)
    return replace(mean, value=pooled.value, low=low, high=max(high, pooled.ceiling))


def add_pooled(out: Findings, measured: Measured, measure: Measure, **keys: str) -> None:
    for system in _holders(measured, measure):
        if len(chosen := _defined(measured, measure, system)):
            pooled, design = _pool(measured, measure, system, chosen), measured.found.design.take(chosen)
            estimate = pooled_estimate(pooled, design, measure.bounds)
            out.add(measure.name, "corpus", estimate, system=system, **keys)


def add_pooled_differences(out: Findings, measured: Measured, measure: Measure) -> list[Row]:
    """Both systems are pooled over the rows that they share. Returns the tests, to adjust."""
    tests, holders = [], _holders(measured, measure)
    for system, versus in measured.found.pairs:
        if (
            system in holders
            and versus in holders
            and len(chosen := _defined(measured, measure, system, versus))
        ):
            ours, theirs = (_pool(measured, measure, name, chosen) for name in (system, versus))
            moved = ours.parts - theirs.parts
            d = moved - moved.mean() + (ours.value - theirs.value)
            difference = stats.mean_difference(d, measured.found.design.take(chosen))
            if ours.value == theirs.value == 0:
                low, high = min(difference.low, -theirs.ceiling), max(difference.high, ours.ceiling)
                difference = replace(difference, low=low, high=high)
            pair = {"system": system, "versus": versus}
            tests.append(
                out.add_tested(measure.name, "corpus-difference", difference, test="t-test-p", **pair)
            )
    return tests
