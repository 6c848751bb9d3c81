"""Which groups to pool, so that no published mean, nor any subtraction of them, describes a few people."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from recreport.data import Codes

Flags = NDArray[np.bool_]
Headcount = Callable[[Flags], int]
"""How many people some cells hold between them."""

MOST_GROUPS = 200
LARGEST_GROUPS = 20
"""How many groups are kept, of an attribute with more than `MOST_GROUPS` values."""


def pool_levels(sizes: Codes, headcount: Headcount, least: int) -> Flags:
    """The small levels, joined by the next smallest until they hold `least` people between them."""
    pooled = sizes < least
    ascending = np.argsort(sizes, kind="stable")
    if len(sizes) > MOST_GROUPS:
        pooled[ascending[:-LARGEST_GROUPS]] = True
    while pooled.any() and headcount(pooled) < least and not pooled.all():
        pooled[ascending[np.count_nonzero(pooled)]] = True
    return pooled


def pool_cells(sizes: Codes, margins: list[Codes], headcount: Headcount, least: int) -> Flags:
    """The cells of an intersection to pool. `margins` give each cell's level in each coarser grouping.

    A margin's total, less its published cells, is the total of its pooled cells. So cells are added,
    smallest first, until no combination of such totals isolates fewer than `least` people.
    """
    pooled = sizes < least
    ascending = np.argsort(sizes, kind="stable")
    pooled[ascending[:-MOST_GROUPS]] = True
    while pooled.any() and not pooled.all():
        exposed = _exposed(sizes, margins, pooled, headcount, least)
        if exposed is None:
            break
        # Prefer a cell that shares a margin with the exposed ones, and one that joins pooled margins.
        beside = np.any([np.isin(margin, margin[exposed]) for margin in margins], axis=0)
        joins = np.all([np.isin(margin, margin[pooled]) for margin in margins], axis=0)
        pooled[np.lexsort((sizes, ~joins, ~beside, pooled))[0]] = True
    return pooled


def _exposed(
    sizes: Codes, margins: list[Codes], pooled: Flags, headcount: Headcount, least: int
) -> Flags | None:
    """Pooled cells with under `least` people between them, which the margins can isolate."""
    cells = np.flatnonzero(pooled)
    cells = cells[np.argsort(-sizes[cells], kind="stable")]
    for isolated in _isolable(np.maximum(1, sizes[cells]), [margin[cells] for margin in margins], least):
        if sizes[cells[isolated]].max() < least:
            exposed = np.zeros(len(sizes), bool)
            exposed[cells[isolated]] = True
            if headcount(exposed) < least:
                return exposed
    return None


def _isolable(sizes: Codes, margins: list[Codes], least: int) -> Iterator[Flags]:
    """Sets of cells that are all that some combination of margins involves, the quickest to find first."""
    for margin in margins:
        yield from (margin == level for level in np.unique(margin))
    for first, second in combinations(margins, 2):
        yield from cuts(sizes, first, second + first.max() + 1, least)
    # Cuts settle any two margins. Where three or more combine, this finds every lone cell at least.
    if len(margins) > 2:
        yield from _eliminated(np.concatenate([np.unique(m)[:, None] == m for m in margins]) * 1.0)


def cuts(sizes: Codes, first: Codes, second: Codes, least: int) -> Iterator[Flags]:
    """Cuts of under `least` people, in the graph whose nodes are levels and whose edges are cells.

    Adding the totals of one margin's levels on a side of a cut, and subtracting the other's, cancels
    every cell but those that cross it.
    """

    def graph(edges: Flags | slice) -> sparse.csr_array:
        ends = first[edges].astype(np.int32), second[edges].astype(np.int32)
        one_way = sparse.csr_array((sizes[edges].astype(np.int32), ends), shape=(nodes, nodes))
        return one_way + one_way.T

    nodes = int(second.max()) + 1
    # No such cut passes through a large cell, so its two levels count as one node.
    nodes, merged = csgraph.connected_components(graph(sizes >= least))
    first, second = merged[first], merged[second]
    capacity = graph(first != second)
    component = csgraph.connected_components(capacity)[1]
    sources = np.unique(component, return_index=True)[1][component]
    for sink, source in enumerate(sources):
        if sink != source and (flow := csgraph.maximum_flow(capacity, source, sink)).flow_value < least:
            side = csgraph.breadth_first_order(capacity - flow.flow > 0, source, return_predecessors=False)
            yield np.isin(first, side) != np.isin(second, side)


def _eliminated(totals: NDArray[np.float64]) -> Flags:
    """The cells left in each total after Gauss–Jordan elimination, which cancels the first columns first."""
    kept = []
    for row in range(len(totals)):
        if len(used := np.flatnonzero(np.abs(totals[row]) > 1e-9)):
            totals[row] /= totals[row, used[0]]
            others = np.setdiff1d(np.flatnonzero(totals[:, used[0]]), row)
            totals[others] -= np.outer(totals[others, used[0]], totals[row])
            kept.append(row)
    return np.abs(totals[kept]) > 1e-9
