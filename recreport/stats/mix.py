"""A change in a mean, split into a change in the groups' sizes and changes within the groups."""

from typing import NamedTuple

import numpy as np

from recreport.stats.comparer import UNTESTED, Estimate
from recreport.stats.design import ROUNDING, Design
from recreport.stats.smooth import linearised
from recreport.support.arrays import Codes, Floats, quotient


class MixSplit(NamedTuple):
    """`mix` and `within` add up to the difference between the two means."""

    mix: Estimate
    within: Estimate
    shares: Floats
    """Each group's share of the rows: those of `x` in the first line, and those of `y` in the second."""


def split_mix(x: Floats, y: Floats, codes: Codes, count: int, design: Design) -> MixSplit:
    """Split the mean of `x` minus that of `y` as Kitagawa (1955) does, with the delta method's intervals.

    Each column is NaN outside its own rows, and `codes` gives each row's group. A group that only one side
    has is all mix, since nothing is known of a change within it.
    """
    known = ~np.isnan([x, y])
    if not known.any(axis=1).all():
        return MixSplit(UNTESTED, UNTESTED, np.zeros((2, count)))
    used = known.any(axis=0)
    known, codes, design = known[:, used], codes[used], design.take(used)
    values = np.nan_to_num([x[used], y[used]])
    sizes = np.array([np.bincount(codes, flags, count) for flags in known])
    totals = sizes.sum(axis=1, keepdims=True)
    shares = sizes / totals
    own_means = quotient(np.array([np.bincount(codes, column, count) for column in values]), sizes)
    means = np.where(sizes > 0, own_means, np.nan_to_num(own_means[::-1]))
    level, share_change = means.mean(axis=0), shares[0] - shares[1]

    # A row sways the mix through its group's share, and through its group's mean.
    mix_influence, total_influence = np.zeros((2, len(codes)))
    level_weight = share_change / np.maximum(np.count_nonzero(sizes, axis=0), 1)
    for side, sign in enumerate((1, -1)):
        through_share = sign * (level[codes] - shares[side] @ level) / totals[side]
        through_mean = quotient(level_weight, sizes[side], 0.0)[codes] * (values[side] - means[side, codes])
        mix_influence += known[side] * (through_share + through_mean)
        total_influence += known[side] * sign * (values[side] - shares[side] @ means[side]) / totals[side]

    def estimate(value: float, influence: Floats) -> Estimate:
        is_rounding = abs(value) <= ROUNDING * np.abs(level).max()
        return linearised(0.0 if is_rounding else float(value), influence, design)

    within = shares.mean(axis=0) @ (means[0] - means[1])
    return MixSplit(
        estimate(share_change @ level, mix_influence),
        estimate(within, total_influence - mix_influence),
        shares,
    )
