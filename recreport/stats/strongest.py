"""One system against the strongest of several, although that one was picked from the same data."""

from collections.abc import Sequence
from dataclasses import replace

from recreport.stats.comparer import Estimate


def against_strongest(
    comparisons: Sequence[Estimate], simultaneous: Sequence[Estimate], strongest: int, sign: int = 1
) -> Estimate:
    """Return how far a system lies from the best of its rivals, with an interval and a p-value.

    To beat the best rival is to beat every one, so a lead has the largest p-value and the least favourable
    limit of all the `comparisons` (the intersection-union test of Berger 1982). One rival is enough to lose
    to, so that side rests on the `simultaneous` comparisons, whose intervals and p-values are corrected for
    the number of rivals. `strongest` is the place of the rival with the best mean, and `sign` is −1 where
    lower is better.
    """
    picked = comparisons[strongest]
    if sign > 0:
        low, high = min(one.low for one in comparisons), min(one.high for one in simultaneous)
    else:
        low, high = max(one.low for one in simultaneous), max(one.high for one in comparisons)
    if sign * picked.value > 0:
        deciding = comparisons
        p = max(_p(one) if sign * one.value > 0 else 1.0 for one in comparisons)
    else:
        deciding = [picked]
        p = min((_p(one) for one in simultaneous if sign * one.value < 0 and not one.caveat), default=1.0)
    if caveat := next((one.caveat for one in deciding if one.caveat), None):
        return replace(picked, low=low, high=high, p=float("nan"), caveat=caveat)
    return replace(picked, low=min(low, picked.value), high=max(high, picked.value), p=p)


def _p(estimate: Estimate) -> float:
    return 1.0 if estimate.p is None or estimate.p != estimate.p else estimate.p
