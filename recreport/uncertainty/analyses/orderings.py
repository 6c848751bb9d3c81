"""Many systems: how sure each one's rank is, and whether other metrics order them differently."""

import numpy as np

from recreport import stats
from recreport.analyses.directions import skip_without_direction
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.results import Measure
from recreport.stats.ranks import Means, chance_distances, kendall_tau, rank_distance, rank_intervals
from recreport.support.seeds import generator

LEAST_SYSTEMS = 4
MOST_IN_A_DISTANCE = 30
USERS_FOR_EACH_SYSTEM = 3
"""The distance takes the covariance of its systems as known, so the users must outnumber them."""
DRAWS = 999

declare_statistics("rank", "rank-tau", "rank-distance")


@section("ranks", Part.DIFFERENCES)
def ranks(evidence: Evidence, out: Findings) -> None:
    """Add rank intervals, and each metric's rank distance, adapted from Carterette (SIGIR 2009)."""
    observations = evidence.observations
    if observations is None or not observations.paired:
        return
    systems = [
        name for name in out.results.study.ranked if (name, observations.primary.name) in observations.values
    ]
    if (
        len(systems) < LEAST_SYSTEMS
        or (primary := _means(observations, observations.primary, systems)) is None
    ):
        return
    if skip_without_direction(out, "The systems' ranks", observations.primary):
        return
    best = min(MOST_IN_A_DISTANCE, len(systems), (primary.users - 1) // USERS_FOR_EACH_SYSTEM)
    value, covariance = primary.value[:best], primary.covariance(observations.design.alpha)[:best, :best]
    chance: Floats | None = None
    tests = []
    for measure in (measure for measure in observations.measures if measure.higher_is_better is not None):
        if (
            means := primary if measure is observations.primary else _means(observations, measure, systems)
        ) is None:
            continue
        for system, rank in zip(systems, rank_intervals(means, observations.design.alpha), strict=True):
            out.add(measure.name, "rank", rank, system=system)
        if measure is observations.primary or best < 2:
            continue
        distance = rank_distance(value, covariance, np.lexsort((-value, -means.value[:best])))
        if chance is None:
            chance = chance_distances(value, covariance, DRAWS, generator(out.study.seed, "rank distance"))
        p = (1 + np.count_nonzero(chance >= distance * (1 - 1e-9))) / (DRAWS + 1)
        out.add(measure.name, "rank-tau", kendall_tau(primary.value, means.value), len(systems))
        tested = stats.Estimate(distance, np.nan, np.nan, best, p)
        tests.append(out.add_tested(measure.name, "rank-distance", tested, good="neither"))
    out.adjust(tests, "orders of the systems")


def _means(observations: Observations, measure: Measure, systems: list[str]) -> Means | None:
    """Turned so that higher is better."""
    values = observations.of(measure)
    if not set(systems) <= values.keys():
        return None
    return Means.of((values[system] * measure.sign for system in systems), observations.design)
