"""One row for each user with a list of items, as one row for each item."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.formats import list_cells
from recreport.inputs.formats.headerless import ROWS
from recreport.inputs.formats.list_cells import BRACKETED, ONE_NUMBER, SEVERAL_IDS, compound, matching
from recreport.inputs.formats.sheet import (
    SAMPLE_ROWS,
    Piece,
    PieceInMemory,
    Sheet,
    View,
    first_place,
    lengths_of,
)
from recreport.inputs.ids import as_text, holds_text, is_list, is_text
from recreport.inputs.roles import IGNORED, SUBMISSION_NAMES, Schema, fold
from recreport.study import Source
from recreport.support.ragged import offsets_of, position_of

POSITION = "position in the list"
_PLURALS = {"items", "itemids", "recs", "recommendations", "recommendeditems", "ranking", *SUBMISSION_NAMES}
# Python's sets and Scala's. PostgreSQL's arrays, which keep their order, have no space after a comma.
_SET = r"""^(\{|(Hash)?Set\()('[^']*'|[^\s,:"{}]+), """
# Not PostgreSQL's range, which ends in a round bracket.
_PRINTED_LIST = r"(?s)^\s*\[(.*[^)\s])?\s*$"
_KEYS = ("user", "request", "sample", "system", "repetition", "period")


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
        lengths = lengths_of(self._lists(self.piece.read([self.item])[self.item].combine_chunks()))
        return self.piece.place(int(np.searchsorted(np.cumsum(lengths), row, "right")))

    def read(self, columns: Sequence[str]) -> pa.Table:
        data = self.piece.read(list(dict.fromkeys([self.item, *(c for c in columns if c != POSITION)])))
        items = self._lists(data[self.item].combine_chunks())
        lengths = lengths_of(items)
        parent = np.repeat(np.arange(len(items), dtype=np.int32), lengths)
        flat = {}
        for name in columns:
            if name == POSITION:
                flat[name] = position_of(offsets_of(lengths)).astype(np.int32)
                continue
            column = items if name == self.item else data[name].combine_chunks()
            if is_text(column.type) and pc.all(pc.match_substring_regex(column, _PRINTED_LIST)).as_py():
                column = list_cells.split_lists(column)
            if not is_list(column.type):
                flat[name] = (pc.dictionary_encode(column) if is_text(column.type) else column).take(parent)
            elif (uneven := lengths_of(column) != lengths).any():
                place = self.piece.place(int(uneven.argmax()))
                raise UserError(f"{place}: '{name}' and '{self.item}' are lists of different lengths.")
            else:
                flat[name] = column.flatten()
        return pa.table(flat)

    def _lists(self, column: pa.Array) -> pa.Array:
        if self.separator is None:
            return column
        return list_cells.split_items(column, self.separator, self.piece.place)


@dataclass(frozen=True)
class _SingleIds(View):
    """A piece whose item cells were taken for single ids. It asks if one of them looks like a list."""

    item: str
    question: str

    def read(self, columns: Sequence[str]) -> pa.Table:
        data = self.piece.read(columns)
        if self.item in columns and _has_lists_of_ids(compound(data[self.item])):
            raise UserError(self.question)
        return data


def explode(
    sheet: Sheet, roles: dict[str, str], source: Source, schema: Schema
) -> tuple[Sheet, dict[str, str]]:
    """The sheet with a row for each item, if its item column holds lists, and the roles in that sheet."""
    item, separator = roles["item"], None
    kind = sheet.types.get(item, pa.string())
    if not is_list(kind):
        if (
            not holds_text(kind)
            or source.format == ROWS
            or sheet.layout == "trec"
            or not (head := sheet.head())
        ):
            return sheet, roles
        cells, one_row_each = _telling_cells(sheet, head, roles)
        if source.format != "lists" and not _are_lists(cells, item, one_row_each):
            question = ask(
                f"{sheet.label}: some cells of '{item}' could hold several items.",
                {"They are lists": {"format": "lists"}, "Each cell is one id": {"format": ROWS}},
                source,
            )
            if len(cells) and one_row_each and schema.ranked and not roles.keys() & {"rank", "score"}:
                raise question
            # Among titles, a cell such as "9 11" is a title too.
            if len(matching(cells, SEVERAL_IDS)) < len(cells):
                return sheet, roles
            whole = sheet.pieces
            return replace(sheet, pieces=lambda: (_SingleIds(p, item, str(question)) for p in whole())), roles
        is_ordered = not schema.ranked or {*roles, *source.columns} & {"rank", "score"}
        if not is_ordered and len(matching(cells, _SET)):
            raise ask(
                f"{sheet.label}: '{item}' holds sets, which keep no order. Save them again as lists.",
                {"The written order is the system's own": {"columns": {"score": IGNORED}}},
                source,
            )
        separator = list_cells.separator_of(cells[:SAMPLE_ROWS].to_pylist())
    # As ranks, the positions show up a user who has two rows, whose lists would otherwise run together.
    if schema.ranked and not roles.keys() & {"rank", "score"}:
        roles = roles | {"rank": POSITION}
    exploded = replace(
        sheet,
        pieces=lambda: (_Exploded(piece, item, separator) for piece in sheet.pieces()),
        head=lambda: _exploded_head(sheet, roles, separator),
        on_disk=False,
    )
    return exploded, roles


def _exploded_head(sheet: Sheet, roles: dict[str, str], separator: str | None) -> pa.Table | None:
    if not (head := sheet.head()):
        return None
    piece = _Exploded(PieceInMemory(head, first_place(sheet)), roles["item"], separator)
    flat = piece.read(list(dict.fromkeys(roles.values())))
    for name in head.column_names:
        # A list of another length, such as a user's history, says nothing of these items.
        if name not in flat.column_names:
            with suppress(UserError):
                flat = flat.append_column(name, piece.read([name])[name])
    return flat or None


def _telling_cells(sheet: Sheet, head: pa.Table, roles: dict[str, str]) -> tuple[pa.Array, bool]:
    """The first item cells that could be lists, and whether each user has only one row.

    The first users may all have one item, so the search goes on for as long as no user has a second row.
    """
    item, keys = roles["item"], list(dict.fromkeys(roles[role] for role in _KEYS if role in roles))

    def examine(data: pa.Table) -> tuple[pa.Array, bool]:
        owners = pa.table([as_text(data[key].combine_chunks()) for key in keys], keys)
        return compound(data[item]), len(owners.group_by(keys, use_threads=False).aggregate([])) == len(data)

    cells, one_row_each = examine(head)
    if one_row_each and not len(cells) and len(head) >= SAMPLE_ROWS // 2:
        for piece in sheet.pieces():
            cells, one_row_each = examine(piece.read([*keys, item]))
            if len(cells) or not one_row_each:
                break
    return cells, one_row_each


def _are_lists(cells: pa.Array, name: str, one_row_each: bool) -> bool:
    """`cells` are those that hold a separator or a bracket."""
    if not len(cells):
        return False
    if len(matching(cells, BRACKETED)) == len(cells):
        return True
    all_ids = len(matching(cells, SEVERAL_IDS)) == len(cells)
    if fold(name) in _PLURALS or name.endswith("_seq"):
        return one_row_each or all_ids
    return one_row_each and all_ids and _has_lists_of_ids(cells)


def _has_lists_of_ids(cells: pa.Array) -> bool:
    lists = matching(cells, rf"{SEVERAL_IDS}|^\[[\w\s,'\"]*\]$")
    return len(matching(lists, ONE_NUMBER)) < len(lists)
