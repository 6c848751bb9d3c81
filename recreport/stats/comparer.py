"""The comparer: the one place where a value and its sampling error become an interval and a test.

An estimator returns a `Statistic`. `Statistic.estimate` gives the `Estimate` that a report stores.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from recreport.stats.design import UNBOUNDED, Bounds
from recreport.stats.error import UNKNOWN_ERROR, Error


@dataclass(frozen=True)
class Estimate:
    """A value, its interval and its number of rows. What is undefined is NaN; `p` tests against zero."""

    value: float
    low: float
    high: float
    n: int
    p: float | None = None


UNDEFINED = Estimate(nan, nan, nan, 0)
UNTESTED = replace(UNDEFINED, p=nan)


@dataclass(frozen=True)
class Statistic:
    """What an estimator gives: a value, its sampling error, its number of rows and its possible range."""

    value: float
    error: Error
    n: int
    bounds: Bounds = UNBOUNDED
    guard: Callable[[], Estimate] | None = None
    """Computes an interval that holds on rare or skewed values, where Student's does not."""
    exact_p: float | None = None
    """Where the data have no spread, the chance of that under the null. A t test would claim certainty."""

    def __sub__(self, other: "Statistic") -> "Statistic":
        """The difference between two independent statistics."""
        return Statistic(self.value - other.value, self.error + other.error, self.n + other.n)

    def estimate(self, alpha: float) -> Estimate:
        """Return the interval at the level 1 − `alpha` and the p-value, which agree about zero."""
        value, margin = float(self.value), self.error.margin(alpha)
        low, high = np.clip([value - margin, value + margin], *self.bounds).tolist()
        p = self.error.p(value)
        if self.exact_p is not None:
            p = self.exact_p
            low, high = (value, value) if p < alpha else sorted((0.0, value))
        test = Estimate(value, low, high, self.n, p)
        return test if self.guard is None else reconcile_interval_with_test(self.guard(), test)


NO_STATISTIC = Statistic(nan, UNKNOWN_ERROR, 0)


def reconcile_interval_with_test(guarded: Estimate, test: Estimate) -> Estimate:
    """Return a guarded interval with a test's p. Where they disagree about zero, the test gives that end."""
    low = test.low if (test.low > 0) != (guarded.low > 0) else guarded.low
    high = test.high if (test.high < 0) != (guarded.high < 0) else guarded.high
    return replace(guarded, low=low, high=high, p=test.p)


def sign_test_p(users: int) -> float:
    """Return the sign test's two-sided p-value when all of this many users differ in one direction."""
    return 2.0 ** (1 - users)
