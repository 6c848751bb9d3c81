"""Stretches of a run's rows, checked and stored in few bytes, since fresh memory is slow to get."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.inputs.filters import FILLED
from recreport.inputs.formats.sheet import Piece, PieceInMemory, RowPlace
from recreport.inputs.ids import as_integers, encode, is_text
from recreport.inputs.table import Table, join, narrowed

NUMBERS = ("rank", "score", "score-sd")
KEYS = ("user", "request", "sample")
"""The roles that say which list a row belongs to."""
MATCHED = "matched"
"""A column of keys that holds each one's request in the truth."""


@dataclass(frozen=True)
class Stretch:
    piece: Piece
    roles: dict[str, str]
    checked: bool = False
    surveyed: "Block | None" = None
    """Its keys, if they have been read and matched already."""

    @staticmethod
    def holding(data: pa.Table) -> "Stretch":
        """Rows that `read` has already given."""
        return Stretch(
            PieceInMemory(data, RowPlace("the run")), {role: role for role in data.column_names}, checked=True
        )

    def block(self, roles: Sequence[str]) -> "Block":
        if self.surveyed is None:
            return Block.of(self.read(roles))
        return replace(self.surveyed, values=self.read([role for role in roles if role not in KEYS]))

    def read(self, roles: Sequence[str]) -> pa.Table:
        """Columns named by role."""
        columns = {role: self.roles[role] for role in roles}
        data = self.piece.read(list(dict.fromkeys(columns.values())))
        if self.checked:
            return data
        table = Table("the run", data, columns, self.piece.place)
        return pa.table({role: (_numbers if role in NUMBERS else _ids)(table, role) for role in roles})


def _numbers(table: Table, role: str) -> pa.Array:
    if role != "rank":
        return pa.array(table.stored_numbers(role, infinite=role == "score"))
    if (whole := as_integers(table.column(role))) is not None:
        return narrowed(whole, pa.int16())
    ranks = table.stored_numbers(role, blanks=True)
    if (is_blank := np.isnan(ranks)).any():
        table.fail(
            int(is_blank.argmax()),
            role,
            "the value is blank or NaN. If such items were not in the list, as after an outer join, set "
            f"`where: {{{table.roles[role]}: {FILLED}}}`",
        )
    return pa.array(ranks)


def _ids(table: Table, role: str) -> pa.ChunkedArray:
    column = table.column(role)
    if (whole := as_integers(column)) is not None:
        return narrowed(whole, pa.int32())
    suspect = column.null_count or not (is_text(column.type) or pa.types.is_dictionary(column.type))
    if suspect:
        table.ids(role)
    column = pa.chunked_array(
        [encode(chunk) for chunk in column.chunks if len(chunk)] or [encode(pa.nulls(0))]
    )
    if not suspect and any(_has_blank(chunk.dictionary) for chunk in column.chunks):
        table.ids(role)
    return column


def _has_blank(values: pa.Array) -> bool:
    if not is_text(values.type) or values.null_count:
        return True
    values = values.cast(pa.string())
    return bool(pc.any(pc.utf8_is_space(values)).as_py() or pc.min(pc.binary_length(values)).as_py() == 0)


def share_out(data: pa.Table, shares: Sequence[Codes | slice]) -> list[pa.Table]:
    """A table for each set of rows, with only its own ids left in each dictionary."""
    data = data.combine_chunks()
    tables = [data[rows] if isinstance(rows, slice) else data.take(rows) for rows in shares]
    return [pa.table([_trimmed(column) for column in table.columns], data.column_names) for table in tables]


def _trimmed(column: pa.ChunkedArray) -> pa.Array:
    whole = column.combine_chunks()
    if not pa.types.is_dictionary(whole.type):
        return whole
    used = pc.dictionary_encode(whole.indices)
    return pa.DictionaryArray.from_arrays(used.indices, whole.dictionary.take(used.dictionary))


@dataclass(frozen=True)
class Block:
    """Rows whose keys are stored once for each series of neighbours that share them."""

    keys: pa.Table
    lengths: Codes | None
    """How many rows each row of `keys` stands for; None when the rows are too mixed to gain by it."""
    values: pa.Table

    @staticmethod
    def of(data: pa.Table) -> "Block":
        names = [role for role in KEYS if role in data.column_names]
        keys, values = data.select(names), data.drop_columns(names)
        starts = np.zeros(len(data), bool)
        for column in keys.columns:
            at = 0
            for chunk in filter(len, column.chunks):
                codes = (chunk.indices if pa.types.is_dictionary(chunk.type) else chunk).to_numpy()
                starts[at] = True
                starts[at + 1 : at + len(codes)] |= codes[1:] != codes[:-1]
                at += len(codes)
        if 2 * np.count_nonzero(starts) > len(data):
            return Block(keys, None, values)
        heads = np.flatnonzero(starts)
        return Block(keys.take(heads), np.diff(heads, append=len(data)).astype(np.int32), values)

    @staticmethod
    def joined(blocks: Sequence["Block"]) -> "Block":
        lengths = None
        if any(block.lengths is not None for block in blocks):
            lengths = np.concatenate([block.row_counts for block in blocks])
        return Block(
            join([block.keys for block in blocks]), lengths, join([block.values for block in blocks])
        )

    def trimmed(self, wanted: np.ndarray) -> "Block":
        """From the first wanted key to the last, with no copy."""
        first, stop = int(wanted.argmax()), len(wanted) - int(wanted[::-1].argmax())
        counts = self.row_counts
        rows = slice(int(counts[:first].sum()), int(counts[:stop].sum()))
        return Block(self.keys[first:stop], counts[first:stop], self.values[rows])

    @property
    def row_counts(self) -> Codes:
        return np.ones(len(self.keys), np.int32) if self.lengths is None else self.lengths


def by_role(label: str, data: pa.Table) -> Table:
    """Checked rows as a table."""
    return Table(label, data, {role: role for role in data.column_names}, lambda row: label)
