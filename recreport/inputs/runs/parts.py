"""A share of a run that fits in memory and holds whole lists."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Corpus, Lists, Truth
from recreport.inputs.columns import Column, Columns
from recreport.inputs.ids import Ids, sorted_ids
from recreport.inputs.runs import ordering
from recreport.inputs.runs.batches import Grouped, Rules, batches, choose_order
from recreport.inputs.runs.matching import (
    blank_items,
    check_common_items,
    match_items,
    match_requests,
    no_common_users,
    refuse_lost_items,
    refuse_respelled_items,
)
from recreport.inputs.runs.stretches import MATCHED, NUMBERS, Block, Stretch, by_role
from recreport.inputs.runs.ties import item_lots
from recreport.support import limits
from recreport.support.ragged import offsets_of, spans
from recreport.support.threads import in_threads, side_by_side


@dataclass(frozen=True)
class Part:
    """It can be pickled, so that another process reads and reduces it."""

    label: str
    stretches: Sequence[Stretch]
    roles: Sequence[str]
    rules: Rules
    first: bool = True
    """Checks and counts that concern the whole run are made in its first part."""
    owned: Codes | None = None
    """The requests that this part answers for, where a run has several parts."""
    audit: Counter[str] = field(default_factory=Counter)

    def lists(self, corpus: Corpus, truth: Truth) -> Iterator[Lists]:
        rows, audit = self._grouped(corpus, truth)
        rows, rule = choose_order(rows, self.rules)
        if self.first:
            audit["ordered_by_" + ("rank" if "rank" in self.roles else rule)] = 1
        for batch in batches(rows, rule, self.rules, truth):
            refuse_lost_items(batch, rows.blanks, self.label)
            yield replace(batch, audit=batch.audit + audit)
            audit = Counter()

    def _grouped(self, corpus: Corpus, truth: Truth) -> tuple[Grouped, Counter[str]]:
        block = Block.joined(list(in_threads(lambda part: part.block(self.roles), self.stretches)))
        own = np.arange(len(truth) + 1, dtype=np.int32)
        if self.owned is not None:
            own.fill(len(truth))
            own[self.owned] = self.owned
        if MATCHED in block.keys.column_names:
            block = block.trimmed(own[np.asarray(block.keys[MATCHED])] < len(truth))
        keys, values, lengths = (
            by_role(self.label, block.keys),
            by_role(self.label, block.values),
            block.lengths,
        )

        def read_items() -> tuple:
            ids = values.ids("item")
            code = match_items(ids, corpus)
            return ids.distinct, code, ids.recoded(code)

        def read_rest() -> tuple:
            numbers = {role: Column.of(values.column(role)) for role in NUMBERS if role in values}
            if MATCHED in keys:
                return np.asarray(keys.column(MATCHED)), Counter(), numbers
            return *match_requests(keys, corpus, truth), numbers

        (names, code, item), (request, audit, columns) = side_by_side(read_items, read_rest)
        if self.owned is not None:
            request, audit = own[request], self.audit.copy()
        if request.min() == len(truth):
            raise no_common_users(keys, corpus, truth)
        if self.first:
            check_common_items(names, code, corpus, self.label)
            refuse_respelled_items(names, code, corpus, self.label)
        # Requests that the truth does not tell apart are several lists for their user.
        dividers = ["sample", "request"] if truth.request_ids is None and "user" in self.roles else ["sample"]
        key, request_of = _list_keys(request, [keys.ids(role) for role in dividers if role in keys])
        columns["item"] = item
        del block, item
        keys = values = replace(keys, data=None)  # Frees the stored rows before more memory is needed.

        if request.max() == len(truth):
            kept = request < len(truth)
            kept_rows = kept if lengths is None else np.repeat(kept, lengths)
            key, lengths = key[kept], None if lengths is None else lengths[kept]
            columns = {role: column[:][kept_rows] for role, column in columns.items()}
        key, offsets, columns = ordering.group(key, lengths, columns)
        limits.refuse_over(
            int(np.diff(offsets).max()), limits.LIST_LENGTH, f"items in a list of {self.label}"
        )
        if request_of is not None:
            key, offsets, columns = _by_request(key, offsets, columns, request_of)
            audit += Counter(extra_lists=int(np.count_nonzero(key[1:] == key[:-1])))

        @cache
        def id_rank(as_numbers: bool) -> Codes:
            # Numbers that are written as text are in order once the shorter ones come first.
            keys = ({"length": pc.binary_length(names)} if as_numbers else {}) | {"id": names}
            order = pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])
            rank = np.zeros(int(code.max()) + 1, np.int32)
            rank[code[order.to_numpy()]] = np.arange(len(code))
            return rank

        @cache
        def lots() -> np.ndarray:
            by_code = np.zeros(int(code.max()) + 1, np.uint64)
            by_code[code] = item_lots(names, self.rules.ties.seed)
            return by_code

        return Grouped(
            self.label, key, offsets, columns, id_rank, lots, blank_items(names, code, corpus)
        ), audit


def _list_keys(request: Codes, dividers: Sequence[Ids]) -> tuple[Codes, Codes | None]:
    """A key for each row's list, ascending with its request; and each key's request, if they differ."""
    key, request_of = request, None
    for ids in dividers:
        if len(ids.distinct) > 1:
            pairs = pc.dictionary_encode(
                pa.array(key.astype(np.int64) << 32 | ids.among(sorted_ids([ids.distinct])))
            )
            distinct, rank = np.unique(pairs.dictionary.to_numpy(), return_inverse=True)
            key = rank.astype(np.int32)[pairs.indices.to_numpy()]
            request_of = distinct >> 32 if request_of is None else request_of[distinct >> 32]
    return key, request_of


def _by_request(
    key: Codes, offsets: Codes, columns: Columns, request_of: Codes
) -> tuple[Codes, Codes, Columns]:
    """Put each request's lists side by side, and give the request of each list."""
    if (key[1:] < key[:-1]).any():
        order = np.argsort(key)
        lengths, starts = np.diff(offsets)[order], offsets[order]
        key, offsets = key[order], offsets_of(lengths)
        rows = spans(starts, lengths)
        columns = {role: column[:][rows] for role, column in columns.items()}
    return request_of[key], offsets, columns
