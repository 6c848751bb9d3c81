"""Single people's scores that pass for the means of data sets, and would be published as those."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from recreport.data import Floats

_ODDS = 200
"""Odds that are 1 on average reach this in at most one of so many tables of true means."""
_AT_AN_END, _BETWEEN = 8, 0.8
"""A person often scores just 0 or 1. A mean does so only where it stands for a run that failed."""
_NO_HITS = 0.005
_OFF_GRID = 0.1
_MOST_RELEVANT, _MOST_RANKS, _MOST_HITS, _MOST_DIGITS = 20, 100, 3, 6
_NEAR = 0.02


def are_single_scores(values: Floats, metric: str) -> bool:
    """Whether a ranking metric's values, by system and supposed data set, are those that one list can get."""
    values = values / 100 if (values > 1).any() else values
    # A system such as Random may round to 0 everywhere.
    values = values[(values > _NO_HITS).any(axis=1)]
    known = values[~np.isnan(values)]
    if ((known < 0) | (known > 1)).any():
        return False
    odds = np.log(np.where(known % 1 == 0, _AT_AN_END, _BETWEEN)).sum()
    digits = next(
        (at for at in range(_MOST_DIGITS) if np.allclose(known.round(at), known, 0, 1e-7)), _MOST_DIGITS
    )
    # No one rounds means to a single digit.
    step = 10.0 ** -(digits if digits > 1 else 3)
    distinct, first = np.unique(values.T, return_index=True)
    is_inner = (distinct > 0) & (distinct < 1)
    owner = first[is_inner] // max(len(values), 1)
    # Each person has a grid of their own, which depends on their number of relevant items.
    by_grid = [
        np.bincount(owner, np.log(_odds_on(grid, distinct[is_inner], step)), values.shape[1])
        for grid in _grids(metric)
    ]
    on_any = np.logaddexp.reduce(by_grid, axis=0) - np.log(len(by_grid))
    on_grids = (np.logaddexp(on_any, 0) - np.log(2)).sum()
    return bool(max(odds, 0) + on_grids > np.log(_ODDS) or odds > np.log(_ODDS))


def _grids(metric: str) -> Iterator[Floats]:
    """The values that one list can get, for each number of relevant items."""
    cutoff = int(found[0]) if (found := re.search(r"(?<![Ff])\d+", metric)) else 10
    ranks = np.arange(1, _MOST_RANKS + 1)
    is_unnamed = not metric
    if is_unnamed or re.search("(?i)dcg", metric):
        yield (discounts := 1 / np.log2(1 + ranks))
        top = discounts[: min(max(cutoff, 1), _MOST_RELEVANT)].tolist()
        gains = [sum(hits) for count in range(1, _MOST_HITS + 1) for hits in combinations(top, count)]
        yield from (np.array(gains) / ideal for ideal in np.cumsum(top)[1:])
    if is_unnamed or re.search("(?i)rr|recip|ap", metric):
        yield 1 / ranks
    if not re.search("(?i)dcg|rr|recip", metric):
        yield from (
            np.arange(size + 1) / size
            for size in {*range(2, _MOST_RELEVANT + 1), min(cutoff, _MOST_RANKS) or 1}
        )


def _odds_on(grid: Floats, values: Floats, step: float) -> Floats:
    """How much likelier each value is for a person than for a mean, which meets the grid only by rounding."""
    points = np.unique(np.rint(grid / step)) * step

    def within(reach: Floats | float) -> Floats:
        return np.searchsorted(points, values + reach) - np.searchsorted(points, values - reach) + 0.0

    reach = np.maximum(np.minimum(_NEAR, values / 4), step) if step < 0.01 else 2.5 * step
    chance = np.clip(within(reach) * step / (2 * reach), step, 1)
    return (
        np.where(within(1.1 * step if step < 1e-5 else step / 2) > 0, (1 - _OFF_GRID) / chance, 0) + _OFF_GRID
    )
