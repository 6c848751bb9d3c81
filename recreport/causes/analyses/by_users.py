"""A difference, divided among groups of users or requests."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses.breakdowns import has_natural_zero
from recreport.causes.analyses.parts import Division, Part, is_large, joint_p, largest, opposes
from recreport.causes.contrasts import Contrast
from recreport.causes.pages.causes import Kind
from recreport.data import Codes, Floats
from recreport.groups import Grouping
from recreport.stats import unpaired
from recreport.stats.mix import split_mix
from recreport.support.arrays import quotient


def divide_by_users(contrast: Contrast, grouping: Grouping) -> Division:
    """Give each group its own difference times its share of the rows.

    Where the two sides have rows of their own, that share is the mean of the two, and the difference in the
    groups' sizes is one more part.
    """
    shares, differences = _by_group(contrast, grouping.codes, len(grouping))
    shown = largest(np.nan_to_num(shares * differences))
    # A whole grouping keeps its own order, such as that of ages.
    shown = np.sort(shown) if len(shown) == len(grouping) else shown
    place = np.full(len(grouping), len(shown))
    place[shown] = np.arange(len(shown))
    codes, count = place[grouping.codes], int(place.max()) + 1
    shares, differences = _by_group(contrast, codes, count)
    new, old, design = contrast.new.values, contrast.old.values, contrast.design
    bounds = contrast.observations.primary.bounds
    estimates = {}
    for at, rows in enumerate(stats.group_rows(codes, count)):
        if np.isnan(differences[at]):
            continue
        within = stats.mean_contrast(new[rows], old[rows], design.take(rows), bounds, paired=contrast.paired)
        own, share = within.estimate(design.alpha), shares[at]
        estimates[at] = replace(own, value=share * own.value, low=share * own.low, high=share * own.high)
    opposed = [at for at, part in estimates.items() if opposes(part, contrast.difference)]
    parts = []
    for at, part in estimates.items():
        if at == len(shown):
            parts.append(Part(part, suffix="-rest"))
        else:
            p = _p_as_cause(contrast, part, codes == at, shares[at])
            if p < 1 and 0 < len(opposed) < len(estimates) - 1:
                unopposed = _without(contrast, np.isin(codes, opposed))
                p = max(p, _p_as_cause(unopposed, part, codes == at, shares[at]))
            parts.append(Part(part, grouping.labels[shown[at]], p_as_cause=p))
    if not contrast.paired:
        parts.append(Part(split_mix(new, old, codes, count, design).mix, suffix="-mix"))
    return Division(Kind.USER, grouping.name, parts, len(grouping))


def _without(contrast: Contrast, is_left_out: NDArray[np.bool_]) -> Contrast:
    """The contrast with some rows blank on both sides. Its total stays that of all rows."""
    new, old = (
        replace(side, values=np.where(is_left_out, np.nan, side.values))
        for side in (contrast.new, contrast.old)
    )
    return replace(contrast, new=new, old=old)


def _by_group(contrast: Contrast, codes: Codes, count: int) -> tuple[Floats, Floats]:
    """Each group's share of the rows, and its difference in means."""
    shares, means = [], []
    for side in contrast.new, contrast.old:
        sizes = np.bincount(codes, ~np.isnan(side.values), count)
        shares.append(sizes / sizes.sum())
        means.append(quotient(np.bincount(codes, np.nan_to_num(side.values), count), sizes))
    return np.mean(shares, axis=0), means[0] - means[1]


def _p_as_cause(contrast: Contrast, part: stats.Estimate, is_member: Codes, share: float) -> float:
    """A group is a cause only if it moved more than the rest, both by amount and by percentage."""
    if not (contrast.total.is_significant and is_large(part.value, contrast.difference)):
        return 1.0
    new, old, groups = (
        contrast.new.values,
        contrast.old.values,
        (is_member.astype(np.intp), 2, contrast.design),
    )
    if contrast.paired:
        gap_change = stats.gaps(stats.differences(new, old), *groups)[1]
    else:
        gap_change = unpaired.gap_changes(new, old, *groups)[1]
    if not is_large(share * gap_change.value, contrast.difference):
        return 1.0
    tests = [part, gap_change]
    if has_natural_zero(contrast.observations, contrast.observations.primary):
        relative = stats.relative_gap_changes(new, old, *groups, paired=contrast.paired)[1]
        tests += [] if np.isnan(relative.value) else [relative]
    return joint_p(tests, contrast.difference)
