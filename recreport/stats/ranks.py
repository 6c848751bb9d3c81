"""The order of many columns by their means: how sure each place is, and how far two orders lie apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from recreport.stats.design import Codes, Design, Error, Estimate, Floats, defined, totals
from recreport.stats.multiplicity import adjust

RIDGE = 1e-5
"""Added to a singular covariance of differences, as a share of their mean variance."""


@dataclass(frozen=True)
class Means:
    """Columns' means, and their covariance in the parts that `Error` has."""

    value: Floats
    n: int
    users: Floats
    df: int
    repetitions: Floats
    repetition_df: int
    recurring: Floats

    @classmethod
    def of(cls, systems: Iterable[Floats], design: Design) -> Self | None:
        """Over the rows that every system has, unless those are of fewer than two users."""
        design, shared = defined(design, *systems)
        if design.count_users(len(shared[0])) < 2:
            return None
        columns = np.array(shared)
        value, n = columns.mean(axis=1), columns.shape[1]
        influence = (columns - value[:, None]) / n

        def between(codes: Codes | None) -> tuple[Floats, int]:
            sums = np.array([totals(column, codes) for column in influence])
            return sums @ sums.T * sums.shape[1] / (sums.shape[1] - 1), sums.shape[1] - 1

        users, df = between(design.users)
        if design.repetitions is None:
            return cls(value, n, users, df, 0 * users, 0, 0 * users)
        return cls(value, n, users, df, *between(design.repetitions), users - between(design.visits)[0])

    def error(self, first: int, second: int) -> Error:
        """That of the difference between two means."""
        users, repetitions, recurring = (
            max(0.0, part[first, first] + part[second, second] - 2 * part[first, second])
            for part in (self.users, self.repetitions, self.recurring)
        )
        return Error(users, self.df, repetitions, self.repetition_df, recurring)

    def covariance(self, alpha: float) -> Floats:
        """One matrix, widened so that normal intervals of differences are on average as wide as `error`'s."""
        errors = [self.error(0, other) for other in range(1, len(self.value))]
        normal = sum(Error(error.variance, np.inf).margin(alpha) ** 2 for error in errors)
        return self.users * (sum(error.margin(alpha) ** 2 for error in errors) / normal if normal else 1)


def rank_intervals(means: Means, alpha: float) -> list[Estimate]:
    """Each column's place, highest mean first, and the places that Holm-corrected paired tests leave open.

    Unlike a bootstrap of the ranks, this keeps its coverage when columns are nearly tied.
    """
    count = len(means.value)
    lead = means.value[:, None] - means.value
    p = np.full((count, count), np.nan)
    for pair in combinations(range(count), 2):
        p[pair] = p[pair[::-1]] = means.error(*pair).p(lead[pair])
    clear = np.array([adjust(line, "holm") < alpha for line in p])
    place, best = 1 + (lead < 0).sum(axis=1), 1 + (clear & (lead < 0)).sum(axis=1)
    worst = count - (clear & (lead > 0)).sum(axis=1)
    return [
        Estimate(float(a), float(b), float(c), means.n) for a, b, c in zip(place, best, worst, strict=True)
    ]


def rank_distance(value: Floats, covariance: Floats, order: Codes) -> float:
    """How many standard errors the means must move to fall in `order`, highest first (Carterette 2009)."""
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
    """The distances of the orders that other samples of users would give, by the normal approximation."""
    variances, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    samples = value + rng.standard_normal((draws, len(value))) @ root
    orders, which = np.unique(np.argsort(-samples, axis=1, kind="stable"), axis=0, return_inverse=True)
    return np.array([rank_distance(value, covariance, order) for order in orders])[which.ravel()]


def kendall_tau(first: Floats, second: Floats) -> float:
    """Tau-b, without the second that importing `scipy.stats` can take."""
    a, b = (np.sign(values[:, None] - values) for values in (first, second))
    untied = np.count_nonzero(a) * np.count_nonzero(b)
    return float((a * b).sum() / untied**0.5) if untied else np.nan
