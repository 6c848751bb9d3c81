"""Which layout a truth or a run has when its columns have no names. Where several fit, the user is asked."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.formats import trec, whole_rows
from recreport.inputs.formats.header import is_number
from recreport.inputs.formats.rival_positions import refuse_rival_positions
from recreport.inputs.formats.sheet import Sheet, converted, positions
from recreport.inputs.ids import as_text
from recreport.inputs.roles import Rows, Schema
from recreport.study import Source

ROWS = "rows"
"""The layout with a row for each user and item."""
UNNAMED_GRADE_LIMIT = 10
"""Past this, a column with no name holds counts or times and not ratings."""
_TIME = re.compile(r"\d{9}|\d{1,4}([-/.])\d{1,2}\1\d")
_READINGS = {
    ROWS: "Each row is a user, an item and then numbers about them",
    "lists": "Each row is a user and then their items",
    "top-k": "Each row is only items, and users are the rows, counted from 0",
    "matrix": "Each row is a user and each column an item, both counted from 0",
}
# First items that ascend over this many lists would be a chance of 1 in 40,320.
_ASCENDING_ROWS = 8


def choose_layout(rows: Rows, source: Source, schema: Schema, label: str) -> str:
    """`ROWS` or a layout of `whole_rows.READERS`: the one that is named, or the only one that fits."""
    if source.format in _READINGS:
        return source.format
    rows = [_without_blank_tail(row) for row in rows]
    widths = {len(row) for row in rows}
    if "item" in source.columns or max(widths) < 3 or trec.layout_of(rows):
        return ROWS
    if _is_mostly_zeros(rows):
        raise _which_layout(list(_READINGS), source, label)
    if max(widths) <= 4 and _are_records(rows, schema.ranked):
        return ROWS
    users = _column(rows, 0)
    one_row_each = len(set(users)) == len(rows)
    if max(widths) > 4 and _holds_no_items(rows) and not (one_row_each and schema.ranked):
        return ROWS
    if one_row_each and all(map(all, rows)) and not any(map(_is_fraction, _column(rows, 2))):
        # Records and matrices have rows of one length, give or take a blank last field.
        is_ragged = len(widths) > 2 or (len(widths) == 2 and max(widths) > 4 and min(widths) > 5)
        if is_ragged and (_are_users(users, _column(rows, 1)) or not _could_be_items(users, rows)):
            return "lists"
        distinct_items = 2 * sum(len(set(row[1:])) == len(row) - 1 for row in rows) > len(rows)
        if schema.ranked and max(widths) > 4 and distinct_items and _are_users(users, _column(rows, 1)):
            return "lists"
    raise _which_layout([name for name in _READINGS if name != "lists" or one_row_each], source, label)


def _which_layout(layouts: list[str], source: Source, label: str) -> UserError:
    cause = f"{label} has no column names, and its rows can be read in several ways."
    return ask(cause, {_READINGS[name]: {"format": name} for name in layouts}, source)


def _is_mostly_zeros(rows: Rows) -> bool:
    """Whether the rows look like a sparse matrix, which may fit any of the other tests by chance."""
    cells = [cell for row in rows for cell in row]
    zeros = sum(not cell.strip("0.,") for cell in cells)
    return 2 * zeros > len(cells) and all(is_number(cell) and not _TIME.match(cell) for cell in cells if cell)


def _are_records(rows: Rows, ranked: bool) -> bool:
    """Whether rows of three or four fields are certainly a user, an item and numbers about them."""
    users, items, third = (_column(rows, at) for at in range(3))
    if _holds_no_items(rows):
        return True
    if len({len(row) for row in rows}) > 2:
        return len(set(users)) < len(rows)
    catalogue = max((float(item) for item in items if item.isdecimal()), default=0)
    scale = UNNAMED_GRADE_LIMIT if catalogue > 100 else 5
    fits_scale = all(cell.isdecimal() and int(cell) <= scale for cell in third)
    if len(set(users)) == len(rows):
        return fits_scale and (max(map(len, rows)) == 3 or catalogue > scale)
    if not ranked:
        return True
    # Where a run's first column is its top item, equal values are scattered or whole rows repeat.
    grouped = len(list(groupby(users))) == len(set(users))
    return (grouped or fits_scale) and 2 * len(set(map(tuple, rows))) > len(rows)


def _holds_no_items(rows: Rows) -> bool:
    """Whether the third or fourth column holds a kind of value that the second never does."""
    items = _column(rows, 1)
    for cells in filter(None, (_column(rows, 2), _column(rows, 3))):
        # pandas writes 20.0 for 20 in a column of lists that has blanks.
        has_point = _has_point if len(cells) == len(rows) else _is_fraction
        if any(map(has_point, cells)) and not any(map(has_point, items)):
            return True
        for kind in (_TIME.match, is_number):
            if all(map(kind, cells)) and not any(map(kind, items)):
                return True
    return False


def _are_users(first: list[str], items: list[str]) -> bool:
    """Whether a first column of distinct values cannot be each list's top item."""
    prefixes, item_prefixes = ({re.sub(r"\d.*", "", cell) for cell in cells} for cells in (first, items))
    if len(prefixes) == len(item_prefixes) == 1 and prefixes != item_prefixes:
        return True
    if not all(map(str.isdecimal, first)):
        return False
    steps = [after - before for before, after in pairwise(map(int, first))]
    counted = int(first[0]) <= 1 and set(steps) == {1}
    return counted or (len(first) >= _ASCENDING_ROWS and min(steps) > 0)


def _could_be_items(first: list[str], rows: Rows) -> bool:
    """Whether a first column of distinct values could be drawn from the items in the other columns."""
    items = {cell for row in rows for cell in row[1:]}
    # So many draws would have given some item twice, but for a chance of 1 in 20,000.
    if len(first) ** 2 > 20 * len(items):
        return False
    if all(map(str.isdecimal, [*first, *items])):
        return max(map(int, first)) >= min(map(int, items)) and min(map(int, first)) <= max(map(int, items))
    return not items.isdisjoint(first)


def _is_fraction(cell: str) -> bool:
    return _has_point(cell) and float(cell.replace(",", ".").replace("−", "-")) % 1 != 0


def _has_point(cell: str) -> bool:
    return is_number(cell) and not cell.lstrip("-").isdecimal()


def _without_blank_tail(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _column(rows: Rows, at: int) -> list[str]:
    return [row[at].strip() for row in rows if at < len(row)]


def _all_times(rows: Rows, at: int) -> bool:
    cells = _column(rows, at)
    return bool(cells) and all(map(_TIME.match, cells))


def row_roles(rows: Rows, source: Source, schema: Schema) -> list[str]:
    """The usual role of each column in a table with no header. Lines may end in separators."""
    width = max(len(_without_blank_tail(row)) for row in rows)
    roles = list(schema.positions([row[:width] for row in rows]) if schema.positions else [])[:width]
    if source.format == ROWS and tuple(roles) == trec.QRELS:
        return ["user", "item", "grade"]
    if schema.nested:
        refuse_rival_positions([row[:width] for row in rows], roles, source, schema.ranked)
    return roles


def interaction_columns(rows: Rows) -> tuple[str, ...]:
    """The roles in a truth or training set that has a row for each user and item."""
    if trec.layout_of(rows) == trec.QRELS:
        return trec.QRELS
    if _all_times(rows, 2):
        return "user", "item", "timestamp"
    return "user", "item", "grade", "timestamp" if _all_times(rows, 3) else ""


def run_columns(rows: Rows) -> tuple[str, ...]:
    """The roles in a run that has a row for each user and item."""
    if trec.layout_of(rows) == trec.TREC_RUN:
        return trec.TREC_RUN
    if len(rows[0]) == 4:
        third, fourth = (_may_be_ranks(rows, at) for at in (2, 3))
        if third != fourth:
            return ("user", "item", "rank", "score") if third else ("user", "item", "score", "rank")
    return "user", "item", "score"


def _may_be_ranks(rows: Rows, at: int) -> bool:
    cells = _column(rows, at)
    if not all(cell.isdecimal() for cell in cells):
        return False
    return min(map(int, cells)) <= 1 and len(set(zip(_column(rows, 0), cells, strict=False))) == len(rows)


def read_numbered(sheet: Sheet, source: Source, schema: Schema) -> Sheet:
    """A sheet whose columns pandas numbered from 0, read as one with no header. Others are left alone."""
    has_index = sheet.names[0] == "Unnamed: 0"
    numbers = sheet.names[has_index:]
    if not schema.positions or numbers != list(map(str, range(len(numbers)))) or not (head := sheet.head()):
        return sheet
    if has_index and as_text(head[0].combine_chunks()).to_pylist() != list(map(str, range(len(head)))):
        # An index that does not count the rows was set by someone, and holds the users.
        numbers = sheet.names
    elif has_index and source.format == "lists" and len(head[1].unique()) < len(head):
        # The next column repeats itself, so it holds each list's top item.
        numbers = sheet.names
    names = positions(len(numbers))
    types = {name: sheet.types[old] for name, old in zip(names, numbers, strict=True) if old in sheet.types}
    unnamed = converted(sheet, names, lambda data, *_: data.select(numbers).rename_columns(names), types)
    return read_unnamed(unnamed, source, schema)


def read_unnamed(sheet: Sheet, source: Source, schema: Schema) -> Sheet:
    """A sheet whose columns are named by position, in the layout that its first rows show."""
    if not schema.positions or not (head := sheet.head()):
        return sheet
    rows = list(zip(*map(_as_typed, head.columns), strict=True))
    if schema.nested and (layout := choose_layout(rows, source, schema, sheet.label)) != ROWS:
        return whole_rows.READERS[layout](whole_rows.as_cells(sheet), schema)
    return replace(sheet, guessed=row_roles(rows, source, schema)[: len(sheet.names)])


def _as_typed(column: pa.ChunkedArray) -> list[str]:
    return ["" if cell is None else str(cell) for cell in column.to_pylist()]
