"""Sampling error: variances between clusters of rows, and how they combine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np
from scipy import special

from recreport.stats.design import Clustering, Design, compact, totals
from recreport.support.arrays import Codes, Floats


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
    repetition_variance: float = 0.0
    repetition_df: float = 0.0
    recurring_variance: float = 0.0
    """The part of `variance` that repetitions share, so that their spread does not show it."""

    @classmethod
    def of(cls, between: Mapping[Clustering, Component]) -> "Error":
        """Combine the variances between the clusters of each of a design's clusterings.

        This is two-way clustering (Cameron, Gelbach and Miller 2011): the variances between users and
        between repetitions both hold the variance between visits, which must count only once.
        """
        users = between["users"]
        if "repetitions" not in between:
            return cls(*users)
        return cls(*users, *between["repetitions"], max(0.0, users.variance - between["visits"].variance))

    def __add__(self, other: "Error") -> "Error":
        """The error of a sum or difference of independent estimates, with Welch's degrees of freedom."""
        if not (self.df > 0 and other.df > 0):
            return UNKNOWN_ERROR
        variance = self.variance + other.variance
        spread = self.variance**2 / self.df + other.variance**2 / other.df
        return Error(
            variance,
            variance**2 / spread if spread else self.df + other.df,
            self.repetition_variance + other.repetition_variance,
            min((part.repetition_df for part in (self, other) if part.repetition_df), default=0),
            sum(part.recurring_variance if part.repetition_df else part.variance for part in (self, other)),
        )

    @property
    def standard_error(self) -> float:
        """The root of the whole variance, from users and from repetitions."""
        return max(self.variance, self.repetition_variance + self.recurring_variance) ** 0.5

    def margin(self, alpha: float) -> float:
        """Return half the width of Student's interval at the level 1 − `alpha`.

        Each part takes its own t (Banerjee 1961), which stays valid with two repetitions.
        """
        t = t_quantile(self.df, alpha)
        squared = t * t * self.variance
        if self.repetition_df:
            between = t_quantile(self.repetition_df, alpha) ** 2 * self.repetition_variance
            squared = max(squared, between + t * t * self.recurring_variance)
        return squared**0.5

    def p(self, value: float) -> float:
        """Return the alpha at which Student's interval around `value` just reaches zero."""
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


UNKNOWN_ERROR = Error(nan, nan)


def cluster_covariance(influences: Sequence[Floats], clusters: Codes | None) -> tuple[Floats, float]:
    """Return the cluster-robust covariance matrix of several estimates, and its degrees of freedom.

    Each estimate is given by its rows' influences, which sum to zero (Liang and Zeger 1986).
    """
    sums = np.array([totals(influence, clusters) for influence in influences])
    count = sums.shape[1]
    return sums @ sums.T * (count / (count - 1) if count > 1 else nan), count - 1


def cluster_variance(influence: Floats, clusters: Codes | None) -> Component:
    """Return the cluster-robust variance of one estimate, from its rows' influences."""
    covariance, df = cluster_covariance([influence], clusters)
    return Component(float(covariance[0, 0]), df)


def sampling_error(influence: Floats, design: Design) -> Error:
    """Return the error of an estimate that is, to first order, the truth plus the sum of `influence`.

    For a mean, a row's influence is (value − mean) / n.
    """
    return Error.of({name: cluster_variance(influence, codes) for name, codes in design.clusterings.items()})


def jackknife_error(left_out: Floats, step: float = 0) -> Error:
    """Return the error of a statistic from its values without each of some equal random groups of users.

    This is the delete-a-group jackknife (Kott 2001). A count that no omission happens to move is still
    uncertain by its `step`.
    """
    df = len(left_out) - 1
    return Error(max(df * float(np.var(left_out)), step**2) if df > 0 else nan, df)


def repeated_error(values: Floats, repetition: Codes, within: Error, overlap: float) -> Error:
    """Return the error of the mean of a statistic that was computed once in each of several trials.

    `values` and `repetition` have an entry for each trial, and `within` is a typical trial's own error.
    `overlap` is the share of their users that two repetitions have in common.
    """
    repetition = compact(repetition)
    means = totals(values, repetition) / np.bincount(repetition)
    if (count := len(means)) < 2:
        return within
    # Repetitions share the error that comes from users in common; the rest averages out.
    shared = overlap * within.variance
    unshared = (within.variance - shared) / count
    return Error.of(
        {
            "users": Component(shared + unshared, within.df),
            "repetitions": cluster_variance((means - means.mean()) / count, None),
            "visits": Component(unshared, within.df),
        }
    )


def effective_rows(values: Floats, design: Design) -> float:
    """Return how many independent rows would give the mean of `values` the same precision."""
    n = len(values)
    if design.users is None and design.repetitions is None:
        return n
    if values.min() == values.max() or design.count_users(n) < 2:
        return design.count_users(n)
    influence = (values - values.mean()) / n
    actual = sampling_error(influence, design).margin(design.alpha)
    independent = sampling_error(influence, Design()).margin(design.alpha)
    return n if actual <= independent else n * (independent / actual) ** 2
