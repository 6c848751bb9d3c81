"""Groups of rows: gaps, the worst group and group utility. `codes` run from 0 to `count` − 1."""

from collections.abc import Iterator
from dataclasses import replace
from math import nan

import numpy as np

from recreport.stats.comparer import UNDEFINED, Estimate, Statistic
from recreport.stats.design import UNBOUNDED, Bounds, Design, crossed, defined, totals
from recreport.stats.error import UNKNOWN_ERROR, Component, Error, sampling_error
from recreport.stats.means import carrying_rows, caution, mean
from recreport.stats.smooth import linearised
from recreport.support.arrays import Codes, Floats, group_rows


def split(values: Floats, codes: Codes, count: int, design: Design) -> Iterator[tuple[Floats, Design]]:
    """Yield each group's values and design."""
    return ((values[rows], design.take(rows)) for rows in group_rows(codes, count))


def gaps(values: Floats, codes: Codes, count: int, design: Design) -> list[Estimate]:
    """Return each group's mean minus that of all other rows, with Welch's test.

    On the differences between two systems, this is the change in each gap.
    """
    return [gap.estimate(design.alpha) for gap in gap_statistics(values, codes, count, design)]


def gap_statistics(values: Floats, codes: Codes, count: int, design: Design) -> list[Statistic]:
    """Return each group's mean minus the mean of all other rows, with its error and the group's size."""
    design, (values, as_floats) = defined(design, values, codes)
    codes, n = as_floats.astype(np.intp), len(values)
    sizes = np.bincount(codes, minlength=count)
    if np.count_nonzero(sizes) < 2:
        return [Statistic(nan, UNKNOWN_ERROR, int(size)) for size in sizes]
    values = values - (values[0] if values.min() == values.max() else values.mean())
    with np.errstate(divide="ignore", invalid="ignore"):
        sums = np.bincount(codes, values, count)
        inside, outside = sums / sizes, (values.sum() - sums) / (n - sizes)
        between = {
            name: _between(values, codes, inside, outside, clusters)
            for name, clusters in design.clusterings.items()
        }
        variance, df, users, others = between["users"]
        # A small group that happens to hold no hit looks very precise, so it borrows everyone's spread.
        pooled = _pooled_variance(values, sizes, users, others, design)
        carrying = carrying_rows(values) / n * np.minimum(users, others)
        guarded = variance + np.array([caution(k) for k in carrying]) * np.maximum(0, pooled - variance)
    parts = {name: np.nan_to_num(np.array(part[:2])) for name, part in between.items()}
    parts["users"] = np.array([guarded, df])
    errors = (
        Error.of({name: Component(*part[:, group].tolist()) for name, part in parts.items()})
        for group in range(count)
    )
    return list(map(Statistic, (inside - outside).tolist(), errors, sizes.tolist()))


def _between(
    values: Floats, codes: Codes, inside: Floats, outside: Floats, clusters: Codes | None
) -> tuple[Floats, Floats, Floats, Floats]:
    """Every gap's variance between clusters, its degrees of freedom, and the clusters on each side.

    This is `sampling_error` for all groups in one pass: the sum over clusters that hold none of a
    group follows from totals, and only the cells that do hold some need a term of their own.
    """
    count, n = len(inside), len(values)
    ones = np.ones(n)
    total, rows = totals(values, clusters), totals(ones, clusters)
    if clusters is None:
        group, cell_total, cell_rows, their_total, their_rows = codes, values, ones, values, ones
    else:
        cells = crossed(clusters, codes)
        cell_total, cell_rows = totals(values, cells), totals(ones, cells)
        member = np.empty(len(cell_rows), np.intp)
        member[cells] = np.arange(n)
        group, their_total, their_rows = codes[member], total[clusters[member]], rows[clusters[member]]

    def by_group(terms: Floats) -> Floats:
        return np.asarray(np.bincount(group, terms, count), dtype=np.float64)

    sizes, present = by_group(cell_rows), by_group(np.ones(len(group)))
    others = len(total) - by_group((cell_rows == their_rows).astype(np.float64))
    own = (cell_total - inside[group] * cell_rows) / sizes[group]
    whole = their_total - outside[group] * their_rows
    rest = whole - (cell_total - outside[group] * cell_rows)
    everywhere = (
        np.square(total).sum() - 2 * outside * (total * rows).sum() + outside**2 * np.square(rows).sum()
    )
    of_rest = np.maximum(0, everywhere + by_group(rest**2 - whole**2)) / (n - sizes) ** 2
    of_rest *= others / (others - 1)
    of_group = by_group(own**2) * present / (present - 1)
    fewer = np.minimum(present, others)
    covariance = by_group(own * rest) / (n - sizes) * fewer / (fewer - 1)
    welch = (of_group + of_rest) ** 2 / (of_group**2 / (present - 1) + of_rest**2 / (others - 1))
    df = np.minimum(np.where(np.isfinite(welch), welch, fewer - 1), len(total) - 1)
    if clusters is not None:
        df = np.where(present + others > len(total), np.minimum(df, np.maximum(fewer - 1, 0)), df)
    return np.maximum(0, of_group + of_rest - 2 * covariance), df, present, others


def _pooled_variance(values: Floats, sizes: Codes, users: Floats, others: Floats, design: Design) -> Floats:
    """Each gap's variance if all groups were alike."""
    n = len(values)
    people = design.count_users(n)
    by_row = values.var(ddof=1) * (1 / sizes + 1 / (n - sizes))
    by_user = sampling_error(values / n, design).variance * people * (1 / users + 1 / others)
    return np.where(users + others > people, by_row, by_user)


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
    reach = bounds if np.isfinite(bounds[1]) else (bounds[0], float(np.nanmax(values)))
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
        return replace(UNDEFINED, n=n)
    own, ceiling = means[codes], mean(values, design, bounds).high
    if not own.all():
        return Estimate(0.0, 0.0, ceiling, n)
    logs = np.log(own)
    log = linearised(float(logs.mean()), (values / own - 1 + logs - logs.mean()) / n, design)
    value, low, high = np.exp([log.value, log.low, log.high])
    # Noise in the groups' means biases their geometric mean down, but it never exceeds the overall mean.
    cells = None if design.users is None else crossed(design.users, codes)
    bias = np.square(totals((values / own - 1) / np.sqrt(sizes[codes]), cells)).sum() / n
    high *= np.exp(bias)
    high += caution(carrying_rows(values - values.mean()) / np.count_nonzero(sizes)) * max(0, ceiling - high)
    return Estimate(float(value), float(low), min(float(high), bounds[1]), n)
