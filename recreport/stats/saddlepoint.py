"""How high a small arm's true mean may be, given the long tail that both arms together show.

An arm that happens to miss the tail has a low mean and a low variance at once, so its own spread says too
little. A score limit asks instead which true means could have given so low a total, as a permutation test
does for the mean of both arms together.
"""

from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from typing import Self

import numpy as np
from scipy import special

from recreport.support.arrays import Floats

MOST_GROWTH = 0.6
"""At 1, an arm with a handful of buyers would have no upper limit. At 0, it would miss higher spending."""
_NEGLIGIBLE = 1e-6
_CUTS = np.union1d(np.geomspace(_NEGLIGIBLE, 1, 100), np.linspace(0, 1, 200)[1:])
"""The edges of the bins, as shares of the largest value."""
_TILTS = 150


@dataclass(frozen=True)
class Tail:
    """A distribution on values from 0 up, in bins. The first bin is at 0."""

    values: Floats
    shares: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> Self:
        """Return the distribution of weighted values, of which the least is 0 and some are greater."""
        above = values > _NEGLIGIBLE * values.max()
        bins = np.searchsorted(_CUTS * values.max(), values[above])
        mass, moment = np.bincount(bins, weights[above]), np.bincount(bins, (weights * values)[above])
        shares = np.r_[weights[~above].sum(), mass[mass > 0]] / weights.sum()
        return cls(np.r_[0, moment[mass > 0] / mass[mass > 0]], shares)

    @cached_property
    def mean(self) -> float:
        return float(self.shares @ self.values)

    @cached_property
    def growth(self) -> float:
        """How much of a rise in the mean is put down to larger values, and not to more of them.

        It is 0 where the values above zero are all of one size, and grows with their spread.
        """
        evenness = self.mean**2 / (self.shares[1:].sum() * (self.shares @ self.values**2))
        return MOST_GROWTH * (1 - float(evenness))


@dataclass(frozen=True)
class ScoreLimit:
    """The upper limit of an arm's mean, at every level.

    An arm's total is modelled as a sum of draws from the tail: fewer of them for a lower mean, and more
    and larger ones for a higher mean. The chance of a total as low as the observed one is the saddlepoint
    approximation (Daniels 1954), in the form of Barndorff-Nielsen (1986).
    """

    observed: float
    users: float
    tail: Tail
    z: Floats
    """Normal scores of one-sided levels, in ascending order."""
    log_limits: Floats
    """At each, the logarithm of the limit over the tail's mean."""

    @classmethod
    def of(cls, observed: float, users: float, tail: Tail) -> Self:
        """Return the limits for an arm of this many users whose mean is `observed`."""
        if observed * users <= _NEGLIGIBLE * tail.values[-1]:
            return cls(observed, users, tail, np.zeros(1), np.full(1, -np.inf))
        values, mean = tail.values / tail.values[-1], tail.mean / tail.values[-1]
        total_sd = (tail.shares @ (values - mean) ** 2 * users * observed / tail.mean) ** 0.5
        # Each exponential tilt of the tail is the saddlepoint for one true mean, so nothing is solved for.
        tilts = -np.geomspace(min(0.02 / total_sd, 1), 200 / values[1], _TILTS)
        tilted = tail.shares * np.exp(np.maximum(np.outer(tilts, values), -300))
        mass = tilted.sum(axis=1)
        tilted_mean = tilted @ values / mass
        tilted_variance = (tilted * (values - tilted_mean[:, None]) ** 2).sum(axis=1) / mass
        limits = observed / tail.values[-1] / tilted_mean
        draws = users * limits / np.maximum(1, limits) ** tail.growth
        signed_root = np.sqrt(2 * draws * np.maximum(tilts * tilted_mean - np.log(mass), 1e-300))
        standardised_tilt = -tilts * np.sqrt(draws * tilted_variance)
        z = signed_root + np.log(standardised_tilt / signed_root) / signed_root
        return cls(observed, users, tail, np.maximum.accumulate(z), np.log(limits))

    def margin(self, alpha: float) -> float:
        """Return the distance from the observed mean up to the limit at the level 1 − `alpha`."""
        limit = exp(np.interp(-special.ndtri(alpha / 2), self.z, self.log_limits))
        # No limit is below that of an arm of zeros, whose chance is known exactly.
        of_zeros = log(alpha / 2) / (self.users * log(min(self.tail.shares[0], 1 - 1e-15)))
        of_zeros *= max(1.0, of_zeros) ** (self.tail.growth / (1 - self.tail.growth))
        return max(0.0, max(limit, of_zeros) * self.tail.mean - self.observed)
