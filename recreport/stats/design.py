"""How rows depend on each other, and the one variance routine that allows for it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from recreport.support.arrays import Codes, Floats

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-inf, inf)
UNIT: Bounds = (0.0, 1.0)


@dataclass(frozen=True)
class Estimate:
    """A value, its interval and its number of rows. What is undefined is NaN; `p` tests against zero."""

    value: float
    low: float
    high: float
    n: int
    p: float | None = None


UNDEFINED = Estimate(nan, nan, nan, 0)


@dataclass(frozen=True, eq=False)
class Design:
    """The level of intervals, and each row's user and repetition as codes from 0.

    Without `user`, each row is a user of its own.
    """

    confidence: float = 0.95
    user: Codes | None = None
    repetition: Codes | None = None

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    def take(self, rows: NDArray[Any] | slice) -> "Design":
        return replace(
            self,
            user=None if self.user is None else self.user[rows],
            repetition=None if self.repetition is None else self.repetition[rows],
        )

    @cached_property
    def users(self) -> Codes | None:
        """User codes without gaps, or None when no user recurs."""
        if self.user is None or not len(self.user):
            return None
        codes = compact(self.user)
        return None if codes.max() + 1 == len(codes) else codes

    @cached_property
    def repetitions(self) -> Codes | None:
        """Repetition codes without gaps, or None when there is only one."""
        if self.repetition is None or not len(self.repetition):
            return None
        codes = compact(self.repetition)
        return codes if codes.max() else None

    @cached_property
    def visits(self) -> Codes | None:
        """A code for each user in each repetition, or None when each has one row."""
        if self.users is None or self.repetitions is None:
            return self.users
        return Design(user=crossed(self.users, self.repetitions)).users

    def count_users(self, rows: int) -> int:
        return rows if self.users is None else int(self.users.max()) + 1

    def users_among(self, chosen: NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(chosen if self.users is None else np.bincount(self.users[chosen])))


def compact(codes: Codes) -> Codes:
    """Renumber codes from 0 without gaps, keeping their order."""
    if codes.max() > 8 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def crossed(first: Codes, second: Codes) -> Codes:
    """A code without gaps for each combination that occurs."""
    return compact(first.astype(np.int64) * (int(second.max()) + 1) + second)


def defined(design: Design, *columns: NDArray[Any]) -> tuple[Design, list[Floats]]:
    """Leave out the rows where any column is NaN."""
    floats = [np.asarray(column, dtype=np.float64) for column in columns]
    keep = ~np.logical_or.reduce([np.isnan(column) for column in floats])
    return (design, floats) if keep.all() else (design.take(keep), [column[keep] for column in floats])


def totals(values: Floats, codes: Codes | None) -> Floats:
    return values if codes is None else np.asarray(np.bincount(codes, values), dtype=np.float64)


def t_quantile(df: float, alpha: float) -> float:
    """The two-sided critical value."""
    return -float(special.stdtrit(df, alpha / 2))


@dataclass(frozen=True)
class Error:
    """An estimate's sampling error, in parts that each have their own degrees of freedom."""

    variance: float
    """Between users."""
    df: float
    repetition_variance: float = 0.0
    repetition_df: float = 0.0
    recurring_variance: float = 0.0
    """The part of `variance` that repetitions share, so that their spread does not show it."""

    def __add__(self, other: "Error") -> "Error":
        """The error of a sum or difference of independent estimates, with Welch's degrees of freedom."""
        if not (self.df > 0 and other.df > 0):
            return Error(nan, nan)
        variance = self.variance + other.variance
        spread = self.variance**2 / self.df + other.variance**2 / other.df
        return Error(
            variance,
            variance**2 / spread if spread else self.df + other.df,
            self.repetition_variance + other.repetition_variance,
            min((part.repetition_df for part in (self, other) if part.repetition_df), default=0),
            sum(part.recurring_variance if part.repetition_df else part.variance for part in (self, other)),
        )

    def margin(self, alpha: float) -> float:
        """Half the interval's width. Each part takes its own t, which stays valid with two repetitions."""
        t = t_quantile(self.df, alpha)
        squared = t * t * self.variance
        if self.repetition_df:
            between = t_quantile(self.repetition_df, alpha) ** 2 * self.repetition_variance
            squared = max(squared, between + t * t * self.recurring_variance)
        return squared**0.5

    def p(self, value: float) -> float:
        """The alpha at which the interval around `value` just reaches zero."""
        if not self.df > 0 or np.isnan(value) or np.isnan(self.variance):
            return nan
        if value == 0:
            return 1.0
        p = 2 * float(special.stdtr(self.df, -abs(value) / self.variance**0.5)) if self.variance else 0.0
        if not self.repetition_df:
            return p
        low, high = np.log(max(p, 1e-100)), 0.0
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (middle, high) if self.margin(np.exp(middle)) > abs(value) else (low, middle)
        return float(np.exp(high))

    def estimate(self, value: float, n: int, alpha: float, bounds: Bounds = UNBOUNDED) -> Estimate:
        margin = self.margin(alpha)
        low, high = np.clip([value - margin, value + margin], *bounds)
        return Estimate(float(value), float(low), float(high), n, self.p(value))


def sampling_error(influence: Floats, design: Design) -> Error:
    """The error of an estimate that is, to first order, the truth plus the sum of `influence`.

    For a mean, a row's influence is (value − mean) / n.
    """

    def between(codes: Codes | None) -> tuple[float, int]:
        sums = totals(influence, codes)
        df = len(sums) - 1
        return (float(np.square(sums).sum()) * len(sums) / df if df > 0 else nan), df

    variance, df = between(design.users)
    if design.repetitions is None:
        return Error(variance, df)
    return Error(variance, df, *between(design.repetitions), max(0.0, variance - between(design.visits)[0]))


def linearised(value: float, influence: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """The interval and test of any smooth statistic, from influence values that sum to zero."""
    return sampling_error(influence, design).estimate(value, len(influence), design.alpha, bounds)


def student_mean(values: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """The plain t interval and test, for values that need no guard."""
    return linearised(values.mean(), (values - values.mean()) / len(values), design, bounds)


def ratio(numerator: Floats, denominator: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """The ratio of two columns' totals."""
    design, (top, bottom) = defined(design, numerator, denominator)
    if not (total := bottom.sum()):
        return replace(UNDEFINED, n=len(top))
    value = top.sum() / total
    return linearised(value, (top - value * bottom) / total, design, bounds)


def jackknife(value: float, left_out: Floats, n: int, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """The delete-a-group jackknife, from the statistic without each of some equal random groups of users."""
    return jackknife_error(left_out).estimate(value, n, design.alpha, bounds)


def jackknife_error(left_out: Floats, step: float = 0) -> Error:
    """A count that no omission happens to move is still uncertain by its `step`."""
    df = len(left_out) - 1
    return Error(max(df * float(np.var(left_out)), step**2) if df > 0 else nan, df)


def effective_rows(values: Floats, design: Design) -> float:
    """How many independent rows would give the mean of `values` the same precision."""
    n = len(values)
    if design.users is None and design.repetitions is None:
        return n
    if values.min() == values.max() or design.count_users(n) < 2:
        return design.count_users(n)
    influence = (values - values.mean()) / n
    actual = sampling_error(influence, design).margin(design.alpha)
    independent = sampling_error(influence, Design()).margin(design.alpha)
    return n if actual <= independent else n * (independent / actual) ** 2
