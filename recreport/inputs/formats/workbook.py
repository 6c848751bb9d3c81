"""Excel workbooks."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import count, takewhile, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from recreport.errors import UserError, nearest
from recreport.inputs.asking import ask
from recreport.inputs.formats.header import filled, find_header
from recreport.inputs.formats.headerless import read_unnamed
from recreport.inputs.formats.sheet import SAMPLE_ROWS, PieceInMemory, Sheet
from recreport.inputs.roles import Schema, fold
from recreport.study import Source

_EACH_SHEET = re.compile(r"\{(\w+)\}")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_TOLD_APART_BY = ("arm", "system", "rater", "period", "dataset")


def open_workbook(path: Path, source: Source, schema: Schema) -> list[tuple[Sheet, dict[str, str]]]:
    """The sheets to read, each with the column that its name gives if `sheet` is a pattern like {system}."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        fits = {sheet.title: _known_names(sheet, schema) for sheet in book.worksheets}
        if source.sheet in fits or not (pattern := _EACH_SHEET.fullmatch(source.sheet or "")):
            return [(_read(book[_chosen(fits, source, schema, path.name)], path.name, source, schema), {})]
        # A sheet of notes may well have one word that is a column's name.
        least = min(2, max(fits.values()))
        return [
            (_read(book[name], f"{path.name}, sheet '{name}'", source, schema), {pattern[1]: name})
            for name in fits
            if fits[name] >= least
        ]


def _known_names(worksheet: Any, schema: Schema) -> int:
    """The most names of wanted columns in one row. Over several, a value such as "treatment" would count."""
    top, known = worksheet.iter_rows(max_row=30, values_only=True), schema.known_names
    return max((len({fold(_text(cell)) for cell in row} & known) for row in top), default=0)


def _chosen(fits: dict[str, int], source: Source, schema: Schema, label: str) -> str:
    """The sheet that the source names; otherwise the one whose header names most of the wanted columns."""
    if source.sheet is not None:
        if source.sheet not in fits:
            raise UserError(f"{label} has no sheet '{source.sheet}'. {nearest(source.sheet, list(fits))}")
        return source.sheet
    best = [name for name in fits if fits[name] == max(fits.values())]
    if len(best) > 1 and fits[best[0]]:
        roles = [role.name for role in schema.roles if role.name in _TOLD_APART_BY]
        readings = {f"Only '{name}'": {"sheet": name} for name in best[:2]}
        readings |= {
            f"Each sheet is one {role.replace('dataset', 'data set')}": {"sheet": f"{{{role}}}"}
            for role in roles
        }
        raise ask(f"{label}: both '{best[0]}' and '{best[1]}' could be meant.", readings, source)
    return best[0]


def _read(worksheet: Any, label: str, source: Source, schema: Schema) -> Sheet:
    worksheet.reset_dimensions()
    rows = [[_text(cell) for cell in row] for row in worksheet.iter_rows(values_only=True)]
    return sheet_of_rows(rows, label, source, schema, partial(_fill_merged_labels, worksheet, rows))


def sheet_of_rows(
    rows: list[list[str]],
    label: str,
    source: Source,
    schema: Schema,
    fill: Callable[[int], None] | None = None,
) -> Sheet:
    """A grid of text as a sheet. `fill` may complete the rows, given where the header ends."""
    width = max(map(len, rows), default=0)
    top = [row + [""] * (width - len(row)) for row in rows[:SAMPLE_ROWS]]
    header = find_header(top, schema, source.columns.values(), label)
    if fill:
        fill(header.data_start)
    numbers = [at for at in range(header.data_start, len(rows)) if filled(rows[at])]
    cells = zip_longest(header.names, *(rows[at] for at in numbers))
    table = pa.table(
        {name: pa.array([cell or None for cell in column], pa.string()) for name, *column in cells}
    )
    piece = PieceInMemory(table, lambda row: f"{label}, row {numbers[row] + 1}")
    sheet = Sheet(label, header.names, lambda: [piece], lambda: table[:SAMPLE_ROWS] or None)
    return sheet if header.is_typed else read_unnamed(sheet, source, schema)


def _fill_merged_labels(worksheet: Any, rows: list[list[str]], data_start: int) -> None:
    """Give each row the label that is merged down its first columns, as pandas writes an index.

    A merged cell further right may be a total, which must count once.
    """
    from openpyxl.utils import range_boundaries

    # When it streams a sheet, openpyxl has no public way to the merged cells.
    with worksheet._get_source() as stream:
        areas = [range_boundaries(area.decode()) for area in _MERGED.findall(stream.read())]
    spans = defaultdict(list)
    for left, top, right, bottom in areas:
        if left == right and data_start < top <= len(rows):
            spans[left - 1].append(rows[top - 1 : bottom])
    for column in takewhile(spans.__contains__, count()):
        for first, *rest in spans[column]:
            for row in filter(filled, rest):
                row[column : column + 1] = first[column : column + 1] or [""]


def _text(cell: Any) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
