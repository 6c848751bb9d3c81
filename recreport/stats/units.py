"""Whether two sets of amounts are too far apart to be in one unit."""

import numpy as np
from scipy.special import stdtrit

from recreport.support.arrays import Floats

_LEAST_AMOUNTS, _MOST_AMOUNTS = 5, 10_000
_LEAST_FACTOR, _SURE_FACTOR, _ALARM = 30, 5, 0.001


def log_amounts(values: Floats) -> Floats:
    """Return the logarithms of enough of the positive values to tell their unit."""
    amounts = values[values > 0]
    return np.log(amounts[:: len(amounts) // _MOST_AMOUNTS + 1])


def unit_factor(high: Floats, low: Floats) -> float | None:
    """Return how many times the typical `low` amount the typical `high` one is, if no effect is so large.

    Both are from `log_amounts`. Zeros are left out, since a real effect can multiply the number who pay.
    """
    if min(len(high), len(low)) < _LEAST_AMOUNTS:
        return None
    gap, freedom = high.mean() - low.mean(), len(high) + len(low) - 2
    variance = (len(high) * high.var() + len(low) * low.var()) / freedom
    least = gap + stdtrit(freedom, _ALARM) * np.sqrt(variance * (1 / len(high) + 1 / len(low)))
    return float(np.exp(gap)) if gap > np.log(_LEAST_FACTOR) and least > np.log(_SURE_FACTOR) else None
