"""A source of any format as named columns, read a piece at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.support.ragged import offsets_of

SAMPLE_ROWS = 200
"""How many rows are looked at to recognise a layout."""

CELLS = "cells of the row"
"""The one column of a sheet whose rows have any length: each row's cells as a list."""

Place = Callable[[int], str]
"""Says where a row, counted from 0, stands in its file: "test.csv, line 7"."""


@dataclass(frozen=True)
class RowPlace:
    label: str
    first: int = 1
    unit: str = "row"

    def __call__(self, row: int) -> str:
        return f"{self.label}, {self.unit} {self.first + row}"


class Piece(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def place(self) -> Place: ...

    def read(self, columns: Sequence[str]) -> pa.Table: ...


@dataclass(frozen=True)
class View:
    """The base of pieces that have another piece's rows, and read its columns in their own way."""

    piece: Piece

    @property
    def rows(self) -> int:
        return self.piece.rows

    @property
    def place(self) -> Place:
        return self.piece.place


@dataclass(frozen=True)
class PieceInMemory:
    """A piece that is in memory."""

    table: pa.Table
    place: Place

    @property
    def rows(self) -> int:
        return int(self.table.num_rows)

    def read(self, columns: Sequence[str]) -> pa.Table:
        return self.table.select(columns)


@dataclass(frozen=True)
class RowSubset:
    """Some of another piece's rows, which keep their places in the file."""

    piece: Piece
    kept: np.ndarray

    @property
    def rows(self) -> int:
        return len(self.kept)

    def place(self, row: int) -> str:
        return self.piece.place(int(self.kept[row]))

    def read(self, columns: Sequence[str]) -> pa.Table:
        data = self.piece.read(columns).take(self.kept)
        # A dictionary would still hold the ids of the rows that were left out.
        plain = [c.cast(c.type.value_type) if pa.types.is_dictionary(c.type) else c for c in data.columns]
        return pa.table(plain, data.column_names)


@dataclass(frozen=True)
class Sheet:
    label: str
    names: list[str]
    pieces: Callable[[], Iterable[Piece]]
    head: Callable[[], pa.Table | None]
    """The first rows, if there are any."""
    types: dict[str, pa.DataType] = field(default_factory=dict)
    """Empty where every column is text."""
    on_disk: bool = False
    """Whether a piece is only an address, which is cheap to keep, send and read again."""
    guessed: list[str] = field(default_factory=list)
    """In a file with no header, where `names` are positions: what each column seems to be."""
    layout: str = ""
    """The value of `format:` that it was read by, unless it is a plain table."""
    roles: dict[str, str] = field(default_factory=dict)
    """The columns whose role the layout fixes. Only the `columns:` setting overrules them."""
    is_keyed: bool = False
    """Whether it was a mapping from ids to rows, so that the ids' column has no name of its own."""
    remarks: Sequence[str] = ()
    """What the layout did to the rows, for the line that says how the file was read."""
    wordings: dict[str, str] = field(default_factory=dict)
    """In a survey's export, the words of the question that each column answers."""


def with_pieces(sheet: Sheet, pieces: Sequence[Piece]) -> Sheet:
    """Return the sheet with only the rows of these pieces, of which the first must have some."""
    return replace(sheet, pieces=lambda: pieces, head=lambda: pieces[0].read(sheet.names)[:SAMPLE_ROWS])


def held(label: str, table: pa.Table, place: Place | None = None) -> Sheet:
    table = table.rename_columns(distinct_names(table.column_names))
    piece = PieceInMemory(table, place or RowPlace(label))
    types = {field.name: field.type for field in table.schema}
    return Sheet(label, table.column_names, lambda: [piece], lambda: table[:SAMPLE_ROWS] or None, types)


def converted(
    sheet: Sheet,
    names: list[str],
    convert: Callable[[pa.Table, int, Place], pa.Table],
    types: dict[str, pa.DataType] | None = None,
    layout: str = "",
) -> Sheet:
    """A sheet with the same rows in other columns.

    `convert` takes some rows, the number of the first of them counted from 0, and their place.
    """

    def pieces() -> Iterator[PieceInMemory]:
        first = 0
        for piece in sheet.pieces():
            if piece.rows:
                yield PieceInMemory(convert(piece.read(sheet.names), first, piece.place), piece.place)
            first += piece.rows

    def head() -> pa.Table | None:
        top = sheet.head()
        return top and convert(top, 0, first_place(sheet))

    return Sheet(
        sheet.label, names, pieces, head, types or {}, layout=layout or sheet.layout, is_keyed=sheet.is_keyed
    )


def first_place(sheet: Sheet) -> Place:
    """The place of a row in the head. The first piece has the same rows, and is read only for a message."""
    return lambda row: next(piece for piece in sheet.pieces() if piece.rows).place(row)


def without_first_rows(sheet: Sheet, count: int, names: list[str]) -> Sheet:
    """Some columns of a sheet, without the rows at its top that belong to the header."""

    def pieces() -> Iterator[PieceInMemory]:
        left = count
        for piece in sheet.pieces():
            yield PieceInMemory(piece.read(names)[left:], _Shifted(piece.place, left))
            left = max(0, left - piece.rows)

    def head() -> pa.Table | None:
        top = sheet.head()
        return (top and top.select(names)[count:]) or None

    return replace(sheet, names=names, pieces=pieces, head=head, on_disk=False)


@dataclass(frozen=True)
class _Shifted:
    place: Place
    rows: int

    def __call__(self, row: int) -> str:
        return self.place(row + self.rows)


def positions(width: int) -> list[str]:
    """The names of the columns in a table with no header."""
    return [str(at + 1) for at in range(width)]


def lengths_of(lists: pa.Array) -> np.ndarray:
    """The length of each list, and 0 for a null."""
    return pc.fill_null(pc.list_value_length(lists), 0).to_numpy()


def as_lists(lengths: np.ndarray, values: pa.Array | np.ndarray) -> pa.Array:
    """Values cut into lists of these lengths."""
    return pa.LargeListArray.from_arrays(offsets_of(lengths), values)


def distinct_names(header: Sequence[str]) -> list[str]:
    """Trimmed names. A repeated one gains a mark that role matching ignores, so that it is still a rival."""
    names: list[str] = []
    for position, cell in enumerate(header):
        name = cell.strip() or f"Unnamed: {position}"
        while name in names:
            name += "*"
        names.append(name)
    return names
