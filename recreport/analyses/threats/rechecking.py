"""Make a study's comparisons again with a fault taken out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport.analyses import breakdowns, common
from recreport.analyses.findings import Findings
from recreport.analyses.threats.cut_lists import cut_alike
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_trials
from recreport.evidence.observations import Observations
from recreport.evidence.periods import both_periods, periods_of, steps_of
from recreport.evidence.reduction import reduce_trials
from recreport.evidence.trials import RunFiles
from recreport.inputs.runs.ties import Ties
from recreport.results import Results, Row
from recreport.stats.drift import drift
from recreport.study import Study
from recreport.support.arrays import Floats
from recreport.support.tasks import HERE


def recheck(
    evidence: Evidence, observations: Observations, values: Mapping[tuple[str, str], Floats]
) -> list[Row]:
    """The means and differences, overall, by group and by period, that these other values would give."""
    out, other = Findings("threats", evidence.study, Results()), replace(observations, values=dict(values))
    _add_comparisons(out, other)
    if not other.is_weighted:
        _add_periods(out, other)
    return out.results.rows.all()


def recheck_without(
    evidence: Evidence, observations: Observations, rows: Mapping[str, NDArray[np.bool_]]
) -> list[Row]:
    """Recheck with each named system's marked rows left out."""
    values = {key: np.where(rows.get(key[0], False), np.nan, own) for key, own in observations.values.items()}
    return recheck(evidence, observations, values)


def read_again(
    evidence: Evidence,
    observations: Observations,
    systems: Sequence[str],
    study: Study,
    *,
    drop_repeats: bool = False,
    ties: Ties | None = None,
) -> list[Row]:
    """Recheck with these systems' lists read another way."""
    again = [
        replace(
            one,
            sources={name: one.sources[name] for name in systems},
            runs={},
            readings={},
            ties=ties or one.ties,
        )
        for one in evidence.trials
    ]
    reduce_trials(study, again, RunFiles(), HERE, drop_repeats=drop_repeats)
    if drop_repeats:
        # Repeats may be padding, such as -1, which hides a cut. One copy of it is still in each list.
        again = [
            cut_alike(replace(one, runs=one.runs | own.runs), less=1)
            for one, own in zip(evidence.trials, again, strict=True)
        ]
    rescored = score_trials(again, evidence.metrics, study.paired)
    return recheck(evidence, observations, observations.values | rescored)


def _add_comparisons(out: Findings, observations: Observations, scenario: str = "") -> None:
    groups = {label: rows for one in observations.groupings for label, rows in one.rows().items()}
    parts = {"": observations} | {label: observations.take(rows) for label, rows in groups.items()}
    for label, part in parts.items():
        for measure in observations.measures[: 1 if label else None]:
            common.add_means(out, part, measure, group=label, scenario=scenario)
            common.add_mean_differences(out, part, measure, group=label, scenario=scenario)


def _add_periods(out: Findings, observations: Observations) -> None:
    """A fault may lie in one period alone, where it weighs far more than in the pooled rows."""
    periods, measure = periods_of(observations), observations.primary
    for period in periods:
        groupings = observations.disclosure.period_groupings if period is periods[-1] else []
        _add_comparisons(out, replace(observations, groupings=groupings).take(period.rows), period.label)
    for before, after in steps_of(periods):
        (both, later), step = both_periods(observations, before, after), after.label_against(before)
        for system, values in both.of(measure).items():
            change, _ = drift(values, later, both.design)
            out.add(measure.name, "mean-change", change, system=system, scenario=step)
        for pair, changes in breakdowns.gap_changes(both, measure, later, 2):
            out.add(measure.name, "difference-change", changes[1], scenario=step, **pair)
