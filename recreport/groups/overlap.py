"""Two groupings that nearly coincide describe, by their difference, the few people on whom they disagree."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from recreport.data import Codes
from recreport.groups.grouping import OTHER, Grouping, is_pool, renumber
from recreport.groups.pooling import Flags, cuts

Parts = Sequence[Flags | Codes]


def kept_apart(
    groupings: Iterable[Grouping], least: int, people: Codes | None = None, parts: Parts = ()
) -> list[Grouping]:
    """Each grouping, pooled further until no subtraction with an earlier one isolates under `least` people.

    `people` gives each row's person, where some have several rows. `parts` are as in `group_by`.
    """
    kept: list[Grouping] = []
    for grouping in groupings:
        for earlier in kept:
            while pair := next(_leaks(earlier.codes, grouping.codes, least, people, parts), None):
                grouping = _pooling(grouping, pair)
        kept.append(grouping)
    return kept


def isolates(first: Codes, second: Codes, least: int, people: Codes | None = None, parts: Parts = ()) -> bool:
    """Whether the totals of these two groupings can be combined into that of under `least` people."""
    return any(_leaks(first, second, least, people, parts))


def _leaks(
    first: Codes, second: Codes, least: int, people: Codes | None, parts: Parts
) -> Iterator[tuple[int, int]]:
    """Pairs of the second's groups that a few people connect, and whose merging would hide them."""
    width = int(second.max(initial=0)) + 1
    count = (int(first.max(initial=0)) + 1) * width
    every_cell = first.astype(np.int64) * width + second
    within: Sequence[Flags | Codes | slice] = parts or (slice(None),)
    for part in within:
        cells = every_cell[part]
        if people is not None:
            visits = np.sort(people[part].astype(np.int64) * count + cells)
            cells = visits[np.diff(visits, prepend=-1) > 0] % count
        sizes = np.bincount(cells)
        ours, theirs = np.divmod(np.flatnonzero(sizes), width)
        sizes = sizes[sizes > 0]
        if not (sizes < least).any():
            continue
        for crossing in cuts(sizes, ours, theirs + ours.max() + 1, least):
            for cell in np.flatnonzero(crossing):
                # The smallest cell that would hide it, or else the largest.
                if len(beside := np.flatnonzero((ours == ours[cell]) & ~crossing)):
                    order = np.lexsort((np.abs(sizes[beside] - least), sizes[beside] < least))
                    yield int(theirs[cell]), int(theirs[beside[order[0]]])


def _pooling(grouping: Grouping, pair: tuple[int, int]) -> Grouping:
    prefix = f"{grouping.name}="
    pooled = np.array(
        [one.startswith(prefix) and is_pool(one.removeprefix(prefix)) for one in grouping.labels]
    )
    pooled[list(pair)] = True
    labels = [grouping.labels[at] for at in np.flatnonzero(~pooled)]
    return Grouping(grouping.name, [*labels, prefix + OTHER], renumber(pooled)[grouping.codes])
