"""Which groups each item belongs to: genres, say, or providers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.support.ragged import blocks_of, offsets_of, row_of

UNKNOWN = "unknown"
OTHER = "all others"
_BLOCK_ENTRIES = 2**20


@dataclass(frozen=True, eq=False)
class Membership:
    """Items with the same labels are of one kind. A link gives a kind its weight in one group."""

    labels: list[str]
    kind_of_item: Codes
    kind: Codes
    group: Codes
    weight: Floats
    hidden_labels: list[str] | None = None
    """The labels as written, where `labels` stand in for them. They are for joins, and never printed."""

    @classmethod
    def from_text(cls, column: pa.Array | pa.ChunkedArray) -> Self:
        """From labels joined by `|`. An item counts 1/m in each of m groups; with none it is `UNKNOWN`."""
        import pyarrow.compute as pc

        from recreport.support.spelling import one_spelling

        column = pc.fill_null(column.cast(pa.string()), "")
        kinds = pc.unique(column)
        split = pc.split_pattern(kinds, "|")
        text = pc.utf8_trim_whitespace(pc.list_flatten(split))
        kind = row_of(offsets_of(np.asarray(pc.list_value_length(split))))
        named = np.asarray(pc.not_equal(text, ""))
        keep = named | (np.bincount(kind, named) == 0)[kind]
        kind_of_item = np.asarray(pc.index_in(column, kinds)).astype(np.min_scalar_type(len(kinds)))
        text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(["", UNKNOWN])), UNKNOWN, text)
        text = one_spelling(text, np.bincount(kind_of_item)[kind]).filter(keep)
        labels = pc.unique(text).sort()
        links = np.sort(kind[keep] * len(labels) + np.asarray(pc.index_in(text, labels)))
        kind, group = np.divmod(links[np.diff(links, prepend=-1) > 0], len(labels))
        return cls(labels.to_pylist(), kind_of_item, kind, group, 1 / np.bincount(kind)[kind])

    def total(self, per_item: Floats) -> Floats:
        """Each group's part of the items' amounts."""
        by_kind = np.bincount(self.kind_of_item, per_item)
        return np.bincount(self.group, by_kind[self.kind] * self.weight, len(self.labels))

    @cached_property
    def sizes(self) -> Floats:
        return self.total(np.ones(len(self.kind_of_item)))

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        """For each group, whether it is a real one."""
        return np.array([label != UNKNOWN for label in self.labels])

    def in_full(self) -> Self:
        """With each item counting 1 in every one of its groups."""
        return replace(self, weight=np.ones(len(self.weight)))

    def largest(self, count: int) -> Codes:
        """The largest groups, in order of label."""
        return np.sort(np.argsort(-self.sizes, kind="stable")[:count])

    def pooled(self, most: int) -> Self:
        """With the smallest groups merged, so that at most `most` remain."""
        if len(self.labels) <= most:
            return self
        kept = self.largest(most - 1)
        code = np.full(len(self.labels), most - 1)
        code[kept] = np.arange(most - 1)
        labels = [*(self.labels[group] for group in kept), OTHER]
        return replace(self, labels=labels, hidden_labels=None, group=code[self.group])

    @cached_property
    def _tables(self) -> tuple[Codes, Floats]:
        """Each item's kind and each kind's weights, with one more of each for items past the catalogue."""
        outside = int(self.kind[-1]) + 1
        weights = np.zeros((outside + 1, len(self.labels)))
        np.add.at(weights, (self.kind, self.group), self.weight)
        return np.append(self.kind_of_item, self.kind_of_item.dtype.type(outside)), weights

    def by_row(self, offsets: Codes, item: Codes, amount: Floats | None = None) -> Floats:
        """For rows of items, each row's amount in each of a few groups. Other items count nowhere."""
        from scipy.sparse import csr_array

        kind_of_item, weights = self._tables
        table = np.zeros((len(offsets) - 1, len(self.labels)))
        for first, last in blocks_of(offsets, _BLOCK_ENTRIES):
            block = slice(offsets[first], offsets[last])
            kind = kind_of_item.take(item[block], mode="clip").astype(np.int32)
            starts = (offsets[first : last + 1] - offsets[first]).astype(np.int32)
            amounts = np.ones(len(kind)) if amount is None else amount[block]
            table[first:last] = csr_array((amounts, kind, starts), (last - first, len(weights))) @ weights
        return table
