"""Keep the few people at either end of a distribution, such as the largest spender, out of its curves."""

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.observations import Observations
from recreport.results import Measure
from recreport.stats.tails import smooth_tails


def least_people(out: Findings, observations: Observations) -> int:
    """Return how many people must lie at or beyond a published percentile or extreme."""
    return out.study.min_group_size if observations.of_people else 1


def drawable(out: Findings, observations: Observations, values: Floats, bounds: stats.Bounds) -> Floats:
    """Return the values from which a curve or its axis may be made."""
    return smooth_tails(values, observations.design, least_people(out, observations), bounds)


def public_axis(out: Findings, observations: Observations, measure: Measure) -> stats.Bounds:
    """Return an axis for all systems' values, which ends on nobody's own."""
    columns = (drawable(out, observations, own, measure.bounds) for own in observations.of(measure).values())
    return stats.extent(*columns, bounds=measure.bounds)


def public_difference_axis(out: Findings, observations: Observations, measure: Measure) -> stats.Bounds:
    """Return the same for all pairs' differences."""
    values = observations.of(measure)
    pairs = [pair for pair in observations.pairs if observations.paired and set(pair) <= values.keys()]
    differences = (stats.differences(values[system], values[versus]) for system, versus in pairs)
    return stats.extent(np.zeros(1), *(drawable(out, observations, d, stats.UNBOUNDED) for d in differences))
