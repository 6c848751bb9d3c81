"""Tables of user, item and request attributes."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.errors import UserError
from recreport.inputs.aliases import without_user_ids
from recreport.inputs.asking import ask
from recreport.inputs.cells import POSTGRES_ARRAY, list_cells
from recreport.inputs.describing import describe, some_of
from recreport.inputs.filters import is_blank
from recreport.inputs.formats.list_cells import split_lists
from recreport.inputs.ids import UNKNOWN, as_text, composed, natural_order, positions, sample
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import TIME_WORDS, TIMESTAMP, Schema, fold
from recreport.inputs.schemas import GENRE_FLAGS, REQUESTS
from recreport.inputs.spare import varies_within
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.inputs.words import NULL_MARKS
from recreport.study import Source
from recreport.support.spelling import one_spelling

_THOUSANDS = r"^-?[1-9]\d{0,2}(([, ]\d{3})+([.,]\d+)?|(\.\d{3})+,\d+)$"
# In this case only, since Nan may be an author and NA a region.
_DUMPED_BLANKS = pa.array([*NULL_MARKS, "NULL", "null", "nan", "NaN"])
_LISTS = {"genres", "categories", "tags"}


@dataclass(frozen=True)
class Attributes:
    """Text columns with one row for each distinct id."""

    label: str
    ids: pa.Array
    columns: pa.Table
    reading: str
    """How the file was read, in a line."""

    def of(self, ids: pa.Array) -> pa.Table:
        """A row for each id, null where the table lacks it."""
        return self.columns if ids.equals(self.ids) else take_rows(self.columns, positions(ids, self.ids))

    def count_missing(self, ids: pa.Array, kind: str) -> Counter[str]:
        missing = int((positions(ids, self.ids) == UNKNOWN).sum())
        if missing == len(ids):
            raise UserError(
                f"{self.label} and the truth have no {kind} in common: "
                f"it has {sample(self.ids)}, and the truth has {sample(ids)}."
            )
        return Counter({f"{kind}s_without_attributes": missing})


def take_rows(table: pa.Table, rows: Codes) -> pa.Table:
    return table.take(pa.array(rows, mask=rows == UNKNOWN)) if table.num_columns else table


def read_attributes(source: Source, schema: Schema) -> Attributes:
    """An id on several rows gets all of their values, which only an item may have."""
    sheet, roles = open_with_roles(source, schema)
    table = read_columns(sheet, roles, sheet.names)
    key = schema.required[0].name
    ids = table.ids(key)
    codes = ids.recode()
    columns = _named(_without_arrays(table) if key == "item" else table)
    columns = pa.table({name: _tidy(columns[name], name, key != "item") for name in columns.column_names})
    if "user" in table:
        users = table.ids("user")
        columns = without_user_ids(columns, users.distinct.take(users.recode()))
    when = [name for name in columns.column_names if _names_a_time(name)]
    if key == "user" and len(ids.distinct) < len(table):
        # In a table with a row for each user and week, the week is nobody's attribute.
        when = [name for name in when if _differs_within(codes, columns[name])]
        columns = columns.drop_columns(when)
    how = describe(source, sheet, roles, f"attributes: {some_of(columns.column_names) or 'none'}", rest="")
    if schema is REQUESTS and "user" in table and len(ids.distinct) < len(table):
        return Attributes(table.label, request_keys(table.text("user"), table.text(key)), columns, how)
    if len(ids.distinct) == len(table):
        return Attributes(table.label, ids.distinct.take(codes), columns, how)
    merged = {}
    for name in columns.column_names:
        pairs = pa.table({"id": codes, "value": one_spelling(columns[name].combine_chunks())}).drop_null()
        pairs = pairs.sort_by([("id", "ascending"), ("value", "ascending")])
        owner, value = pairs["id"].to_numpy(), pairs["value"].combine_chunks()
        fresh = np.ones(len(owner), bool)
        fresh[1:] = (owner[1:] != owner[:-1]) | np.asarray(pc.not_equal(value[1:], value[:-1]))
        counts = np.bincount(owner[fresh], minlength=len(ids.distinct))
        if key != "item" and counts.max(initial=0) > 1:
            rows = np.flatnonzero(codes == counts.argmax())
            remedy = f"Keep one row for each {key}, as `where` can"
            problem = f"this {key} also stands earlier, with another '{name}'."
            if key == "user" and when and when[0] in table.others:
                times = pc.unique(table.text(when[0])).drop_null().to_pylist()
                times = sorted(times, key=natural_order)
                readings = {f"As of '{one}'": {"where": {when[0]: one}} for one in (times[0], times[-1])}
                raise ask(f"{table.place(int(rows[-1]))}: {problem}", readings, source)
            table.fail(int(rows[-1]), key, f"{problem} {remedy}")
        lists = pa.ListArray.from_arrays(
            np.r_[0, counts.cumsum()], value.filter(fresh), mask=pa.array(counts == 0)
        )
        merged[name] = pc.binary_join(lists, "|")
    return Attributes(table.label, ids.distinct, pa.table(merged), how)


def _names_a_time(name: str) -> bool:
    return TIMESTAMP.has_name(name) or not set(TIME_WORDS).isdisjoint(re.split(r"[\W_]+", name.casefold()))


def _differs_within(owner: Codes, cells: pa.ChunkedArray) -> bool:
    is_filled = np.asarray(cells.is_valid())
    return varies_within(
        owner[is_filled], np.asarray(cells.drop_null().combine_chunks().dictionary_encode().indices)
    )


def _without_arrays(table: Table) -> Table:
    """The table with lists in place of PostgreSQL's `{toys,sale}`."""
    for name in (name for name in table.others if table.has_text(name)):
        cells = table.text(name)
        is_array = pc.match_substring_regex(cells, POSTGRES_ARRAY).fill_null(False)
        if pc.any(is_array).as_py() and is_blank(cells.filter(pc.invert(is_array))).all():
            at = table.data.column_names.index(name)
            table = replace(table, data=table.data.set_column(at, name, list_cells(table, name)))
    return table


def request_keys(users: pa.Array, requests: pa.Array) -> pa.Array:
    """Ids for requests that are numbered afresh for each user."""
    return pc.binary_join_element_wise(users, requests, "\x1f")


def request_attributes(
    table: Attributes, users: pa.Array, requests: pa.Array | None
) -> tuple[pa.Table, Counter[str]]:
    keys = users if requests is None else requests
    if "\x1f" in table.ids[0].as_py():
        keys = request_keys(users, keys)
    return table.of(keys), table.count_missing(keys, "request")


def _tidy(values: pa.ChunkedArray, name: str, single: bool) -> pa.ChunkedArray:
    """Values that look the same are the same. Where an id has one value, `4,5` is a number and no list."""
    values = pc.replace_substring(composed(values), "\xa0", " ")
    if not single:
        # Otherwise all the items of no provider would make one large provider.
        values = pc.if_else(pc.is_in(values, _DUMPED_BLANKS), None, values)
    if not single and pc.all(pc.match_substring_regex(values, r"^\[.*\]$")).as_py():
        return as_text(pc.binary_join(split_lists(values.combine_chunks()), "|"))
    if fold(name) in _LISTS and not pc.any(pc.match_substring(values, "|")).as_py():
        return pc.replace_substring_regex(values, r"\s*[,;]\s*", "|")
    if single and pc.all(pc.match_substring_regex(values, r"^-?\d+(,(\d{1,2}|\d{4,}))?$")).as_py():
        return as_text(pc.replace_substring(values, ",", ".").combine_chunks())
    if single and pc.any(pc.match_substring_regex(values, _THOUSANDS)).as_py():
        # Left as text, the larger numbers would be categories, and could not be binned.
        with suppress(BadNumber):
            return as_text(pa.array(as_numbers(values), from_pandas=True))
    return values


def _named(table: Table) -> pa.Table:
    columns = table.attributes(table.others)
    if "class:token_seq" in table.others and "genres" not in columns.column_names:
        # RecBole's name for MovieLens's genres. With both names, one study fits both copies of the data.
        return columns.append_column("genres", columns["class"])
    if not table.guessed:
        return columns
    names = dict(zip(table.data.column_names, table.guessed, strict=False))
    columns = columns.rename_columns([names.get(name) or f"column {name}" for name in columns.column_names])
    if set(GENRE_FLAGS) <= set(columns.column_names):
        flags = np.column_stack([np.asarray(pc.equal(columns[genre], "1")) for genre in GENRE_FLAGS])
        genres = ["|".join(np.array(GENRE_FLAGS)[row]) or None for row in flags]
        return columns.drop_columns(GENRE_FLAGS).append_column("genres", pa.array(genres, pa.string()))
    return columns
