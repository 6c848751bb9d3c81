"""Values measured several times on each unit: a line for each unit, a column for each replicate."""

from math import nan
from typing import NamedTuple

import numpy as np
from scipy import special

from recreport.stats.comparer import Estimate, Statistic
from recreport.stats.error import Error
from recreport.support.arrays import Floats


class Components(NamedTuple):
    between: float
    """The standard deviation of the units' true means."""
    within: float
    """That of replicates about them."""
    share_between: Estimate


def variance_components(values: Floats, alpha: float) -> Components:
    """Return the one-way random-effects split, with the F interval of the intraclass correlation.

    That correlation is ICC(1, 1) of Shrout and Fleiss (1979).
    """
    units, replicates = values.shape
    within = float((values - values[:, :1]).var(axis=1, ddof=1).mean())
    among = replicates * float(values.mean(axis=1).var(ddof=1))
    tails = special.fdtri(units - 1, units * (replicates - 1), [1 - alpha / 2, alpha / 2])
    plausible = among / np.r_[1, tails]
    shares = np.full(3, nan)
    if among or within:
        shares = np.maximum(0, plausible - within) / (plausible + (replicates - 1) * within)
    value, low, high = map(float, shares)
    return Components(
        (max(0, among - within) / replicates) ** 0.5, within**0.5, Estimate(value, low, high, values.size)
    )


def random_groups(values: Floats, n: int, alpha: float) -> Estimate:
    """Return the mean of a statistic of each part (column) of several random partitions (lines) of a sample.

    Parts of a partition are independent samples, so their spread gives the error of their mean.
    """
    partitions, parts = values.shape
    error = Error(float(values.var(axis=1, ddof=1).mean()) / parts, partitions * (parts - 1))
    return Statistic(float(values.mean()), error, n).estimate(alpha)
