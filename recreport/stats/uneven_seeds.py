"""Two paired systems that were not trained with the same seeds, such as five against three."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recreport.stats.comparer import Guard, Sides, Statistic
from recreport.stats.design import Bounds, Design, compact, crossed
from recreport.stats.error import Component
from recreport.stats.paired_means import PairedComparison
from recreport.support.arrays import Codes, Floats, quotient


@dataclass(frozen=True)
class UnevenComparison:
    """Each user's mean over one system's seeds, against their mean over the other's.

    So every run counts, and the difference is that of the two means. Each system's spread between its seeds
    adds to the error, as in Welch's test.
    """

    averaged: PairedComparison
    between_seeds: tuple[Component, Component]

    @classmethod
    def of(cls, x: Floats, y: Floats, design: Design, bounds: Bounds) -> Self | None:
        """Return the comparison, or None if the systems have the same seeds and so pair up row by row."""
        if design.seed is None or design.user is None or not design.seeds_repeat_rows:
            return None
        seed, in_x, in_y = design.seed, ~np.isnan(x), ~np.isnan(y)
        if np.array_equal(in_x, in_y) or np.array_equal(np.unique(seed[in_x]), np.unique(seed[in_y])):
            return None
        unit = _units(design.user, design.repetition, seed)
        first_rows = np.unique(unit, return_index=True)[1]
        means = [_means(unit, values) for values in (x, y)]
        averaged = PairedComparison.of(
            means[0], means[1], replace(design.take(first_rows), seed=None), bounds
        )
        in_both = ~np.isnan(means[0] + means[1])[unit]
        own, other = (_between(seed[in_both], values[in_both]) for values in (x, y))
        return cls(averaged, (own, other))

    @property
    def baseline(self) -> float:
        """The mean of `y`."""
        return self.averaged.baseline

    def contrast(self, ratio: float = 1.0) -> Statistic:
        """Return the mean of `x` minus `ratio` times that of `y`, with its error."""
        within, (own, other) = self.averaged.contrast(ratio), self.between_seeds
        seeds = own, Component(ratio**2 * other.variance, other.df)
        users = within.error
        recurring = users.recurring_variance if users.factors else users.variance
        error = replace(users, factors=(*users.factors, *seeds), recurring_variance=recurring)

        def margins(alpha: float) -> Sides:
            added = max(0.0, error.margin(alpha) ** 2 - users.margin(alpha) ** 2)
            down, up = ((margin**2 + added) ** 0.5 for margin in within.margins(alpha))
            return Sides(down, up)

        return replace(within, error=error, find_guard=lambda: Guard(margins))


def _units(user: Codes, repetition: Codes | None, seed: Codes) -> Codes:
    """A code for the rows that repeat one another under other seeds. A user's requests keep their order."""
    visit = compact(user if repetition is None else crossed(user, repetition))
    in_run = crossed(visit, seed)
    order = np.argsort(in_run, kind="stable")
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(len(order)) - np.searchsorted(in_run[order], in_run[order])
    return compact(crossed(visit, place))


def _means(codes: Codes, values: Floats) -> Floats:
    return quotient(np.bincount(codes, np.nan_to_num(values)), np.bincount(codes, ~np.isnan(values)))


def _between(seed: Codes, values: Floats) -> Component:
    """The variance of a mean that comes from its seeds. A single seed shows none."""
    means = _means(seed, values)
    count = int(np.count_nonzero(~np.isnan(means)))
    return Component(float(np.nanvar(means, ddof=1)) / count, count - 1) if count > 1 else Component(0.0, 1)
