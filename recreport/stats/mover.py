"""The guard of a difference between two samples' means: when Welch's test fails, and what replaces it.

Each sample's mean gets limits of its own, which reach further along the tail that both samples together
show. The method of variance estimates recovery, MOVER, combines them (Newcombe 1998; Zou and Donner 2008).
"""

from dataclasses import dataclass
from functools import cached_property
from math import hypot, pi
from typing import NamedTuple

import numpy as np

from recreport.stats.comparer import Margins, Sides
from recreport.stats.design import Bounds
from recreport.stats.error import Error
from recreport.stats.guards import SKEWED, ramp
from recreport.stats.saddlepoint import ScoreLimit, Tail
from recreport.support.arrays import Floats

FEW_EVENTS = (1 / 20, 1 / 5)
"""One over the number of events to expect in the smaller sample at which doubt starts, and is full."""


class Doubts(NamedTuple):
    """How far Welch's test is in doubt, from 0 to 1, for each of two reasons."""

    lopsided: float
    """Skewed values meet samples of unequal size."""
    sparse: float
    """Events are few."""


@dataclass(frozen=True, eq=False)
class PooledShape:
    """The distribution of both samples' users together."""

    levels: Floats
    """Each user's own mean, or own ratio."""
    residuals: Floats
    weights: Floats
    """They sum to 1."""

    def doubts(self, users: float, others: float) -> Doubts:
        """Return the doubts about two samples with these effective numbers of users."""
        skewness, unevenness = self._moments
        # The skewness that the difference would have if both samples had this shape. Equal ones have none.
        imbalance = (users**-2 - others**-2) / (1 / users + 1 / others) ** 1.5
        return Doubts(
            ramp(abs(skewness * imbalance), *SKEWED), ramp(unevenness / min(users, others), *FEW_EVENTS)
        )

    def extend(self, own: Margins, mean: float, users: float, bounds: Bounds) -> Margins:
        """Return a sample's `own` margins, lengthened to its score limits along the pooled tails."""
        limits = {
            sign: ScoreLimit.of(max(0.0, sign * mean - floor), users, tail)
            for sign, (floor, tail) in self._tails.items()
        }

        def margins(alpha: float) -> Sides:
            down, up = own(alpha)
            if -1 in limits:
                down = max(down, min(limits[-1].margin(alpha), mean - bounds[0]))
            if 1 in limits:
                up = max(up, min(limits[1].margin(alpha), bounds[1] - mean))
            return Sides(down, up)

        return margins

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """The skewness, and the unevenness: 0 on normal values, and one over the rate of a rare event.

        Unlike the kurtosis, the unevenness is not ruled by one outlier.
        """
        sizes = np.abs(self.residuals)
        if not (largest := sizes.max()):
            return 0.0, 0.0
        scaled = self.residuals / largest
        squares = self.weights * np.square(scaled)
        variance, mean_size = squares.sum(), self.weights @ sizes / largest
        return float(squares @ scaled / variance**1.5), float(4 * variance / mean_size**2 - 2 * pi)

    @cached_property
    def _tails(self) -> dict[int, tuple[float, Tail]]:
        """By direction, where a tail starts and the tail. One of low values is mirrored."""
        least, most = self.levels.min(), self.levels.max()
        # Where all users have one mean, any skewness is that of rounding errors.
        if not (skewness := self._moments[0]) or least == most:
            return {}
        # Gains and losses around zero have a tail on each side.
        is_signed = min(-least, most) > 1e-9 * (most - least)
        tails = {}
        for sign in (1, -1) if is_signed else (1 if skewness > 0 else -1,):
            floor = float(least if sign > 0 else -most)
            tails[sign] = floor, Tail.of(sign * self.levels - floor, self.weights)
        return tails


def combine(first: Margins, second: Margins, ratio: float, joint: Error, apart: Error) -> Margins:
    """Return the margins of one mean minus `ratio` times another, from the margins of each.

    Where the samples share users or runs, the `joint` error differs from what it would be if they were
    `apart`, and these margins change in proportion.
    """

    def margins(alpha: float) -> Sides:
        ours, theirs = first(alpha), second(alpha)
        if ratio < 0:
            theirs = Sides(theirs.up, theirs.down)
        scale = 1.0
        if joint is not apart and (independent := apart.margin(alpha)) > 0:
            scale = joint.margin(alpha) / independent
        return Sides(scale * hypot(ours.down, ratio * theirs.up), scale * hypot(ours.up, ratio * theirs.down))

    return margins
