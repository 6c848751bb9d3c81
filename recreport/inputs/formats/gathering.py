"""Show the several ways to keep a user's items in one row as columns of lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.formats import list_cells
from recreport.inputs.formats.headerless import UNNAMED_GRADE_LIMIT
from recreport.inputs.formats.record_cells import with_records_parsed
from recreport.inputs.formats.sheet import (
    PieceInMemory,
    Place,
    RowPlace,
    Sheet,
    View,
    as_lists,
    converted,
    lengths_of,
)
from recreport.inputs.formats.whole_rows import LIST, as_cells, read_matrix, row_lists
from recreport.inputs.ids import holds_text, is_list
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import (
    HELD_OUT_NAMES,
    ITEM_NAMES,
    SUBMISSION_NAMES,
    Schema,
    column_called,
    fold,
    listed,
)
from recreport.study import Source

PAIR_NUMBER = "number"
"""The column that the numbers in (item, number) pairs become."""
# Where a table has several series of numbered columns, the earliest of these holds the items.
_SERIES = ("item", "rec", "recommendation", "top", "rank", "pos", "")
_TOP = re.compile(r"top(k|n|\d+)(items|itemids|recs|list)?")


@dataclass(frozen=True)
class _Gathered(View):
    """Shows as list columns the fields of a list of records, or a series of numbered columns."""

    fields: dict[str, tuple[str, str]]
    numbered: Sequence[str]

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
            return as_lists(lengths_of(lists), pc.struct_field(lists.flatten(), [field]))
        return row_lists(data.select(self.numbered)) if name == "items" and self.numbered else data[name]


def gather_lists(sheet: Sheet, source: Source, schema: Schema) -> Sheet:
    """The sheet with its records, numbered columns or pairs as lists of items and of their numbers."""
    if source.format == "matrix" and sheet.layout != "matrix":
        return read_matrix(as_cells(sheet), schema, sheet.names[1:])
    sheet = with_records_parsed(sheet, _item_column(sheet, source))
    if fields := _record_fields(sheet):
        return _gathered(sheet, fields, [])
    if (item := _item_column(sheet, source)) is None:
        if numbered := _numbered(sheet, source):
            return _gathered(sheet, {}, numbered)
        if (item := _submitted_lists(sheet, source, schema)) is None:
            return sheet
        sheet = replace(sheet, roles=sheet.roles | {"item": item})
    return _with_pairs_apart(sheet, item, source, schema) if _holds_pairs(sheet, item) else sheet


def _gathered(sheet: Sheet, fields: dict[str, tuple[str, str]], numbered: list[str]) -> Sheet:
    hidden = {*numbered, *fields, *(column for column, _ in fields.values())}
    added = list(fields) or ["items"]
    names = [name for name in sheet.names if name not in hidden] + added

    def head() -> pa.Table | None:
        top = sheet.head()
        return top and _Gathered(PieceInMemory(top, RowPlace(sheet.label)), fields, numbered).read(names)

    return replace(
        sheet,
        names=names,
        pieces=lambda: (_Gathered(piece, fields, numbered) for piece in sheet.pieces()),
        head=head,
        types=sheet.types | dict.fromkeys(added, LIST),
    )


def _record_fields(sheet: Sheet) -> dict[str, tuple[str, str]]:
    """For the first list of records that has items: each field's column and own name."""
    for column, kind in sheet.types.items():
        if is_list(kind) and pa.types.is_struct(kind.value_type):
            inner = {field.name: field.name for field in kind.value_type}
            if sheet.roles.get("item") not in inner and not ITEM_NAMES & set(map(fold, inner)):
                inner = {"item" if name == "id" else name: name for name in inner}
            if sheet.roles.get("item") in inner or ITEM_NAMES & set(map(fold, inner)):
                return {name: (column, field) for name, field in inner.items()}
    return {}


def _item_column(sheet: Sheet, source: Source) -> str | None:
    if "item" in source.columns:
        return column_called(source.columns["item"], sheet.names, sheet.label)
    if "item" in sheet.guessed:
        return sheet.names[sheet.guessed.index("item")]
    return next((name for name in sheet.names if fold(name) in ITEM_NAMES), None)


def _submitted_lists(sheet: Sheet, source: Source, schema: Schema) -> str | None:
    """In a competition's submission a `prediction` is a user's items, and no score."""
    free = [name for name in sheet.names if name not in source.columns.values()]
    names = [name for name in free if fold(name) in SUBMISSION_NAMES]
    # Beside predictions, `labels` may only mark which of them were right, so a truth is asked about it.
    own = [
        name
        for name in names
        if (fold(name) not in HELD_OUT_NAMES if schema.ranked else fold(name) == "groundtruth")
    ]
    # With single numbers, `topk` is a cutoff.
    tops = [name for name in free if schema.ranked and _TOP.fullmatch(fold(name))]
    name = next(iter(own or names or tops[: len(tops) == 1]), None)
    if (
        name is None
        or (len(sheet.names) == 2 and name in names)
        or is_list(sheet.types.get(name, pa.string()))
    ):
        return name
    head = sheet.head()
    cells = list_cells.compound(head[name]) if head else pa.array([], pa.string())
    return name if len(list_cells.matching(cells, rf"\s|{list_cells.BRACKETED}")) else None


def _numbered(sheet: Sheet, source: Source) -> list[str]:
    """The columns that hold each row's first item, second item and so on."""
    for prefix in () if sheet.guessed else _SERIES:
        matches = {name: re.fullmatch(rf"{prefix}(\d+)", fold(name)) for name in sheet.names}
        series = sorted((int(match[1]), name) for name, match in matches.items() if match)
        if len(series) > 1:
            names = [name for _, name in series]
            counts_places = series[0][0] <= 1 and (bool(prefix) or series[-1][0] <= len(names))
            if source.format != "lists" and (not counts_places or _holds_numbers(sheet, names)):
                raise ask(
                    f"{sheet.label} seems to have a column for each item ({listed(names, 4)}).",
                    {
                        "After the user, each column is an item": {"format": "matrix"},
                        "Each column is a place in a list": {"format": "lists"},
                    },
                    source,
                )
            return names
    return []


def _holds_numbers(sheet: Sheet, names: list[str]) -> bool:
    """Whether the columns hold fractions, or repeat values within most rows, as lists of items do not."""
    if not (head := sheet.head()):
        return False
    lists = row_lists(head.select(names))
    repeating = sum(len(set(row)) < len(row) for row in lists.to_pylist())
    return 2 * repeating > len(head) or bool(
        len(list_cells.matching(lists.flatten(), r"^-?\d+\.\d*[1-9]\d*$"))
    )


def _holds_pairs(sheet: Sheet, item: str) -> bool:
    if (kind := sheet.types.get(item)) is not None and not holds_text(kind):
        return is_list(kind) and is_list(kind.value_type)
    head = sheet.head()
    return head is not None and list_cells.has_pairs(list_cells.compound(head[item]))


def _with_pairs_apart(sheet: Sheet, item: str, source: Source, schema: Schema) -> Sheet:
    """The numbers are a truth's grades or a run's scores, unless their values leave that in doubt."""
    role = "score" if schema.ranked else "grade"
    is_settled = PAIR_NUMBER in source.columns.values() or role in source.columns

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        items, numbers = list_cells.split_pairs(data[item].combine_chunks(), place)
        if not is_settled:
            _refuse_doubtful(
                numbers, f"{sheet.label}: the numbers beside the items in '{item}'", source, schema
            )
        return data.set_column(data.column_names.index(item), item, items).append_column(PAIR_NUMBER, numbers)

    types = sheet.types | {item: LIST, PAIR_NUMBER: LIST}
    paired = converted(sheet, [*sheet.names, PAIR_NUMBER], convert, types)
    return replace(paired, guessed=sheet.guessed, roles=sheet.roles | {role: PAIR_NUMBER})


def _refuse_doubtful(lists: pa.Array, subject: str, source: Source, schema: Schema) -> None:
    try:
        numbers = as_numbers(pa.chunked_array([lists.flatten()])).astype(float)
    except BadNumber:
        return  # It is reported with its place when the column is read.
    if not schema.ranked and (numbers > UNNAMED_GRADE_LIMIT).any():
        raise ask(
            f"{subject} exceed {UNNAMED_GRADE_LIMIT}, so they may be no grades.",
            {
                "They are grades": {"columns": {"grade": PAIR_NUMBER}},
                "They are counts": {"columns": {"weight": PAIR_NUMBER}},
            },
            source,
        )
    steps = np.diff(numbers)[np.diff(np.repeat(np.arange(len(lists)), lengths_of(lists))) == 0]
    if schema.ranked and (steps > 0).any() and not (steps < 0).any():
        raise ask(
            f"{subject} rise down every list.",
            {
                "They are ranks or distances": {"columns": {"rank": PAIR_NUMBER}},
                "They are scores, and the best item is last": {"columns": {"score": PAIR_NUMBER}},
            },
            source,
        )
