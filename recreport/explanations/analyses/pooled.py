"""Estimates and paired tests for measures that pool a set of explanations, such as BLEU."""

from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Codes
from recreport.explanations.evidence.aligned import AlignedScores
from recreport.explanations.measures.pooled import Pooled
from recreport.inputs.ids import UNKNOWN
from recreport.results import Measure, Row

declare_statistics("corpus", "corpus-difference")


def defined_rows(aligned: AlignedScores, measure: Measure, *systems: str) -> Codes:
    """Return the observations for which all these systems have the measure."""
    masks = [
        (aligned.rows[system] != UNKNOWN)
        & aligned.scores[system].pooled[measure.name].defined[aligned.rows[system]]
        for system in systems
    ]
    return np.flatnonzero(np.logical_and.reduce(masks))


def pool(aligned: AlignedScores, measure: Measure, system: str, chosen: Codes) -> Pooled:
    """Return a system's pooled measure over the `chosen` observations."""
    user = aligned.observations.design.user
    over = aligned.scores[system].pooled[measure.name].over
    return over(aligned.rows[system][chosen], chosen if user is None else user[chosen])


def _holders(aligned: AlignedScores, measure: Measure) -> list[str]:
    return [system for system, scored in aligned.scores.items() if measure.name in scored.pooled]


def pooled_estimate(pooled: Pooled, design: stats.Design, bounds: stats.Bounds) -> stats.Estimate:
    """Return a pooled value with its interval: that of the mean of the rows' first-order parts, moved."""
    mean = stats.mean(pooled.parts, design, pooled.part_bounds)
    low, high = np.clip(pooled.value + np.array([mean.low, mean.high]) - mean.value, *bounds)
    return replace(mean, value=pooled.value, low=low, high=max(high, pooled.ceiling))


def pooled_difference(ours: Pooled, theirs: Pooled, design: stats.Design) -> stats.Estimate:
    """Return the difference between two values that were pooled over the same rows, with its test."""
    moved = ours.parts - theirs.parts
    difference = stats.mean_difference(moved - moved.mean() + (ours.value - theirs.value), design)
    if ours.value == theirs.value == 0:
        low, high = min(difference.low, -theirs.ceiling), max(difference.high, ours.ceiling)
        return replace(difference, low=low, high=high)
    return difference


def add_pooled(out: Findings, aligned: AlignedScores, measure: Measure, **keys: str) -> None:
    """Add each system's value of a pooled measure, over the rows where it is defined."""
    for system in _holders(aligned, measure):
        if len(chosen := defined_rows(aligned, measure, system)):
            pooled, design = pool(aligned, measure, system, chosen), aligned.observations.design.take(chosen)
            estimate = pooled_estimate(pooled, design, measure.bounds)
            out.add(measure.name, "corpus", estimate, system=system, **keys)


def add_pooled_differences(out: Findings, aligned: AlignedScores, measure: Measure) -> list[Row]:
    """Test each pair of systems, pooled over the rows that they share. Returns the tests, to adjust."""
    tests, holders = [], _holders(aligned, measure)
    for system, versus in aligned.observations.pairs:
        if (
            system in holders
            and versus in holders
            and len(chosen := defined_rows(aligned, measure, system, versus))
        ):
            ours, theirs = (pool(aligned, measure, name, chosen) for name in (system, versus))
            difference = pooled_difference(ours, theirs, aligned.observations.design.take(chosen))
            tests.append(
                out.add_tested(
                    measure.name,
                    "corpus-difference",
                    difference,
                    test="t-test-p",
                    system=system,
                    versus=versus,
                )
            )
    return tests
