"""Records, and lists of them, that are written as JSON in one cell: `[{"item_id": 5, "score": 0.9}]`."""

import ast
import json
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.formats.list_cells import compound, matching
from recreport.inputs.formats.records import column
from recreport.inputs.formats.sheet import Place, Sheet, as_lists, converted
from recreport.inputs.ids import as_text, holds_text
from recreport.inputs.roles import ITEM
from recreport.inputs.words import RANKING_METRIC

_NUMPY_NUMBER = re.compile(r"\bnp\.(?:float|int)\d+(?=\()")
_RESULT = re.compile(r"(?P<name>[A-Za-z][\w@]*) ?[:=] ?(?P<value>-?\d*\.?\d+(?:e-?\d+)?)(?:[,;\s]+|$)")


def with_records_parsed(sheet: Sheet, name: str | None) -> Sheet:
    """The sheet with the column `name` as lists of records, if its cells are JSON's text for them."""
    if (
        name is None
        or sheet.guessed
        or not holds_text(sheet.types.get(name, pa.string()))
        or not (head := sheet.head())
    ):
        return sheet
    if not len(cells := matching(compound(head[name]), r'^\[\s*\{\s*"[^"]*"\s*:')):
        return sheet
    fields = list(
        dict.fromkeys(key for cell in cells.to_pylist() for one in _records(cell) or () for key in one)
    )
    if not any(ITEM.has_name(field) or field == "id" for field in fields):
        return sheet

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        records, lengths = [], []
        for row, cell in enumerate(as_text(data[name].combine_chunks()).to_pylist()):
            if (own := _records(cell or "[]")) is None:
                raise UserError(f"{place(row)}: expected a list of records in JSON, as in the other rows.")
            records += own
            lengths.append(len(own))
        values = [column([record.get(field) for record in records]) for field in fields]
        lists = as_lists(np.array(lengths, int), pa.StructArray.from_arrays(values, fields))
        return data.set_column(data.column_names.index(name), name, lists)

    kind = pa.large_list(pa.struct(dict.fromkeys(fields, pa.string())))
    parsed = converted(sheet, sheet.names, convert, sheet.types | {name: kind})
    return replace(parsed, roles=sheet.roles, remarks=sheet.remarks)


def _records(cell: str) -> list[dict[str, Any]] | None:
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) and all(isinstance(one, dict) for one in value) else None


def with_objects_parsed(sheet: Sheet) -> Sheet:
    """The sheet with each column of JSON objects, such as an event's properties, as a record of texts."""
    if not (head := sheet.head()):
        return sheet
    texts = [name for name in sheet.names if holds_text(head[name].type)]
    names = [name for name in texts if any(_objects(head[name][:1]) or ())]
    keys: dict[str, dict[str, Any]] = {name: {} for name in names}
    # A key may first appear on any row.
    for piece in sheet.pieces() if names else ():
        data = piece.read(names)
        for name in list(keys):
            if (objects := _objects(data[name])) is None:
                del keys[name]
            else:
                keys[name] |= {key: pa.string() for one in objects for key in one}
    if not keys:
        return sheet
    kinds = {name: pa.struct(fields) for name, fields in keys.items()}

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        for name, kind in kinds.items():
            data = data.set_column(data.column_names.index(name), name, pa.array(_objects(data[name]), kind))
        return data

    return replace(converted(sheet, sheet.names, convert, sheet.types | kinds), remarks=sheet.remarks)


def _objects(cells: pa.ChunkedArray) -> list[dict[str, str | None]] | None:
    """Each cell's object, with its values as text. None if a cell holds something else."""
    try:
        values = [_object(cell or "{}") for cell in as_text(cells.combine_chunks()).to_pylist()]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    if not all(isinstance(one, dict) for one in values):
        return None
    return [
        {
            key: cell if isinstance(cell, str | None) else json.dumps(cell, default=str)
            for key, cell in one.items()
        }
        for one in values
    ]


def _object(cell: str) -> Any:
    """JSON, or a dictionary as Python prints it, which is how pandas saves RecBole's `test_result`."""
    if _RESULT.match(line := cell.strip("() ")) and not _RESULT.sub("", line):
        # A line of a log, such as `HR@10:0.31,NDCG@10:0.18`.
        results = _RESULT.findall(line)
        if len(dict(results)) == len(results) and any(
            re.fullmatch(RANKING_METRIC, key) for key, _ in results
        ):
            return dict(results)
    if not cell.startswith(("{'", "OrderedDict(")):
        return json.loads(cell)
    pairs = dict(ast.literal_eval(_NUMPY_NUMBER.sub("", cell.removeprefix("OrderedDict"))))
    return {str(key): value for key, value in pairs.items()}
