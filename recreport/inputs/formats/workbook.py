"""Excel workbooks."""

import warnings
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from recreport.errors import UserError, nearest
from recreport.inputs.formats.header import filled, find_header
from recreport.inputs.formats.headerless import read_unnamed
from recreport.inputs.formats.sheet import SAMPLE_ROWS, PieceInMemory, Sheet
from recreport.inputs.roles import Schema, fold
from recreport.study import Source


def open_workbook(path: Path, source: Source, schema: Schema) -> Sheet:
    """The sheet that the source names; otherwise the one whose header names most of the wanted columns."""
    import openpyxl

    def known_names(name: str) -> int:
        top = book[name].iter_rows(max_row=30, values_only=True)
        # One row counts, since a value such as "treatment" is a known name too.
        return max((len({fold(_text(cell)) for cell in row} & schema.known_names) for row in top), default=0)

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        names = [sheet.title for sheet in book.worksheets]
        if source.sheet is not None and source.sheet not in names:
            raise UserError(f"{path.name} has no sheet '{source.sheet}'. {nearest(source.sheet, names)}")
        fits = {name: known_names(name) for name in ([source.sheet] if source.sheet else names)}
        best = [name for name in fits if fits[name] == max(fits.values())]
        if len(best) > 1 and fits[best[0]]:
            raise UserError(
                f"{path.name}: both '{best[0]}' and '{best[1]}' could be meant. Choose with `sheet:`."
            )
        book[best[0]].reset_dimensions()
        rows = [[_text(cell) for cell in row] for row in book[best[0]].iter_rows(values_only=True)]
    width = max(map(len, rows), default=0)
    top = [row + [""] * (width - len(row)) for row in rows[:SAMPLE_ROWS]]
    header = find_header(top, schema, source.columns.values(), path.name)
    numbers = [at for at in range(header.data_start, len(rows)) if filled(rows[at])]
    cells = zip_longest(header.names, *(rows[at] for at in numbers))
    table = pa.table(
        {name: pa.array([cell or None for cell in column], pa.string()) for name, *column in cells}
    )
    piece = PieceInMemory(table, lambda row: f"{path.name}, row {numbers[row] + 1}")
    sheet = Sheet(path.name, header.names, lambda: [piece], lambda: table[:SAMPLE_ROWS] or None)
    return sheet if header.is_typed else read_unnamed(sheet, source, schema)


def _text(cell: Any) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
