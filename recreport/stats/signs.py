"""Tests that flip the sign of each user's difference. A user's rows flip together."""

from math import nan

import numpy as np
from numpy.typing import NDArray

from recreport.stats.design import Design, defined, totals
from recreport.support.arrays import Codes, Floats

EXACT_RANKS = 100
FLIPPED = 1024
"""The randomization test flips this many of the largest differences; the rest sum to a normal draw."""
TIE = 1e-9
_BYTE_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * 2.0 - 1


def wilcoxon(d: Floats, design: Design) -> float:
    """Return the two-sided p-value of the signed-rank test (Wilcoxon 1945) on the differences `d`.

    It ranks each user's mean difference and leaves out zeros. It is exact up to 100 users.
    """
    design, (d,) = defined(design, d)
    if not len(d):
        return nan
    d = _user_totals(d, design)
    d = (d / totals(np.ones(len(design.users)), design.users) if design.users is not None else d)[d != 0]
    if not len(d):
        return 1.0
    d = d[np.argsort(np.abs(d))]
    size = np.abs(d)
    # Sizes that differ only by rounding tie, so each is replaced by its place among the distinct sizes.
    place = np.cumsum(np.r_[True, np.diff(size) > TIE * size[1:]])
    if len(d) > EXACT_RANKS:
        return _normal_approximation(place, d > 0)
    if place[-1] < len(d):
        return _exact_with_ties(place, d > 0)
    from scipy import stats

    return float(stats.wilcoxon(np.sign(d) * place, method="exact").pvalue)


def _normal_approximation(place: Codes, gains: NDArray[np.bool_]) -> float:
    """SciPy's asymptotic p-value, without the quarter of a second that `scipy.stats` takes to load."""
    from scipy.special import ndtr

    n, ties = float(len(place)), np.bincount(place).astype(float)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[place]
    variance = (n * (n + 1) * (2 * n + 1) - np.sum(ties**3 - ties) / 2) / 24
    z = (ranks[gains].sum() - n * (n + 1) / 4) / np.sqrt(variance)
    return 2 * float(ndtr(-abs(z)))


def _exact_with_ties(place: Codes, gains: NDArray[np.bool_]) -> float:
    """The exact law of the signed-rank sum, by convolution. With ties, SciPy can only list or draw signs."""
    counts = np.bincount(place)
    doubled_ranks = (2 * np.cumsum(counts) - counts + 1)[place]
    smaller = min(doubled_ranks[gains].sum(), doubled_ranks[~gains].sum())
    law = np.zeros(doubled_ranks.sum() + 1)
    law[0] = 1
    for rank in doubled_ranks:
        law = (law + np.roll(law, rank)) / 2
    return min(1.0, 2 * float(law[: smaller + 1].sum()))


def _user_totals(d: Floats, design: Design) -> Floats:
    sums = totals(d, design.users)
    return np.where(np.abs(sums) > TIE * totals(np.abs(d), design.users), sums, 0.0)


def randomization(d: Floats, design: Design, resamples: int, rng: np.random.Generator) -> float:
    """Return the two-sided p-value of Fisher's randomization test of the mean of the differences `d`.

    It is exact when `resamples` covers every pattern of signs.
    """
    design, (d,) = defined(design, d)
    if not len(d):
        return nan
    d = _user_totals(d, design)
    size = np.sort(np.abs(d[d != 0]))[::-1]
    observed = abs(d.sum()) - TIE * size[:FLIPPED].sum()
    if len(size) <= np.log2(resamples):
        sums = np.zeros(1)
        for one in size:
            sums = np.r_[sums + one, sums - one]
        return float(np.mean(np.abs(sums) >= observed))
    largest = size[:FLIPPED]
    sums = rng.standard_normal(resamples) * np.sqrt(np.square(size[FLIPPED:]).sum())
    # One random byte flips eight users at once, through a table of their 256 signed sums.
    for eight in np.pad(largest, (0, -len(largest) % 8)).reshape(-1, 8):
        sums += (_BYTE_SIGNS * eight).sum(axis=1).take(np.frombuffer(rng.bytes(resamples), np.uint8))
    return (1 + int(np.count_nonzero(np.abs(sums) >= observed))) / (1 + resamples)
