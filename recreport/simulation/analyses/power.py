"""How many users a study like this one needs in order to find a given difference."""

import math
from dataclasses import astuple, replace

import numpy as np
from scipy import special

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Floats
from recreport.evidence.observations import Observations
from recreport.simulation.pages.simulation import PowerFacts
from recreport.stats.design import totals
from recreport.stats.paired import POWER

_SHARES_OF_BASELINE = (0.01, 0.02, 0.05, 0.1)

declare_statistics("users-needed")


def add_power(out: Findings, observations: Observations, differences: list[float]) -> PowerFacts | None:
    """Add the users that each comparison with the baseline needs in order to find each true difference.

    With no `differences`, they are 1% to 10% of the baseline's mean. Returns None if there is none to find.
    """
    measure, values = observations.primary, observations.of(observations.primary)
    pairs = [
        pair for pair in observations.pairs if pair[1] == observations.baseline and set(pair) <= values.keys()
    ]
    if not pairs:
        return None
    base = abs(np.nanmean(values[observations.baseline]))
    wanted = sorted(set(differences) or {float(f"{share * base:.2g}") for share in _SHARES_OF_BASELINE} - {0})
    if not wanted:
        return None
    scenarios = {f"difference={difference:g}": difference for difference in wanted}
    # The strictest level that a correction can give one comparison.
    alpha = observations.design.alpha / (1 if out.study.correction == "none" else len(observations.pairs))
    for system, versus in pairs:
        x, y = values[system], values[versus]
        if observations.paired:
            noise = _noise(stats.differences(x, y), observations.design)
        else:
            # Two equal arms of n/2 users each.
            ours, theirs = _noise(x, observations.design), _noise(y, observations.design)
            sd, least, most = math.sqrt(2) * np.hypot(astuple(ours)[:3], astuple(theirs)[:3])
            noise = stats.Estimate(sd, least, most, ours.n + theirs.n)
        for scenario, difference in scenarios.items():
            value, low, high = (
                users_needed(sd, difference, alpha) for sd in (noise.value, noise.low, noise.high)
            )
            keys = {"system": system, "versus": versus, "scenario": scenario}
            out.add(measure.name, "users-needed", stats.Estimate(value, low, high, noise.n), **keys)
    return PowerFacts(scenarios, alpha, POWER)


def users_needed(sd: float, difference: float, alpha: float) -> float:
    """For a two-sided t test. The last term makes up for using the normal law (Guenther's correction)."""
    z = special.ndtri(1 - alpha / 2)
    return float(np.ceil(((z + special.ndtri(POWER)) * sd / difference) ** 2 + z * z / 2))


def _noise(values: Floats, design: stats.Design) -> stats.Estimate:
    """The standard deviation that one user, with all their requests, brings to one run."""
    design, (values,) = stats.defined(design, values)
    # A visit is one user in one repetition.
    visits = design.clusterings.get("visits", design.users)
    if visits is None:
        return stats.sd(values, design)
    by_user = totals(values - values.mean(), visits)
    sd = stats.sd(by_user * len(by_user) / len(values), stats.Design(design.confidence))
    return replace(sd, n=design.count_users(len(values)))
