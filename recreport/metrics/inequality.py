"""How evenly exposure is spread, and how far it lies from a target.

Arguments are amounts, which need not sum to 1. A statistic of amounts that are all zero is NaN.
"""

from typing import NamedTuple

import numpy as np

from recreport.data import Codes, Floats

# Arrays this long stay in the processor's cache between steps.
_BLOCK = 2**15
_TINY = 1e-150


def shares(amounts: Floats) -> Floats:
    total = amounts.sum()
    return amounts / total if total > 0 else np.full(len(amounts), np.nan)


class Lorenz:
    def __init__(self, amounts: Floats) -> None:
        self._ascending, self._held = np.sort(amounts), np.zeros(len(amounts) + 1)
        np.cumsum(self._ascending, out=self._held[1:])
        self._total = self._held[-1] or np.nan

    @property
    def gini(self) -> float:
        """0 when all get the same, and (N − 1)/N when one gets everything."""
        area = (self._held.sum() / self._total - 0.5) / (len(self._held) - 1)
        return float(np.maximum(0, 1 - 2 * area))

    def at(self, fraction: Floats | float) -> Floats:
        """The share of the total that the least exposed `fraction` holds."""
        part, whole = np.modf(np.multiply(fraction, len(self._held) - 1))
        below, above = (self._held.take(whole.astype(int) + step, mode="clip") for step in (0, 1))
        return (below + part * (above - below)) / self._total

    def share_in(self, places: Codes) -> Floats:
        """The share of the total in each of these places, where 1 is the most exposed."""
        return shares(self._ascending)[-places]


def gini(amounts: Floats) -> float:
    return Lorenz(amounts).gini


def entropy(amounts: Floats) -> float:
    """In nats."""
    proportions = shares(amounts)
    blocks = np.split(proportions, range(_BLOCK, len(proportions), _BLOCK))
    return float(-sum((block * np.log(block + _TINY)).sum() for block in blocks)) + 0.0


class Divergences(NamedTuple):
    l2: float
    """The sum of squared differences in share, with no root."""
    kl: float
    """In nats. Infinite if something is exposed whose target is 0."""
    js: float
    """Jensen–Shannon, in nats: at most ln 2."""


def divergences_from(amounts: Floats, *targets: Floats) -> list[Divergences]:
    """Several targets share the amounts' logarithms. A target of one value asks for equal shares."""
    if not (given := amounts.sum()) > 0:
        return [Divergences(np.nan, np.nan, np.nan)] * len(targets)
    totals = [np.broadcast_to(target, amounts.shape).sum() or np.nan for target in targets]
    sums = np.zeros((len(targets), 3))
    for start in range(0, len(amounts), _BLOCK):
        p = amounts[start : start + _BLOCK] / given
        log_p = np.log(p + _TINY)
        for target, due, own_sums in zip(targets, totals, sums, strict=True):
            q = (target if len(target) == 1 else target[start : start + _BLOCK]) / due
            log_q, log_middle = np.log(q + _TINY), np.log((p + q) / 2 + _TINY)
            undue = not q.all() and p[q == 0].any()
            own_sums += (
                np.square(p - q).sum(),
                np.inf if undue else (p * (log_p - log_q)).sum(),
                (p * (log_p - log_middle) + q * (log_q - log_middle)).sum() / 2,
            )
    return [Divergences(*own_sums) for own_sums in np.maximum(sums, 0).tolist()]


def divergences(amounts: Floats, target: Floats) -> Divergences:
    return divergences_from(amounts, target)[0]


def l2(amounts: Floats, target: Floats) -> float:
    return divergences(amounts, target).l2
