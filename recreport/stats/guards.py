"""What takes the place of Student's margins on rare or skewed values, and the signs that call for it."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from recreport.stats.comparer import NEITHER, Sides
from recreport.stats.design import Bounds, Design, is_constant, totals
from recreport.support.arrays import Floats

SETTLED = 25
"""With this many rows carrying the variance, a mean's interval is halfway from guarded to Student's."""
SKEWED = (0.05, 0.2)
"""The skewness of an estimate at which a guard starts to count, and at which it counts in full.

Each 0.1 adds about 0.85 points to the 2.5% with which a t interval misses on its long side. The second
figure is Cochran's rule, that n must exceed 25 times the squared skewness of the values.
"""
TAIL_REACH = 12
"""A mean by itself has no second arm to show how long its tail is, so its unseen row lies further out.

The figure is set by simulation, so that the mean of 30 lognormal(0, 2) values is covered in 92% of samples.
"""


def ramp(sign: float, start: float, full: float) -> float:
    """Return a weight that rises evenly from 0, where `sign` is at `start`, to 1 where it is at `full`."""
    return min(1.0, max(0.0, (sign - start) / (full - start)))


def carrying_rows(centred: Floats) -> float:
    """Return how many rows carry the variance: n over the kurtosis. For rare hits it is their number."""
    if not (largest := max(centred.max(), -centred.min())):
        return 0.0
    squares = centred / largest
    squares *= squares
    return float(squares.sum() ** 2 / (squares @ squares))


def caution(carrying: float) -> float:
    """Return how far to distrust a variance that so few rows carry, from 1 down to 0."""
    return 1 / (1 + (carrying / SETTLED) ** 2)


def skew_weights(influence: Floats, users: float) -> Sides:
    """Return how far an estimate's own skew calls for a guard on each side. Only the long side needs one.

    `influence` has an entry for each user, and `users` is their effective number.
    """
    if not (largest := max(influence.max(), -influence.min())):
        return NEITHER
    scaled = influence / largest
    squares = np.square(scaled)
    skewness = float(squares @ scaled / squares.sum() ** 1.5)
    # Normal values show some skew by chance: √6 / n is its standard error.
    start = SKEWED[0] + 6**0.5 / users
    return Sides(ramp(-skewness, start, start + SKEWED[0]), ramp(skewness, start, start + SKEWED[0]))


class _Limit(NamedTuple):
    """The Beta law of one end of an interval. It spans from `behind` the mean to the unseen row."""

    a: float
    b: float
    span: float
    behind: float

    def margin(self, alpha: float) -> float:
        if not self.span:
            return 0.0
        return max(0.0, float(special.betainccinv(self.a, self.b, alpha / 2)) * self.span - self.behind)


@dataclass(frozen=True)
class GuardedBootstrap:
    """The Bayesian bootstrap of a mean (Rubin 1981), with one unseen row added on the side in question.

    A resample cannot hold a value that the sample lacks, which the unseen row makes up for. The law is
    taken as the Beta with the bootstrap's mean and variance, so nothing is drawn. On 0/1 data its limits
    are exactly those of Clopper and Pearson.
    """

    down: _Limit
    up: _Limit
    carrying: float
    """How many independent rows carry the variance."""

    @classmethod
    def of(
        cls,
        value: float,
        values: Floats,
        rows: float,
        design: Design,
        bounds: Bounds,
        unseen: Sides = NEITHER,
        tail_reach: float = 0.0,
    ) -> Self:
        """Return the bootstrap of `value`, the mean of `values`, which count as `rows` independent ones.

        The unseen rows lie beyond the data, and at least `unseen` away from the mean. Where there is no
        bound, each `tail_reach` takes them further by as much as the data's long side exceeds the short.
        """
        n, centred = len(values), values - value
        carrying = carrying_rows(centred) * rows / n
        if design.users is not None:
            # A handful of hits cannot show how they cluster, so then each user counts as little as one row.
            doubt = caution(5 * carrying_rows(totals(centred, design.users)))
            rows -= doubt * max(0, rows - design.count_users(n))
        variance = float(centred @ centred) / n
        below, above = max(0.0, -float(centred.min())), max(0.0, float(centred.max()))

        def limit(behind: float, ahead: float, to_bound: float, at_least: float) -> _Limit:
            if to_bound < inf:
                beyond = max(0.0, to_bound - ahead)
            elif is_constant(values):
                # With no spread to go by, the unseen row may differ by as much as the value itself.
                beyond = abs(value) * (1 + carrying)
            else:
                beyond = 2 * ahead + tail_reach * max(0.0, ahead - behind)
            distance = max(ahead + beyond / (1 + carrying), at_least)
            if distance <= 0:
                return _Limit(0, 0, 0, 0)
            span, weight = behind + distance, 1 / (rows + 1)
            centre = (behind + weight * distance) / span
            spread = (1 - weight) * (variance / span / span + weight * (distance / span) ** 2) / (rows + 2)
            size = centre * (1 - centre) / spread - 1
            return _Limit(centre * size, (1 - centre) * size, span, behind)

        down = limit(above, below, value - bounds[0], unseen.down)
        up = limit(below, above, bounds[1] - value, unseen.up)
        return cls(down, up, carrying)

    def margins(self, alpha: float) -> Sides:
        """Return the distances from the mean to its limits at the level 1 − `alpha`."""
        return Sides(self.down.margin(alpha), self.up.margin(alpha))
