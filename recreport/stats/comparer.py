"""The comparer: the one place where a value and its sampling error become an interval and a test.

An estimator returns a `Statistic`, which has margins at every level. The interval is those margins at the
study's level, and the p-value is the level at which they just reach zero. So the two always agree.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import atan, exp, inf, isnan, log, nan, pi, tan
from typing import NamedTuple

from recreport.stats.caveats import NO_BASELINE_LEVEL, Caveat
from recreport.stats.design import UNBOUNDED, Bounds
from recreport.stats.error import UNKNOWN_ERROR, Error

SMALLEST_P = 1e-100
"""A p-value that has to be searched for is given as this where it is smaller."""


@dataclass(frozen=True)
class Estimate:
    """A value, its interval and its number of rows. What is undefined is NaN; `p` tests against zero."""

    value: float
    low: float
    high: float
    n: int
    p: float | None = None
    caveat: Caveat | None = None
    """Set where no method is valid on the data. Any `p` is then NaN, and the interval is the whole range."""


UNDEFINED = Estimate(nan, nan, nan, 0)
UNTESTED = replace(UNDEFINED, p=nan)


class Sides(NamedTuple):
    """A number for each side of an estimate, such as the distances to its interval's ends."""

    down: float
    up: float


Margins = Callable[[float], Sides]
"""From alpha to the distances between an estimate and the ends of its interval at the level 1 − alpha."""
IN_FULL, NEITHER = Sides(1.0, 1.0), Sides(0.0, 0.0)


@dataclass(frozen=True)
class Guard:
    """Margins that hold on rare or skewed values, and how far they take the place of Student's."""

    margins: Margins
    widening: Sides = IN_FULL
    """The weight, from 0 to 1, of a margin that is wider than Student's."""
    narrowing: float = 0.0
    """The weight of one that is narrower."""

    def apply(self, student: float, alpha: float) -> Sides:
        """Return the margins at this alpha, given Student's."""
        down, up = (
            student + (weight if margin > student else self.narrowing) * (margin - student)
            for margin, weight in zip(self.margins(alpha), self.widening, strict=True)
        )
        return Sides(down, up)


@dataclass(frozen=True)
class Statistic:
    """What an estimator gives: a value, its sampling error, its number of rows and its possible range."""

    value: float
    error: Error
    n: int
    bounds: Bounds = UNBOUNDED
    find_guard: Callable[[], Guard | None] = lambda: None
    """Looks at the data's shape, once an interval is wanted. It gives None where Student's is valid."""
    least_p: float = 0.0
    """Where the data have no spread, the chance of that under the null. A t test would claim certainty."""
    caveat: Caveat | None = None

    def __sub__(self, other: "Statistic") -> "Statistic":
        """The difference between two independent statistics that have no guard."""
        error, caveat = self.error + other.error, self.caveat or other.caveat
        return Statistic(self.value - other.value, error, self.n + other.n, caveat=caveat)

    @cached_property
    def guard(self) -> Guard | None:
        return self.find_guard()

    def margins(self, alpha: float) -> Sides:
        """Return the distances from the value to the ends of the interval at the level 1 − `alpha`."""
        student = self.error.margin(alpha)
        down, up = (student, student) if self.guard is None else self.guard.apply(student, alpha)
        if alpha <= self.least_p:
            down, up = max(down, self.value), max(up, -self.value)
        return Sides(down, up)

    def interval(self, alpha: float) -> Estimate:
        """Return the value and its interval at the level 1 − `alpha`, with no test."""
        value, (least, most) = float(self.value), self.bounds
        if isnan(value):
            return Estimate(nan, nan, nan, self.n)
        if caveat := self.caveat or self.error.caveat:
            return Estimate(value, least, most, self.n, caveat=caveat)
        down, up = self.margins(alpha)
        low, high = (float(min(max(end, least), most)) for end in (value - down, value + up))
        return Estimate(value, low, high, self.n)

    def estimate(self, alpha: float) -> Estimate:
        """Return the interval at the level 1 − `alpha`, and the two-sided p-value against zero."""
        interval = self.interval(alpha)
        return replace(interval, p=nan if interval.caveat or isnan(interval.low) else self._p(alpha))

    def _p(self, alpha: float) -> float:
        if self.value == 0:
            return 1.0
        if self.guard is None and not self.error.factors:
            return max(self.error.student_p(self.value), self.least_p)
        unfloored = replace(self, least_p=0.0, find_guard=lambda: self.guard)

        def clearance(log_alpha: float) -> float:
            """How far the interval stops short of zero."""
            down, up = unfloored.margins(exp(log_alpha))
            return abs(self.value) - (down if self.value > 0 else up)

        # Searching only on the interval's side of alpha keeps rounding from parting the two.
        if clearance(log(alpha)) > 0:
            p = min(exp(_last_zero(clearance, log(alpha), log(SMALLEST_P))), alpha * (1 - 1e-12))
        else:
            p = max(exp(_last_zero(lambda at: -clearance(at), log(alpha), 0.0)), alpha)
        return max(p, self.least_p)


NO_STATISTIC = Statistic(nan, UNKNOWN_ERROR, 0)


def relative_estimate(
    difference: Estimate, contrast: Callable[[float], Statistic], baseline: float, alpha: float, least: float
) -> Estimate:
    """Return a mean's `difference` from the `baseline` mean as a share of that, such as 0.02 for 2% more.

    `contrast(ratio)` is the statistic of mean − ratio × baseline, and `least` the smallest possible ratio.
    The interval holds each ratio whose contrast is not clearly different from zero (Fieller 1954). So it
    shares the difference's p-value, and it has no upper end unless the baseline is clearly above zero.
    """
    if isnan(difference.value):
        return difference
    if not baseline > 0:
        return Estimate(nan, nan, nan, difference.n, nan, NO_BASELINE_LEVEL)
    value = max(difference.value / baseline, least - 1)
    if difference.caveat:
        return replace(difference, value=value, low=least - 1, high=inf)

    def end(side: int, is_clear: bool) -> float:
        """The interval's end below (−1) or above (1), given whether the difference is clear on that side."""

        def slack(angle: float) -> float:
            statistic = contrast(tan(angle))
            down, up = statistic.margins(alpha)
            return (down if side < 0 else up) + side * statistic.value

        # A ratio is the tangent of an angle, so that a finite search covers all of them.
        estimated, equal = atan(1 + value), pi / 4
        farthest = atan(max(least, -_LARGEST_RATIO) if side < 0 else _LARGEST_RATIO)
        if is_clear:
            return tan(_last_zero(slack, estimated, equal)) - 1
        start = equal if side * value < 0 else estimated
        if (angle := _last_zero(slack, start, farthest)) == farthest:
            return least - 1 if side < 0 else inf
        return side * max(0.0, side * (tan(angle) - 1))

    low, high = end(-1, difference.low > 0), end(1, difference.high < 0)
    return replace(difference, value=value, low=min(low, value), high=max(high, value))


_LARGEST_RATIO = 1e6


def _last_zero(function: Callable[[float], float], start: float, stop: float) -> float:
    """Where a function that falls from `start` towards `stop` reaches zero; `stop` if it never does."""
    from scipy.optimize import brentq

    function = cache(function)
    if function(start) <= 0:
        return start
    if function(stop) >= 0:
        return stop
    # SciPy keeps its first argument in a cycle, which would hold the function's columns in memory too.
    return float(brentq(lambda at, own: own(at), start, stop, (function,), xtol=1e-11))


def sign_test_p(users: int) -> float:
    """Return the sign test's two-sided p-value when all of this many users differ in one direction."""
    return 2.0 ** (1 - users)
