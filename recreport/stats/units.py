"""Whether two sets of amounts are too far apart to be in one unit."""

import numpy as np
from scipy.special import stdtrit

from recreport.support.arrays import Floats

_LEAST_AMOUNTS, _MOST_AMOUNTS = 5, 10_000
_LEAST_FACTOR, _SURE_FACTOR, _ALARM = 30, 5, 0.001
_LEAST_SIGNED, _ALIKE, _OPPOSED = 10, 3, -0.5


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


def parts_in_other_units(values: Floats, part: np.ndarray, is_own: np.ndarray) -> np.ndarray:
    """Return for each part, such as a day, whether an arm's own amounts in it dwarf those of the rest."""
    is_apart = np.zeros(int(part.max()) + 1, bool)
    paid = np.flatnonzero(values > 0)
    paid = paid[np.argsort(part[paid], kind="stable")]
    for at, rows in enumerate(np.split(paid, np.searchsorted(part[paid], np.arange(1, len(is_apart))))):
        own, rest = (log_amounts(values[rows[side]]) for side in (is_own[rows], ~is_own[rows]))
        is_apart[at] = unit_factor(own, rest) is not None
    return is_apart


def are_mirrored(one: Floats, other: Floats) -> bool:
    """Return whether one of two aligned columns seems to be negated: alike in size, but not in sign."""
    known = [own[~np.isnan(own) & (own != 0)] for own in (one, other)]
    # One or two negative values are codes or the points of a short scale.
    if min(map(len, known)) < _LEAST_SIGNED or len(np.unique(np.concatenate(known).clip(max=0))) <= 3:
        return False
    small, large = sorted(float(np.median(np.abs(own))) for own in known)
    if large > _ALIKE * small:
        return False
    if sorted(float(np.sign(own).mean()) for own in known) == [-1, 1]:
        return True
    # Scores of either sign show it only in that the users whom one serves best are the other's worst.
    both = ~np.isnan(one + other)
    if both.sum() < _LEAST_SIGNED:
        return False
    x, y = (np.unique(own[both], return_inverse=True)[1] for own in (one, other))
    if not (x.any() and y.any()):
        return False
    return bool(np.corrcoef(x, y)[0, 1] < min(_OPPOSED, np.tanh(-4 / np.sqrt(both.sum() - 3))))
