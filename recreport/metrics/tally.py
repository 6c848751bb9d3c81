"""What else the pass over a run can collect. A tally sees each chunk of lists once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recreport.data import REPEAT, Codes, Floats, Lists, Truth
from recreport.data.lists import take_lists
from recreport.metrics.run import Hits
from recreport.support.ragged import position_of


@dataclass(frozen=True)
class Chunk:
    """Some lists, small enough for the processor's cache. A request's lists are all here, side by side."""

    lists: Lists
    hits: Hits
    truth: Truth
    catalogue_size: int
    patience: float

    @cached_property
    def length(self) -> Codes:
        return np.diff(self.lists.offsets)

    @cached_property
    def position(self) -> Codes:
        return position_of(self.lists.offsets)

    @cached_property
    def first_lists(self) -> Codes:
        """The index of each request's first list."""
        return np.flatnonzero(np.diff(self.lists.request, prepend=-1))

    @cached_property
    def draws(self) -> Codes:
        """How many lists each of the chunk's requests has."""
        return np.diff(self.first_lists, append=len(self.lists))

    @property
    def is_stochastic(self) -> bool:
        return len(self.first_lists) < len(self.lists)

    @cached_property
    def column(self) -> Codes:
        """Each entry's item, with one code, `catalogue_size`, for repeats and for all other items."""
        item = self.lists.item.astype(np.intp)
        return np.minimum(item.view(np.uintp), self.catalogue_size).view(np.intp)

    @property
    def request_offsets(self) -> Codes:
        """Where each request's entries start."""
        return np.append(self.lists.offsets[self.first_lists], len(self.lists.item))

    @property
    def hit_entries(self) -> Codes:
        return self.lists.offsets[self.hits.list] + self.hits.rank - 1

    def head(self, depth: int) -> "Chunk":
        """The same lists, cut at `depth`."""
        if self.length.max(initial=0) <= depth:
            return self
        lists = take_lists(self.lists, np.arange(len(self.lists)), depth)
        return replace(self, lists=lists, hits=self.hits.take(self.hits.rank <= depth))

    @property
    def seen(self) -> "Chunk":
        """The lists down to the rank where the chance of being seen is lost in rounding."""
        return self._shortened or self

    @cached_property
    def _shortened(self) -> "Chunk | None":
        # A chunk that held itself would keep its arrays until the cycle collector came.
        head = self.head(1 + int(np.log(np.finfo(float).eps) / np.log(self.patience)))
        return None if head is self else head

    @cached_property
    def attention(self) -> Floats:
        """The chance that each entry is seen, under the geometric browsing model. A repeat earns none."""
        values = np.power(self.patience, np.arange(self.length.max(initial=0)))[self.position]
        values[self.lists.item == REPEAT] = 0
        return values

    def expected(self, values: Floats) -> Floats:
        """Values of entries, each weighted by the chance that its request gets its list."""
        if not self.is_stochastic:
            return values
        return values / np.repeat(np.repeat(self.draws, self.draws), self.length)

    def mean_of_lists(self, values: Floats) -> Floats:
        """For each request, the mean over those of its lists whose value is defined."""
        if not self.is_stochastic:
            return values
        with np.errstate(invalid="ignore"):
            defined = np.add.reduceat(~np.isnan(values), self.first_lists, dtype=float)
            return np.add.reduceat(np.nan_to_num(values), self.first_lists) / defined

    def summable(self, values: Floats) -> Floats:
        """Values rounded so finely that it shows in no result, yet their sums over a run are exact.

        Exact sums do not depend on the order of a file's rows or on how a run is partitioned.
        """
        largest_sum = len(self.truth) / (1 - self.patience)
        scale = 2.0 ** (52 - int(largest_sum).bit_length())
        return np.rint(values * scale) / scale

    @cached_property
    def exposure(self) -> Floats:
        """What each entry adds to its item's expected exposure."""
        return self.summable(self.expected(self.attention))


class Tables(dict[str, Floats]):
    """Sums over a run's requests, by name."""

    def add_by_item(
        self, name: str, chunk: Chunk, values: Floats, label: Codes | None = None, rows: int = 1
    ) -> None:
        """Add entries' values to their item's column, in the row that `label` gives their request."""
        width = chunk.catalogue_size + 1
        if name not in self:
            self[name] = np.zeros((rows, width))
        cell = chunk.column
        if label is not None:
            cell = cell + np.repeat(label[chunk.lists.request] * width, chunk.length)
        np.add.at(self[name].ravel(), cell, values)


Tally = Callable[[Chunk, Tables], dict[str, Floats]]
"""Adds to the tables, and returns named values for each of the chunk's requests."""


def item_exposure(chunk: Chunk, tables: Tables) -> dict[str, Floats]:
    tables.add_by_item("exposure", chunk.seen, chunk.seen.exposure)
    return {}
