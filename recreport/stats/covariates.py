"""Taking out of an outcome what was known before the experiment (CUPED; Deng and others 2013)."""

from dataclasses import replace
from math import hypot, inf

from recreport.stats.comparer import Guard, Sides, Statistic
from recreport.stats.design import is_constant
from recreport.stats.error import Error
from recreport.support.arrays import Floats


def slope_on(outcome: Floats, covariate: Floats) -> float:
    """Return the least-squares slope of an outcome on a covariate, or 0 if that does not vary."""
    if is_constant(covariate):
        return 0.0
    centred = covariate - covariate.mean()
    return float(centred @ (outcome - outcome.mean()) / (centred @ centred))


def allow_for_centre(statistic: Statistic, variance: float) -> Statistic:
    """Return the statistic with margins that also hold this variance of the covariate's overall mean."""
    if not variance:
        return statistic

    def margins(alpha: float) -> Sides:
        shared = Error(variance, inf).margin(alpha)
        return Sides(*(hypot(margin, shared) for margin in statistic.margins(alpha)))

    return replace(statistic, find_guard=lambda: Guard(margins))
