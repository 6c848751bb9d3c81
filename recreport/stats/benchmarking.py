"""Systems compared over data sets. Each matrix has a row for each data set and a column for each system."""

from dataclasses import replace
from math import nan

import numpy as np
from numpy.typing import NDArray
from scipy import special

from recreport.stats.comparer import UNDEFINED, Estimate
from recreport.stats.design import UNIT, Design
from recreport.stats.means import mean
from recreport.stats.signs import wilcoxon
from recreport.stats.smooth import student_mean
from recreport.support.arrays import Floats


def complete_block(values: Floats, needed: int | None = None) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows and columns of a large block with no blank, which has the `needed` column.

    The columns with the most blanks are given up one by one, and the block with the most values is kept.
    Higher values are better, and a block that hides no loss of the `needed` column goes before any that does.
    """
    known = ~np.isnan(values)
    order = sorted(range(values.shape[1]), key=lambda column: (column != needed, -known[:, column].sum()))
    blocks = [
        (np.flatnonzero(known[:, order[:count]].all(axis=1)), np.sort(order[:count]))
        for count in range(len(order), 0, -1)
    ]

    def merit(block: tuple[NDArray[np.intp], NDArray[np.intp]]) -> tuple[bool, bool, int]:
        rows, columns = block
        is_fair = needed is None or not hides_loss(values, rows, columns, needed)
        return min(len(rows), len(columns)) > 1, is_fair, len(rows) * len(columns)

    return max(blocks, key=merit)


def hides_loss(values: Floats, rows: NDArray[np.intp], columns: NDArray[np.intp], own: int) -> bool:
    """Return whether a value outside these rows and columns is as high as the `own` column's in its row."""
    is_hidden = values >= values[:, [own]]
    is_hidden[:, own] = False
    is_hidden[np.ix_(rows, columns)] = False
    return bool(is_hidden.any())


def ranks_in_rows(values: Floats) -> Floats:
    """Return each value's rank in its row, from 1 for the highest. Ties share the mean of their ranks."""
    above = (values[:, None, :] > values[:, :, None]).sum(axis=2)
    level = (values[:, None, :] == values[:, :, None]).sum(axis=2)
    return above + (level + 1) / 2


def mean_ranks(values: Floats, design: Design) -> list[Estimate]:
    """Return each system's mean rank, with an interval that takes the data sets as a sample.

    The guarded interval allows for ranks that happen to be all alike, and Student's for there being few.
    """
    last, estimates = values.shape[1] - 1, []
    for ranks in ranks_in_rows(values).T:
        both = [method((ranks - 1) / last, design, UNIT) for method in (mean, student_mean)]
        low, high = min(one.low for one in both), max(one.high for one in both)
        estimates.append(Estimate(float(ranks.mean()), 1 + last * low, 1 + last * high, len(ranks)))
    return estimates


def geometric_mean(values: Floats, design: Design, most: float = np.inf) -> Estimate:
    """Return the geometric mean of one system's values, with Student's interval on their logarithms.

    A zero makes it zero, with no interval, and a negative value leaves it undefined.
    """
    if values.min() <= 0:
        return replace(UNDEFINED, value=0.0 if values.min() == 0 else nan, n=len(values))
    logs = student_mean(np.log(values), design)
    value, low, high = np.exp([logs.value, logs.low, logs.high]).tolist()
    return Estimate(value, low, min(high, most), len(values))


def friedman(values: Floats) -> tuple[float, float]:
    """Return the statistic of Friedman (1937), corrected for ties, and its p-value."""
    systems = values.shape[1]
    centred = ranks_in_rows(values) - (systems + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = float((systems - 1) * np.square(centred.sum(axis=0)).sum() / np.square(centred).sum())
    return statistic, float(special.chdtrc(systems - 1, statistic))


def signed_rank_comparison(x: Floats, y: Floats) -> Estimate:
    """Return the rank-biserial correlation of `x` over `y`, from −1 to 1, with Wilcoxon's p-value."""
    # Published means are rounded, and differences that are equal as printed must tie.
    scale = max(float(np.abs(x).max()), float(np.abs(y).max())) or 1.0
    differences = np.round((x - y) / scale, 12)
    unequal = differences[differences != 0]
    if not len(unequal):
        return Estimate(0.0, nan, nan, len(x), 1.0)
    ranks = ranks_in_rows(-np.abs(unequal)[None, :])[0]
    correlation = float(ranks @ np.sign(unequal) / ranks.sum())
    return Estimate(correlation, nan, nan, len(x), wilcoxon(differences, Design()))


def performance_profiles(values: Floats, higher_is_better: bool) -> list[tuple[Floats, Floats]]:
    """Return for each system some shortfalls from the best, and the share of data sets within each.

    This is the profile of Dolan and Moré (2002), with a ratio r to the best drawn at 1 − 1/r so that a
    system that scores zero stays in the picture. The values must not be negative.
    """
    best = (np.max if higher_is_better else np.min)(values, axis=1, keepdims=True)
    larger = np.maximum(values, best)
    shortfalls = np.abs(values - best) / np.where(larger > 0, larger, 1)
    steps = [np.unique(np.r_[0, own, shortfalls.max()]) for own in shortfalls.T]
    return [(at, (own[:, None] <= at).mean(axis=0)) for at, own in zip(steps, shortfalls.T, strict=True)]
