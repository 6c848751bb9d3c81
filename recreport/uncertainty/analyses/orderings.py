"""Many systems: how sure each one's rank is, and whether other metrics order them differently."""

from itertools import combinations

import numpy as np

from recreport import stats
from recreport.analyses.directions import skip_without_direction
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.pages.displays import MOST_LISTED
from recreport.results import Measure, Row, Verdict
from recreport.stats.ranks import (
    Means,
    chance_distances,
    kendall_tau,
    pairwise_p,
    rank_distance,
    rank_intervals,
)
from recreport.support.seeds import generator

LEAST_SYSTEMS = 4
MOST_IN_A_DISTANCE = 30
USERS_FOR_EACH_SYSTEM = 3
"""The distance takes the covariance of its systems as known, so the users must outnumber them."""
DRAWS = 999

declare_statistics("rank", "rank-tau", "rank-distance", "lead-over-second")


@section("ranks", Part.DIFFERENCES, needs=["estimates"])
def ranks(evidence: Evidence, out: Findings) -> None:
    """Add rank intervals, and each metric's rank distance, adapted from Carterette (SIGIR 2009)."""
    observations = evidence.observations
    if observations is None or not observations.paired or observations.is_weighted:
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
        deciding = _deciding_p(out, measure, systems, means)
        for system, rank in zip(systems, rank_intervals(means, deciding < out.results.alpha), strict=True):
            out.add(measure.name, "rank", rank, system=system)
        if measure is observations.primary:
            _add_first_place(out, measure, systems, means, deciding)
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


def _deciding_p(out: Findings, measure: Measure, systems: list[str], means: Means) -> Floats:
    """Return each pair's corrected p-value, or 1 where the verdict is "cannot tell".

    A pair that the report has tested keeps that claim, so that ranks never contradict the table of tests.
    """
    p = pairwise_p(means, out.results.alpha)
    claims = out.claims("mean-difference", measure=measure.name, system=systems, versus=systems)
    tested = {frozenset((claim.estimate.system, claim.estimate.versus)): claim for claim in claims}
    # Where no test is valid for a system against the baseline, the plain t test is not for its other pairs.
    untestable = {claim.estimate.system for claim in claims if claim.obstacle}
    for first, second in combinations(range(len(systems)), 2):
        system, versus = systems[first], systems[second]
        if claim := tested.get(frozenset((system, versus))):
            # Ranks are over the users that all systems have, whose order can differ from the pair's.
            own, other = (systems.index(name) for name in (claim.estimate.system, claim.estimate.versus))
            agrees = claim.is_favourable == (means.value[own] > means.value[other])
            is_judged = agrees and claim.verdict is not Verdict.CANNOT_TELL
            p[first, second] = p[second, first] = claim.p if is_judged else 1
            continue
        pair = Row(out.section, measure.name, "mean-difference", system, versus)
        if untestable & {system, versus} or any(threat.bears_on(pair) for threat in out.results.threats):
            p[first, second] = p[second, first] = 1
    return p


def _add_first_place(out: Findings, measure: Measure, systems: list[str], means: Means, p: Floats) -> None:
    """Add the claim that the best system beats every other. Its weakest comparison decides it."""
    first, second = np.argsort(-means.value, kind="stable")[:2].tolist()
    lead = measure.sign * float(means.value[first] - means.value[second])
    weakest = float(np.nan_to_num(np.delete(p[first], first), nan=1).max())
    estimate = stats.Estimate(lead, np.nan, np.nan, means.n, weakest)
    test = out.add_tested(measure.name, "lead-over-second", estimate, system=systems[first])
    out.nominate([test] if len(systems) > MOST_LISTED else [])


def _means(observations: Observations, measure: Measure, systems: list[str]) -> Means | None:
    """Turned so that higher is better."""
    values = observations.of(measure)
    if not set(systems) <= values.keys():
        return None
    return Means.of((values[system] * measure.sign for system in systems), observations.design)
