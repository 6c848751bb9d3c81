"""The variances of every group's mean and of the rest's, in one pass over the rows."""

from typing import NamedTuple

import numpy as np

from recreport.stats.design import Design, crossed, totals
from recreport.stats.error import sampling_error
from recreport.stats.guards import carrying_rows, caution
from recreport.stats.leverage import Leverage
from recreport.support.arrays import Codes, Floats, group_rows

_SLIGHT_LEVERAGE = 0.01
"""Where no cluster holds this share of the rest's weight, CR2 changes their variance by under 2%."""


class GroupVariances(NamedTuple):
    """For every group: the errors of its mean and of the rest's, between the clusters of one clustering."""

    inside: Floats
    """The variance of the group's mean."""
    outside: Floats
    covariance: Floats
    df: Floats
    """That of the gap."""
    clusters_inside: Floats
    clusters_outside: Floats
    largest: Floats
    """The greatest share of either side's weight that one cluster has."""


def with_borrowed_spread(
    between: GroupVariances, values: Floats, sizes: Codes, design: Design
) -> GroupVariances:
    """Return the variances, raised towards what they would be if all groups were alike.

    A small group that happens to hold no hit looks very precise, so it borrows everyone's spread.
    """
    n, people = len(values), design.count_users(len(values))
    users, others = between.clusters_inside, between.clusters_outside
    by_row = values.var(ddof=1) * (1 / sizes + 1 / (n - sizes))
    by_user = sampling_error(values / n, design).variance * people * (1 / users + 1 / others)
    if_alike = np.where(users + others > people, by_row, by_user)
    shortfall = np.maximum(0, if_alike - (between.inside + between.outside - 2 * between.covariance))
    carrying = carrying_rows(values) / n * np.minimum(users, others)
    borrowed = np.array([caution(rows) for rows in carrying]) * shortfall
    to_group = others / (users + others)
    return between._replace(
        inside=between.inside + borrowed * to_group, outside=between.outside + borrowed * (1 - to_group)
    )


def group_variances(
    values: Floats,
    codes: Codes,
    inside: Floats,
    outside: Floats,
    clusters: Codes | None,
    weight: Floats | None,
) -> GroupVariances:
    """Return what `sampling_error` would for each group and its rest, given the means `inside` and `outside`.

    A cell is a cluster's rows in one group. The sum over the clusters that hold none of a group follows
    from totals, and only the cells need a term of their own.
    """
    if clusters is None and weight is None:
        return _of_independent_rows(values, codes, inside, outside)
    count, n = len(inside), len(values)
    ones = np.ones(n)
    weight = ones if weight is None else weight
    total, rows, weights = (totals(column, clusters) for column in (values, ones, weight))
    cells = None if clusters is None else crossed(clusters, codes)
    cell_total, cell_rows, cell_weight = (totals(column, cells) for column in (values, ones, weight))
    cluster: Codes
    if clusters is None:
        group, cluster, their_total, their_rows = codes, np.arange(n), values, ones
    else:
        member = np.empty(len(cell_rows), np.intp)
        member[cells] = np.arange(n)
        group, cluster = codes[member], clusters[member]
        their_total, their_rows = total[cluster], rows[cluster]

    def by_group(terms: Floats) -> Floats:
        return np.asarray(np.bincount(group, terms, count), dtype=np.float64)

    sizes, present = by_group(cell_rows), by_group(np.ones(len(group)))
    others = len(total) - by_group((cell_rows == their_rows).astype(np.float64))
    own = (cell_total - inside[group] * cell_rows) / sizes[group]
    whole = their_total - outside[group] * their_rows
    rest = whole - (cell_total - outside[group] * cell_rows)
    everywhere = total @ total - 2 * outside * (total @ rows) + outside**2 * (rows @ rows)
    of_rest = np.maximum(0, everywhere + by_group(rest**2 - whole**2)) / (n - sizes) ** 2
    of_rest *= others / (others - 1)
    of_group = by_group(own**2) * present / (present - 1)
    fewer = np.minimum(present, others)
    covariance = by_group(own * rest) / (n - sizes) * fewer / (fewer - 1)
    group_df, rest_df, largest = present - 1, others - 1, np.zeros(count)

    is_unequal = np.ptp(cell_weight) > 0 or np.ptp(weights) > 0
    for at, chosen in enumerate(group_rows(group, count) if is_unequal else ()):
        if fewer[at] < 2:
            continue
        leverage = Leverage.of(cell_weight[chosen])
        plain = of_group[at] * of_rest[at]
        of_group[at] = np.sum(leverage.correction * own[chosen] ** 2)
        group_df[at], largest[at] = leverage.df, leverage.largest
        if weights.max() > _SLIGHT_LEVERAGE * (weights.sum() - cell_weight[chosen].sum()):
            residuals, left = total - outside[at] * rows, weights.copy()
            residuals[cluster[chosen]] = rest[chosen]
            left[cluster[chosen]] -= cell_weight[chosen]
            kept = left > 1e-9 * weights
            leverage = Leverage.of(left[kept])
            of_rest[at] = np.sum(leverage.correction * (residuals[kept] / (n - sizes[at])) ** 2)
            rest_df[at], largest[at] = leverage.df, max(largest[at], leverage.largest)
        # The two sides keep their correlation.
        covariance[at] *= (of_group[at] * of_rest[at] / plain) ** 0.5 if plain else 1

    least_df = np.maximum(np.minimum(group_df, rest_df), 0)
    df = np.minimum(_welch_df(of_group, group_df, of_rest, rest_df), len(total) - 1)
    df = np.where(present + others > len(total), np.minimum(df, least_df), df)
    of_group, of_rest, covariance = np.where(fewer > 1, [of_group, of_rest, covariance], 0)
    return GroupVariances(of_group, of_rest, covariance, df, present, others, largest)


def _of_independent_rows(values: Floats, codes: Codes, inside: Floats, outside: Floats) -> GroupVariances:
    count = len(inside)
    sizes = np.bincount(codes, minlength=count).astype(np.float64)
    others, squares = len(values) - sizes, np.bincount(codes, np.square(values), count)
    of_group = np.maximum(0, squares / sizes - inside**2) / (sizes - 1)
    of_rest = np.maximum(0, (squares.sum() - squares) / others - outside**2) / (others - 1)
    df, zeros = _welch_df(of_group, sizes - 1, of_rest, others - 1), np.zeros(count)
    return GroupVariances(of_group, of_rest, zeros, df, sizes, others, zeros)


def _welch_df(first: Floats, first_df: Floats, second: Floats, second_df: Floats) -> Floats:
    """The degrees of freedom of the sum of two variances. Where both are zero, the smaller one's."""
    welch = (first + second) ** 2 / (first**2 / first_df + second**2 / second_df)
    return np.where(np.isfinite(welch), welch, np.maximum(np.minimum(first_df, second_df), 0))
