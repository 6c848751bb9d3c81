"""A difference that depends on a parameter between 0 and 1, which has a Beta prior."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from recreport.stats.comparer import Estimate
from recreport.support.arrays import Codes, Floats

_POWERS_AT_ONCE = 1000


def prior_points(a: float, b: float, count: int) -> Floats:
    """Values that each stand for an equal share of the prior."""
    return special.betaincinv(a, b, (np.arange(count) + 0.5) / count)


def power_series(coefficients: Floats, powers: Codes, x: Floats) -> Floats:
    """For each line of coefficients, the sum of coefficient × x^power at each x."""
    result = np.zeros((len(coefficients), len(x)))
    for start in range(0, len(powers), _POWERS_AT_ONCE):
        block = slice(start, start + _POWERS_AT_ONCE)
        terms = x ** powers[block, None]
        terms[terms < 1e-200] = 0  # Subnormal numbers are slow.
        # Unlike a matrix product, this adds in one order, so that equal lines give equal sums.
        result += np.einsum("lp,px->lx", coefficients[:, block], terms)
    return result


@dataclass(frozen=True)
class Sweep:
    """A difference and the half-width of its interval, at ascending values `x` of the parameter."""

    x: Floats
    difference: Floats
    margin: Floats
    n: int

    def crossings(self) -> list[Estimate]:
        """Where the sign changes. The interval is the stretch around it in which no sign is clear."""
        signed = np.flatnonzero(self.difference)
        changes = np.flatnonzero(np.diff(np.sign(self.difference[signed])))
        return [self._crossing(signed[at], signed[at + 1]) for at in changes]

    def _crossing(self, before: int, after: int) -> Estimate:
        value = self._root(self.difference, before, after)
        clear = np.flatnonzero(np.abs(self.difference) > self.margin)

        def end(at: int, inner: int) -> float:
            return self._root(self.difference - np.sign(self.difference[at]) * self.margin, at, inner)

        left, right = clear[clear <= before], clear[clear >= after]
        low = end(left[-1], left[-1] + 1) if len(left) else 0.0
        high = end(right[0], right[0] - 1) if len(right) else 1.0
        return Estimate(value, min(low, value), max(high, value), self.n)

    def _root(self, y: Floats, first: int, second: int) -> float:
        return float(self.x[first] + (self.x[second] - self.x[first]) * y[first] / (y[first] - y[second]))

    def share_positive(self) -> Estimate:
        """The share of `x` with a positive difference: from where it clearly is, to where it may be."""
        value, low, high = (float(np.mean(self.difference + side * self.margin > 0)) for side in (0, -1, 1))
        return Estimate(value, low, high, self.n)
