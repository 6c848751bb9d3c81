"""Estimates from rows that share both a person and an item. Items are one of the design's crossed factors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recreport.stats.comparer import UNDEFINED, Estimate, Statistic
from recreport.stats.design import Bounds, Design, compact
from recreport.stats.error import Component, Error, jackknife_error
from recreport.support.arrays import Codes, Floats

JACKKNIFE_GROUPS = 40
CORRELATION: Bounds = (-1.0, 1.0)

Statistics = Callable[[NDArray[np.bool_]], Sequence[float]]
"""Computes one or more statistics from the flagged rows."""


def crossed_jackknife(
    statistics: Statistics, rows: int, design: Design, rng: np.random.Generator, bounds: Bounds
) -> list[Estimate]:
    """Intervals from leaving out groups of people, and then of each factor's levels. The variances are added.

    That counts the noise of single rows twice; taking it off makes agreement's intervals too narrow.
    """
    values = np.array(statistics(np.ones(rows, bool)))

    def between(clusters: Codes | None) -> list[Error]:
        clusters = np.arange(rows) if clusters is None else clusters
        count = int(clusters.max()) + 1
        groups = min(count, JACKKNIFE_GROUPS)
        group = (rng.permutation(count) % groups)[clusters]
        if groups < 2:
            return [Error(nan, 0)] * len(values)
        left_out = np.array([statistics(group != out) for out in range(groups)])
        return [jackknife_error(column) for column in left_out.T]

    errors = between(design.users)
    if design.factors:
        errors = [
            Error(
                person.variance,
                person.df,
                tuple(Component(one.variance, one.df) for one in others),
                person.variance,
            )
            for person, *others in zip(errors, *map(between, design.factors), strict=True)
        ]
    estimates = [
        Statistic(value, error, rows, bounds).estimate(design.alpha)
        for value, error in zip(values, errors, strict=True)
    ]
    # Where no omission moves a statistic, as under perfect agreement, the jackknife knows nothing.
    return [e if e.high - e.low > 1e-9 else replace(e, low=nan, high=nan, p=nan) for e in estimates]


def spearman(x: Floats, y: Floats, design: Design, rng: np.random.Generator, within: Codes) -> Estimate:
    """The correlation of ranks, after taking out the mean rank of each group of `within`."""
    if len(x) < 4:
        return replace(UNDEFINED, n=len(x), p=nan)
    columns = [np.unique(column, return_inverse=True)[1] for column in (x, y)]
    within = compact(within)

    def correlation(keep: NDArray[Any]) -> list[float]:
        a, b = (_centred_ranks(column[keep], within[keep]) for column in columns)
        spread = np.sqrt((a * a).sum() * (b * b).sum())
        return [float((a * b).sum() / spread) if spread > 1e-9 else nan]

    return crossed_jackknife(correlation, len(x), design, rng, CORRELATION)[0]


def _centred_ranks(levels: Codes, within: Codes) -> Floats:
    counts = np.bincount(levels)
    ranks = (np.cumsum(counts) - counts / 2)[levels]
    return ranks - (np.bincount(within, ranks) / np.maximum(1, np.bincount(within)))[within]
