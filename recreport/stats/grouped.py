"""Groups of rows: the worst group and group utility. `codes` run from 0 to `count` − 1."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recreport.stats.comparer import UNDEFINED, Estimate
from recreport.stats.design import UNBOUNDED, Bounds, Design, crossed, defined, totals
from recreport.stats.guards import carrying_rows, caution
from recreport.stats.means import mean
from recreport.stats.smooth import linearised
from recreport.support.arrays import Codes, Floats, group_rows


def split(values: Floats, codes: Codes, count: int, design: Design) -> Iterator[tuple[Floats, Design]]:
    """Yield each group's values and design."""
    return ((values[rows], design.take(rows)) for rows in group_rows(codes, count))


def worst_group(
    values: Floats,
    codes: Codes,
    count: int,
    design: Design,
    bounds: Bounds = UNBOUNDED,
    higher_is_better: bool = True,
) -> tuple[int, Estimate]:
    """Return the group whose mean looks worst, and the mean of whichever group truly is worst.

    The group that looks worst was partly unlucky, so the hopeful end allows for the number of groups.
    """
    if not higher_is_better:
        group, best = worst_group(-values, codes, count, design, (-bounds[1], -bounds[0]))
        return group, Estimate(-best.value, -best.high, -best.low, best.n)
    parts = list(split(values, codes, count, design))
    means = {group: one for group, part in enumerate(parts) if (one := mean(*part, bounds)).n}
    if not means:
        return 0, UNDEFINED
    strict = 1 - design.alpha / len(means)
    # With no bound, a group of zeros would claim certainty; the others show how high a value can be.
    most = float(np.nanmax(values))
    reach = bounds if np.isfinite(bounds[1]) or most == np.nanmin(values) else (bounds[0], most)
    high = min(mean(parts[g][0], replace(parts[g][1], confidence=strict), reach).high for g in means)
    worst = min(means, key=lambda group: means[group].value)
    return worst, replace(means[worst], low=min(one.low for one in means.values()), high=high)


def group_utility(
    values: Floats, codes: Codes, count: int, design: Design, bounds: Bounds = UNBOUNDED
) -> Estimate:
    """Return positive-sum utility: the geometric mean of the groups' means, weighted by their sizes."""
    design, (values, as_floats) = defined(design, values, codes)
    codes, n = as_floats.astype(np.intp), len(values)
    sizes = np.bincount(codes, minlength=count)
    means = np.bincount(codes, values, count) / np.maximum(sizes, 1)
    if not n or means.min() < 0:
        return replace(UNDEFINED, n=design.sample_size(n))
    own, ceiling = means[codes], mean(values, design, bounds).high
    if not own.all():
        return Estimate(0.0, 0.0, ceiling, design.sample_size(n))
    logs = np.log(own)
    log = linearised(float(logs.mean()), (values / own - 1 + logs - logs.mean()) / n, design)
    value, low, high = np.exp([log.value, log.low, log.high])
    # Noise in the groups' means biases their geometric mean down, but it never exceeds the overall mean.
    cells = None if design.users is None else crossed(design.users, codes)
    bias = np.square(totals((values / own - 1) / np.sqrt(sizes[codes]), cells)).sum() / n
    high *= np.exp(bias)
    high += caution(carrying_rows(values - values.mean()) / np.count_nonzero(sizes)) * max(0, ceiling - high)
    return Estimate(float(value), float(low), min(float(high), bounds[1]), log.n)
