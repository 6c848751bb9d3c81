"""How many users a study like this one needs in order to find a given difference."""

import math
from dataclasses import astuple

import numpy as np
from scipy import special

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.observations import Observations
from recreport.stats.design import totals
from recreport.stats.paired import POWER

_SHARES_OF_BASELINE = (0.01, 0.02, 0.05, 0.1)


def add_power(out: Findings, found: Observations, differences: list[float]) -> None:
    measure, values = found.primary, found.of(found.primary)
    pairs = [pair for pair in found.pairs if pair[1] == found.baseline and set(pair) <= values.keys()]
    if not pairs:
        return
    base = abs(np.nanmean(values[found.baseline]))
    wanted = sorted(set(differences) or {float(f"{share * base:.2g}") for share in _SHARES_OF_BASELINE} - {0})
    # The strictest level that a correction can give one comparison.
    alpha = found.design.alpha / (1 if out.study.correction == "none" else len(found.pairs))
    for system, versus in pairs:
        x, y = values[system], values[versus]
        if found.paired:
            noise = _noise(stats.differences(x, y), found.design)
        else:
            # Two equal arms of n/2 users each.
            ours, theirs = _noise(x, found.design), _noise(y, found.design)
            sd, least, most = math.sqrt(2) * np.hypot(astuple(ours)[:3], astuple(theirs)[:3])
            noise = stats.Estimate(sd, least, most, ours.n + theirs.n)
        for difference in wanted:
            value, low, high = (
                users_needed(sd, difference, alpha) for sd in (noise.value, noise.low, noise.high)
            )
            keys = {"system": system, "versus": versus, "scenario": f"difference={difference:g}"}
            out.add(measure.name, "users-needed", stats.Estimate(value, low, high, noise.n), **keys)
    out.facts["power"] = {
        "differences": [f"difference={d:g}" for d in wanted],
        "alpha": alpha,
        "level": POWER,
    }


def users_needed(sd: float, difference: float, alpha: float) -> float:
    """For a two-sided t test. The last term makes up for using the normal law (Guenther's correction)."""
    z = special.ndtri(1 - alpha / 2)
    return float(np.ceil(((z + special.ndtri(POWER)) * sd / difference) ** 2 + z * z / 2))


def _noise(values: Floats, design: stats.Design) -> stats.Estimate:
    """The standard deviation that one user, with all their requests, brings to one run."""
    design, (values,) = stats.defined(design, values)
    if (visits := design.clusterings.get("visits", design.users)) is None:
        return stats.sd(values, design)
    by_user = totals(values - values.mean(), visits)
    return stats.sd(by_user * len(by_user) / len(values), stats.Design(design.confidence))
