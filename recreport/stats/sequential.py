"""Intervals and tests that hold however often an experiment is looked at as it runs.

They rest on the normal mixture boundary (Robbins 1970), as in the asymptotic confidence sequences of
Waudby-Smith and others (2024). The boundary is turned into a stricter level, at which a statistic gives its
usual margins, so that the guards for rare and skewed values still apply.
"""

from dataclasses import replace
from math import exp, log, log1p, sqrt

from scipy import special

from recreport.stats.comparer import SMALLEST_P, Guard, Sides, Statistic
from recreport.stats.design import Design

_BEST_PRECISION = 8.2
"""The data's precision over the mixture's, at which a 95% boundary is narrowest."""
_FARTHEST = -float(special.ndtri(SMALLEST_P / 2))


def boundary(alpha: float, users: int, planned_users: int) -> float:
    """Return the z-score that a true null ever exceeds with a chance of at most `alpha`."""
    precision = _BEST_PRECISION * max(users, 1) / planned_users
    return sqrt((1 + 1 / precision) * (log1p(precision) - 2 * log(alpha)))


def level_of_look(alpha: float, users: int, planned_users: int) -> float:
    """Return the alpha of a fixed test that is as strict as the boundary."""
    return 2 * float(special.ndtr(-min(boundary(alpha, users, planned_users), _FARTHEST)))


def always_valid_p(p: float, users: int, planned_users: int) -> float:
    """Return the alpha whose boundary a fixed test with this two-sided p-value just reaches."""
    precision, z = _BEST_PRECISION * max(users, 1) / planned_users, float(special.ndtri(p / 2))
    return min(1.0, exp((log1p(precision) - z * z * precision / (1 + precision)) / 2))


def allow_for_looks(statistic: Statistic, design: Design) -> Statistic:
    """Return the statistic with margins that hold at every look, if the design is sequential."""
    if not (planned := design.planned_users):
        return statistic

    def margins(alpha: float) -> Sides:
        down, up = statistic.margins(level_of_look(alpha, statistic.n, planned))
        growth = max(1.0, boundary(alpha, statistic.n, planned) / _FARTHEST)
        return Sides(growth * down, growth * up)

    return replace(statistic, find_guard=lambda: Guard(margins))
