"""Sampling error: variances between clusters of rows, and how they combine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from math import inf, nan
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from recreport.stats.caveats import DOMINANT_USER, TOO_FEW_USERS, Caveat
from recreport.stats.design import Clustering, Design, totals
from recreport.support.arrays import Floats

MOST_FOR_ONE_USER = 0.5 + 1e-9
"""Where one user has a greater share of the weight, a mean is more that user's than everyone's."""


class Component(NamedTuple):
    """An estimate's variance between the clusters of one clustering, and its degrees of freedom."""

    variance: float
    df: float


def t_quantile(df: float, alpha: float) -> float:
    """Return the two-sided critical value of Student's t."""
    return -float(special.stdtrit(df, alpha / 2))


@dataclass(frozen=True)
class Error:
    """An estimate's sampling error, in parts that each have their own degrees of freedom."""

    variance: float
    """Between users."""
    df: float
    factors: tuple[Component, ...] = ()
    """Between the levels of each random factor that is crossed with users, such as repetitions."""
    recurring_variance: float = 0.0
    """The part of `variance` that the factors' levels share, so that their spread does not show it."""
    caveat: Caveat | None = None
    """Set where the users cannot show how much they vary."""

    @classmethod
    def of(cls, between: Mapping[Clustering, Component]) -> "Error":
        """Combine the variances between the clusters of each of a design's clusterings.

        This is multiway clustering (Cameron, Gelbach and Miller 2011). The variances between users and
        between repetitions both hold that between visits, which must count only once. Those between
        repetitions and between seeds both hold that between runs.
        """
        users = between["users"]
        if not (repetitions := between.get("repetitions")) or not repetitions.df:
            return cls(*users)
        factors = [repetitions]
        if (seeds := between.get("seeds")) and seeds.df:
            # Taking off more than the repetitions hold would leave less than the seeds alone show.
            counted_twice = min(between["runs"].variance, repetitions.variance)
            factors.append(Component(max(0.0, seeds.variance - counted_twice), seeds.df))
        return cls(*users, tuple(factors), max(0.0, users.variance - between["visits"].variance))

    def __add__(self, other: "Error") -> "Error":
        """The error of a sum or difference of independent estimates, with Welch's degrees of freedom."""
        caveat = self.caveat or other.caveat
        if not (self.df > 0 and other.df > 0):
            return replace(UNKNOWN_ERROR, caveat=caveat)
        variance = self.variance + other.variance
        spread = self.variance**2 / self.df + other.variance**2 / other.df
        factors = zip_longest(self.factors, other.factors, fillvalue=Component(0.0, inf))
        return Error(
            variance,
            variance**2 / spread if spread else self.df + other.df,
            tuple(Component(a.variance + b.variance, min(a.df, b.df)) for a, b in factors),
            sum(part.recurring_variance if part.factors else part.variance for part in (self, other)),
            caveat,
        )

    def scaled(self, by: float) -> "Error":
        """Return the error of the estimate times a constant."""
        factors = tuple(Component(by**2 * variance, df) for variance, df in self.factors)
        return Error(by**2 * self.variance, self.df, factors, by**2 * self.recurring_variance, self.caveat)

    @property
    def standard_error(self) -> float:
        """The root of the whole variance, from users and from the other factors."""
        crossed = sum(factor.variance for factor in self.factors) + self.recurring_variance
        return max(self.variance, crossed) ** 0.5

    def margin(self, alpha: float) -> float:
        """Return half the width of Student's interval at the level 1 − `alpha`.

        Each part takes its own t (Banerjee 1961), which stays valid with two repetitions.
        """
        t = t_quantile(self.df, alpha)
        squared = t * t * self.variance
        if self.factors:
            between = sum(t_quantile(df, alpha) ** 2 * variance for variance, df in self.factors)
            squared = max(squared, between + t * t * self.recurring_variance)
        return squared**0.5

    def student_p(self, value: float) -> float:
        """Return the t test's two-sided p-value for `value`, from the variance between users alone."""
        return 2 * float(special.stdtr(self.df, -abs(value) / self.variance**0.5)) if self.variance else 0.0


UNKNOWN_ERROR = Error(nan, nan)


@dataclass(frozen=True)
class Covariance:
    """The cluster-robust covariance of several estimates from the same rows (Liang and Zeger 1986)."""

    between: dict[Clustering, tuple[Floats, float]]
    """The matrix and its degrees of freedom, for each of the design's clusterings."""
    caveat: Caveat | None

    @classmethod
    def of(cls, influences: Sequence[Floats], design: Design) -> Self:
        """Return the covariance of estimates that are each given by their rows' influences."""
        n, between = len(influences[0]), {}
        for name, clusters in design.clusterings.items():
            sums = [totals(influence, clusters) for influence in influences]
            leverage = design.leverage(name, n)
            between[name] = _products(sums, leverage.correction), leverage.df
        users = design.leverage("users", n)
        if users.df < 1:
            return cls(between, TOO_FEW_USERS)
        return cls(between, DOMINANT_USER if users.largest > MOST_FOR_ONE_USER else None)

    def error(self, coefficients: Sequence[float] | Floats) -> Error:
        """Return the error of the sum of the estimates, each times its coefficient."""
        weights = np.asarray(coefficients, dtype=np.float64)
        components = {
            name: Component(max(float(weights @ matrix @ weights), 0.0), df)
            for name, (matrix, df) in self.between.items()
        }
        error = Error.of(components)
        return replace(error, caveat=self.caveat) if self.caveat else error


def _products(columns: Sequence[Floats], weights: Floats | float) -> Floats:
    """Return the weighted sum of products of each two columns. One column with one weight is not copied."""
    if len(columns) == 1 and np.ndim(weights) == 0:
        return np.array([[weights * (columns[0] @ columns[0])]])
    table = np.array(columns)
    products: Floats = (table * weights) @ table.T
    return products


def sampling_error(influence: Floats, design: Design) -> Error:
    """Return the error of an estimate that is, to first order, the truth plus the sum of `influence`.

    For a mean, a row's influence is (value − mean) / n.
    """
    return Covariance.of([influence], design).error([1])


def jackknife_error(left_out: Floats, step: float = 0) -> Error:
    """Return the error of a statistic from its values without each of some equal random groups of users.

    This is the delete-a-group jackknife (Kott 2001). A count that no omission happens to move is still
    uncertain by its `step`.
    """
    df = len(left_out) - 1
    return Error(max(df * float(np.var(left_out)), step**2) if df > 0 else nan, df)


def repeated_error(values: Floats, trials: Design, within: Error, overlap: float) -> Error:
    """Return the error of the mean of a statistic that was computed once in each of several trials.

    `values` and `trials` have a row for each trial, and `within` is a typical trial's own error.
    `overlap` is the share of their users that two repetitions have in common.
    """
    if not trials.factors:
        return within
    # Repetitions share the error that comes from users in common; the rest averages out.
    shared = overlap * within.variance
    unshared = (within.variance - shared) / (trials.factors[0].max() + 1)
    factors = sampling_error((values - values.mean()) / len(values), trials).factors
    return Error(shared + unshared, within.df, factors, shared)


def effective_rows(
    values: Floats, design: Design, error: Error | None = None, *, by_df: bool = True
) -> float:
    """Return how many independent rows would give the mean of `values` the same precision.

    A caller that has the mean's `error` already may pass it. With `by_df`, few degrees of freedom count
    as a loss of precision too (Korn and Graubard 1998).
    """
    n = len(values)
    if design.is_independent:
        return n
    if values.min() == values.max() or design.count_users(n) < 2:
        return design.leverage("users", n).effective
    influence = (values - values.mean()) / n
    errors = error or sampling_error(influence, design), sampling_error(influence, Design())
    actual, independent = (one.margin(design.alpha) if by_df else one.standard_error for one in errors)
    return n if actual <= independent else n * (independent / actual) ** 2
