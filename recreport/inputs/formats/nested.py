"""One row for each user with a list of items, as one row for each item."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import SAMPLE_ROWS, Piece, Place, Sheet
from recreport.inputs.ids import as_text, is_list, is_text
from recreport.inputs.roles import ITEM_NAMES, fold, listed
from recreport.support.ragged import offsets_of, position_of

POSITION = "position in the list"
_PLURALS = {"items", "itemids", "recs", "recommendations", "recommendeditems", "ranking"}
# Where a table has several series of numbered columns, the earliest of these holds the items.
_SERIES = ("item", "rec", "recommendation", "top", "rank", "pos", "")
_RATING_LEVELS = 11
_NUMPY_NUMBER = r"np\.\w+\(([^()]*)\)"
_PAIRS = r"^\s*[\[({]\s*\("
_KEYS = ("user", "request", "sample", "system", "repetition", "period")


@dataclass(frozen=True)
class _Gathered:
    """Shows as list columns the fields of a list of records, or a series of numbered columns."""

    piece: Piece
    fields: dict[str, tuple[str, str]]
    numbered: Sequence[str]

    @property
    def rows(self) -> int:
        return self.piece.rows

    @property
    def place(self) -> Place:
        return self.piece.place

    def read(self, columns: Sequence[str]) -> pa.Table:
        stored = [self.fields[name][0] if name in self.fields else name for name in columns]
        if self.numbered and "items" in stored:
            stored = [*(name for name in stored if name != "items"), *self.numbered]
        data = self.piece.read(list(dict.fromkeys(stored)))
        return pa.table({name: self._column(data, name) for name in columns})

    def _column(self, data: pa.Table, name: str) -> pa.Array:
        if name in self.fields:
            column, field = self.fields[name]
            lists = data[column].combine_chunks()
            return _as_lists(_lengths(lists), pc.struct_field(lists.flatten(), [field]))
        if name != "items" or not self.numbered:
            return data[name]
        cells = pa.concat_arrays([as_text(data[column].combine_chunks()) for column in self.numbered])
        filled = np.asarray(cells.is_valid()).reshape(len(self.numbered), -1).T
        # A list ends at its last filled cell. A gap before that is kept, to be reported as a blank.
        used = np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1]
        row, column_index = np.nonzero(used)
        return _as_lists(used.sum(axis=1), cells.take(column_index * len(data) + row))


def gather_lists(sheet: Sheet) -> Sheet:
    fields = {}
    for column, kind in sheet.types.items():
        if is_list(kind) and pa.types.is_struct(kind.value_type):
            inner = {field.name: field.name for field in kind.value_type}
            if not ITEM_NAMES & set(map(fold, inner)):
                inner = {"item" if name == "id" else name: name for name in inner}
            if ITEM_NAMES & set(map(fold, inner)):
                fields = {name: (column, field) for name, field in inner.items()}
                break
    numbered = [] if sheet.guessed or ITEM_NAMES & set(map(fold, sheet.names)) else _numbered(sheet)
    if not fields and not numbered:
        return sheet
    hidden = {*numbered, *fields, *(column for column, _ in fields.values())}
    added = list(fields) or ["items"]
    return replace(
        sheet,
        names=[name for name in sheet.names if name not in hidden] + added,
        pieces=lambda: (_Gathered(piece, fields, numbered) for piece in sheet.pieces()),
        types=sheet.types | dict.fromkeys(added, pa.list_(pa.null())),
    )


def _numbered(sheet: Sheet) -> list[str]:
    """The columns that hold each row's first item, second item and so on."""
    for prefix in _SERIES:
        found = {name: re.fullmatch(rf"{prefix}(\d+)", fold(name)) for name in sheet.names}
        series = sorted((int(match[1]), name) for name, match in found.items() if match)
        if len(series) > 1:
            names = [name for _, name in series]
            first, last = series[0][0], series[-1][0]
            if first > 1 or (not prefix and (last > len(names) or _holds_ratings(sheet, names))):
                raise UserError(
                    f"{sheet.label} seems to have a column for each item ({listed(names)}), and not for each "
                    "place in a list. Save it with a row for each user and item."
                )
            return names
    return []


def _holds_ratings(sheet: Sheet, names: list[str]) -> bool:
    """Whether the columns have too few distinct values to be lists of items."""
    with reading(sheet.label):
        if not (head := sheet.head()):
            return False
        cells = pa.chunked_array([as_text(head[name].combine_chunks()) for name in names])
    return bool(pc.count_distinct(cells).as_py() <= min(_RATING_LEVELS, len(names) // 2))


@dataclass(frozen=True)
class _Exploded:
    piece: Piece
    item: str
    separator: str | None
    """A pattern, where the lists are written as text."""

    @property
    def rows(self) -> int:
        return self.piece.rows

    def place(self, row: int) -> str:
        lengths = _lengths(self._lists(self.piece.read([self.item])[self.item].combine_chunks()))
        return self.piece.place(int(np.searchsorted(np.cumsum(lengths), row, "right")))

    def read(self, columns: Sequence[str]) -> pa.Table:
        data = self.piece.read(list(dict.fromkeys([self.item, *(c for c in columns if c != POSITION)])))
        items = self._lists(data[self.item].combine_chunks())
        lengths = _lengths(items)
        parent = np.repeat(np.arange(len(items), dtype=np.int32), lengths)
        flat = {}
        for name in columns:
            if name == POSITION:
                flat[name] = position_of(offsets_of(lengths)).astype(np.int32)
                continue
            column = items if name == self.item else data[name].combine_chunks()
            if is_text(column.type) and pc.all(pc.match_substring_regex(column, r"^\s*\[")).as_py():
                column = split_lists(column)
            if not is_list(column.type):
                flat[name] = (pc.dictionary_encode(column) if is_text(column.type) else column).take(parent)
            elif (uneven := _lengths(column) != lengths).any():
                place = self.piece.place(int(uneven.argmax()))
                raise UserError(f"{place}: '{name}' and '{self.item}' are lists of different lengths.")
            else:
                flat[name] = column.flatten()
        return pa.table(flat)

    def _lists(self, column: pa.Array) -> pa.Array:
        if self.separator is None:
            return column
        text = as_text(column)
        if (row := pc.index(pc.match_substring(text, " ... "), True).as_py()) >= 0:
            raise UserError(
                f"{self.piece.place(row)}: NumPy cut this list short with '...' when it was saved."
            )
        return _split(text, self.separator)


def explode(
    sheet: Sheet, roles: dict[str, str], *, forced: bool, ranked: bool
) -> tuple[Sheet, dict[str, str]]:
    """The sheet with a row for each item, if its item column holds lists."""
    item, separator = roles["item"], None
    if item in sheet.types and pa.types.is_integer(sheet.types[item]):
        return sheet, roles
    if item not in sheet.types or not is_list(sheet.types[item]):
        head = sheet.head()
        if head is None:
            return sheet, roles
        cells = as_text(head[item].combine_chunks()).drop_null().to_pylist()
        keys = [head[roles[role]].to_pylist() for role in _KEYS if role in roles]
        one_row_each = len(set(zip(*keys, strict=True))) == len(head)
        # A truth's first users may all have one item, and splitting its single ids does no harm.
        may_grow = not ranked and one_row_each and fold(item) in _PLURALS and all(map(str.isalnum, cells))
        if not (forced or may_grow or _are_lists(cells, item, one_row_each)):
            return sheet, roles
        _refuse_telling_pairs(sheet.label, item, cells, ranked)
        separator = _separator(cells)
    pieces = sheet.pieces
    sheet = replace(sheet, pieces=lambda: (_Exploded(p, item, separator) for p in pieces()), on_disk=False)
    # As ranks, the positions show up a user who has two rows, whose lists would otherwise run together.
    return sheet, roles | {"rank": POSITION} if ranked and not roles.keys() & {"rank", "score"} else roles


def _are_lists(cells: list[str], name: str, one_row_each: bool) -> bool:
    if cells and all(cell[0] + cell[-1] in ("[]", "()", "{}") for cell in cells):
        return True
    if not one_row_each or not any(re.search(r"[\s,;|]", cell) for cell in cells):
        return False
    if fold(name) in _PLURALS or name.endswith("_seq"):
        return True
    thousands = all(re.fullmatch(r"\d{1,3}([\s,]\d{3})?", cell) for cell in cells)
    return not thousands and all(re.fullmatch(r"[a-z]?\d+([\s,;|]+[a-z]?\d+)*", cell) for cell in cells)


def _refuse_telling_pairs(label: str, name: str, cells: list[str], ranked: bool) -> None:
    """Only the items of (item, value) pairs are read, so the values must add nothing to their order."""
    pairs = (re.sub(_NUMPY_NUMBER, r"\1", cell) for cell in cells if re.match(_PAIRS, cell))
    values = [[float(v) for v in re.findall(r",\s*(-?\d+\.?\d*(?:e[-+]?\d+)?)\s*\)", cell)] for cell in pairs]
    steps = {step for row in values for step in np.sign(np.diff(row)).tolist()}
    if steps >= {-1, 1} if ranked else len({value for row in values for value in row}) > 1:
        raise UserError(
            f"{label}: '{name}' holds pairs of an item and a number that may be its "
            f"{'score' if ranked else 'grade'}. Save the numbers in a column of their own."
        )


def _separator(cells: list[str]) -> str:
    if any(re.match(r"""\s*\[[\s(]*['"]""", cell) for cell in cells):
        return r"""['"](,\s*|\s+)['"]"""
    text = "".join(cells)
    # Lists of one item do not show what parts the later ones.
    otherwise = r"\s+" if re.search(r"\s", text) else r"""[\s,;|'"]+"""
    return next((rf"\s*[{mark}]\s*" for mark in "|;," if mark in text), otherwise)


def split_lists(text: pa.Array) -> pa.Array:
    """Lists from text such as `[1, 2]`."""
    return _split(text, _separator(text.drop_null()[:SAMPLE_ROWS].to_pylist()))


def _split(text: pa.Array, separator: str) -> pa.Array:
    # NumPy 2 prints the numbers in a Python list as np.int64(7).
    text = pc.replace_substring_regex(text, _NUMPY_NUMBER, r"\1")
    has_pairs = pc.any(pc.match_substring_regex(text, _PAIRS)).as_py()
    text = pc.replace_substring_regex(text, r"(?s)^\s*[\[({](.*)[\])}]\s*$", r"\1")
    if has_pairs:
        # Of (item, score) pairs, which are written best first, the items are enough.
        text = pc.replace_substring_regex(text, r"\(([^(),]+),[^(),]+\)", r"\1")
    text = pc.utf8_trim(text, " \t\n'\",;|")
    return pc.split_pattern_regex(pc.if_else(pc.equal(text, ""), None, text), separator)


def _lengths(lists: pa.Array) -> np.ndarray:
    return pc.fill_null(pc.list_value_length(lists), 0).to_numpy()


def _as_lists(lengths: np.ndarray, values: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(offsets_of(lengths), values)
