"""The order of many columns by their means: how sure each place is, and how far two orders lie apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recreport.stats.comparer import Estimate, Statistic
from recreport.stats.design import Design, defined
from recreport.stats.error import Covariance, Error
from recreport.stats.multiplicity import adjust
from recreport.support.arrays import Codes, Floats

RIDGE = 1e-5
"""Added to a singular covariance of differences, as a share of their mean variance."""


@dataclass(frozen=True)
class Means:
    """Several columns' means, and their covariance."""

    value: Floats
    n: int
    users: int
    errors: Covariance

    @classmethod
    def of(cls, systems: Iterable[Floats], design: Design) -> Self | None:
        """Return the means over the rows that every system has, or None if they are of under two users."""
        design, shared = defined(design, *systems)
        if design.count_users(len(shared[0])) < 2:
            return None
        columns = np.array(shared)
        value, n = columns.mean(axis=1), columns.shape[1]
        influences = list((columns - value[:, None]) / n)
        return cls(value, design.sample_size(n), design.count_users(n), Covariance.of(influences, design))

    def error(self, first: int, second: int) -> Error:
        """Return the error of the difference between two of the means."""
        coefficients = np.zeros(len(self.value))
        coefficients[[first, second]] = 1, -1
        return self.errors.error(coefficients)

    def covariance(self, alpha: float) -> Floats:
        """One matrix, widened so that normal intervals of differences are on average as wide as `error`'s."""
        errors = [self.error(0, other) for other in range(1, len(self.value))]
        normal = sum(Error(error.variance, np.inf).margin(alpha) ** 2 for error in errors)
        widening = sum(error.margin(alpha) ** 2 for error in errors) / normal if normal else 1
        return self.errors.between["users"][0] * widening


def pairwise_p(means: Means, alpha: float) -> Floats:
    """Return the p-value of each pair of columns, with each line Holm-corrected over its comparisons."""
    count = len(means.value)
    p = np.full((count, count), np.nan)
    for first, second in combinations(range(count), 2):
        difference = Statistic(means.value[first] - means.value[second], means.error(first, second), means.n)
        p[first, second] = p[second, first] = difference.estimate(alpha).p
    return np.array([adjust(line, "holm") for line in p])


def rank_intervals(means: Means, clear: NDArray[np.bool_]) -> list[Estimate]:
    """Return each column's place, highest mean first, and the places that tests leave open.

    `clear[i, j]` says whether column i clearly differs from column j. Unlike a bootstrap of the ranks, this
    keeps its coverage when columns are nearly tied.
    """
    count = len(means.value)
    lead = means.value[:, None] - means.value
    place, best = 1 + (lead < 0).sum(axis=1), 1 + (clear & (lead < 0)).sum(axis=1)
    worst = count - (clear & (lead > 0)).sum(axis=1)
    return [
        Estimate(float(a), float(b), float(c), means.n) for a, b, c in zip(place, best, worst, strict=True)
    ]


def rank_distance(value: Floats, covariance: Floats, order: Codes) -> float:
    """Return how many standard errors the means must move to fall in `order`, highest first.

    This is the rank distance of Carterette (2009).
    """
    steps = -np.diff(value[order])
    if (steps >= 0).all():
        return 0.0
    from scipy.optimize import nnls

    spread = np.diff(np.diff(covariance[np.ix_(order, order)], axis=0), axis=1)
    if not (size := np.trace(spread) / len(steps)) > 0:
        return np.inf
    variances, axes = np.linalg.eigh(spread / size)
    if variances[0] < 1e-10:
        variances = variances + RIDGE
    whiten = (axes / np.sqrt(variances)).T
    return float(nnls(whiten, whiten @ steps / size**0.5, maxiter=100 * len(steps))[1])


def chance_distances(value: Floats, covariance: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """Return the distances of the orders that other samples would give, by the normal approximation."""
    variances, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    samples = value + rng.standard_normal((draws, len(value))) @ root
    orders, which = np.unique(np.argsort(-samples, axis=1, kind="stable"), axis=0, return_inverse=True)
    return np.array([rank_distance(value, covariance, order) for order in orders])[which.ravel()]


def kendall_tau(first: Floats, second: Floats) -> float:
    """Return Kendall's tau-b between two columns, or NaN where either is constant."""
    from scipy.stats import kendalltau

    # Rounding lets equal and reversed orders give exactly 1 and −1.
    return round(float(kendalltau(first, second).statistic), 12)
