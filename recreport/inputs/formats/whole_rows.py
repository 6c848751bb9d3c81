"""Layouts in which a row holds all of one user's items. Each reader takes a sheet of `CELLS`."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.formats.sheet import CELLS, Place, Sheet, as_lists, converted, lengths_of
from recreport.inputs.ids import as_text
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import Schema
from recreport.support.ragged import offsets_of, position_of

LIST = pa.list_(pa.null())
"""Stands in `Sheet.types` for a list of any values."""


def read_lists(sheet: Sheet, schema: Schema) -> Sheet:
    """A user and then their items, as in LightGCN's data sets."""

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        cells = data[CELLS].combine_chunks()
        items = pc.list_slice(cells, 1)
        # After a tab, the items may stand in one field.
        if pc.any(pc.match_substring_regex(items.flatten(), r"^\[|,$|\d[\s,;|]+\w*\d")).as_py():
            joined = pc.utf8_trim(pc.binary_join(items.cast(pa.list_(pa.string())), ","), "[] ")
            items = pc.split_pattern_regex(pc.if_else(pc.equal(joined, ""), None, joined), r"[\s,;|]+")
        users = pc.list_element(cells, 0)
        if pc.all(pc.ends_with(users, ":")).as_py():
            users = pc.utf8_rtrim(users, ":")
        return pa.table({"user": users, "items": items})

    return converted(sheet, ["user", "items"], convert, {"items": LIST}, layout="lists")


def read_top_k(sheet: Sheet, schema: Schema) -> Sheet:
    """An array of each user's best items, where a row's number is its user."""

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        return pa.table({"user": first + np.arange(len(data)), "items": data[CELLS]})

    return converted(sheet, ["user", "items"], convert, {"items": LIST}, layout="top-k")


def read_matrix(sheet: Sheet, schema: Schema, items: Sequence[str] = ()) -> Sheet:
    """A row for each user and a column for each item, both counted from 0.

    With `items`, which are the headings, a row starts with its user. A blank is no entry, and except
    among a run's scores nor is 0.
    """
    role = "score" if schema.ranked else "grade"

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        cells = data[CELLS].combine_chunks()
        users = pc.list_element(cells, 0) if items else first + np.arange(len(data))
        cells = pc.list_slice(cells, 1) if items else cells
        lengths = lengths_of(cells)
        row = np.repeat(np.arange(len(data)), lengths)
        try:
            values = as_numbers(pa.chunked_array([as_text(cells.flatten())]))
        except BadNumber as fault:
            raise UserError(f"{place(int(row[fault.row]))}: {fault.problem}.") from None
        kept = ~np.isnan(values) & (schema.ranked | (values != 0))
        column = position_of(offsets_of(lengths))[kept]
        counts = np.bincount(row[kept], minlength=len(data))
        ids = pa.array(items).take(column) if items else pa.array(column)
        return pa.table({"user": users, "items": as_lists(counts, ids), role: as_lists(counts, values[kept])})

    return converted(sheet, ["user", "items", role], convert, {"items": LIST, role: LIST}, layout="matrix")


READERS: dict[str, Callable[[Sheet, Schema], Sheet]] = {
    "lists": read_lists,
    "top-k": read_top_k,
    "matrix": read_matrix,
}


def as_cells(sheet: Sheet) -> Sheet:
    """A sheet with each row's values as one list."""
    return converted(sheet, [CELLS], lambda data, *_: pa.table({CELLS: row_lists(data)}), {CELLS: LIST})


def row_lists(data: pa.Table) -> pa.Array:
    """Each row as a list of text that ends at its last filled cell. A gap before that stays, as a null."""
    cells = pa.concat_arrays([as_text(column.combine_chunks()) for column in data.columns])
    filled = np.asarray(cells.is_valid()).reshape(data.num_columns, -1).T
    used = np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1]
    row, column = np.nonzero(used)
    return as_lists(used.sum(axis=1), cells.take(column * len(data) + row))
