"""Cells that hold lists, as tables and spreadsheets write them."""

import ast
import csv
import re

import pyarrow as pa

from recreport.inputs.ids import as_text, is_list
from recreport.inputs.table import Table
from recreport.inputs.words import is_missing

STEP = " → "
"""What stands between the nodes of a path."""
TEXT_LISTS = pa.list_(pa.string())
_NUMBERS = re.compile(r"[\d\s.eE+-]+")
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_NUMPY_SCALAR = re.compile(rf"\bnp\.(?:str_|u?int\d+|float\d+)\(({_QUOTED.pattern}|[^()]*)\)")
_R_VECTOR = re.compile(r'c\(".*"\)')
_ELEMENT = r'(?:"(?:[^"\\\n]|\\.)*"|[^\s"\'{},][^"{},\n]*)'
POSTGRES_ARRAY = rf"^\{{(?:{_ELEMENT}(?:,{_ELEMENT})*)?\}}$"
"""It quotes only the values that need it: `{toys,"home, garden"}`."""


def id_cells(table: Table, key: str) -> pa.Array:
    ids = table.ids(key)
    return ids.distinct.take(ids.recode())


def list_cells(table: Table, key: str, separators: str = "|;,，、") -> pa.Array:
    """Each cell's values: a stored list, a printed one, or text cut at the column's first separator."""
    column = table.column(key).combine_chunks()
    if is_list(column.type):
        inner = column.type.value_type
        if pa.types.is_nested(inner):
            return pa.array([_values(cell or []) for cell in column.to_pylist()], TEXT_LISTS)
        cells = pa.LargeListArray.from_arrays(column.offsets.cast(pa.int64()), as_text(column.values))
        return pa.array([list(filter(None, cell or [])) for cell in cells.to_pylist()], TEXT_LISTS)
    encoded = table.text(key).fill_null("").dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    separator = next((mark for mark in separators if any(mark in text for text in texts)), None)
    if separator is None and all(_NUMBERS.fullmatch(text.strip("[]") or " ") for text in texts):
        separator = " "
    return pa.array([_split(text, separator) for text in texts], TEXT_LISTS).take(encoded.indices)


def _split(text: str, separator: str | None) -> list[str]:
    if is_missing(text):
        return []
    if re.match(POSTGRES_ARRAY, text):
        return _values([one for one in next(csv.reader([text[1:-1]], escapechar="\\")) if one != "NULL"])
    text = _NUMPY_SCALAR.sub(r"\1", text)
    if _R_VECTOR.fullmatch(text):
        text = f"[{text[2:-1]}]"
    if text[:1] + text[-1:] in ("[]", "{}", "()"):
        # NumPy prints no commas, and Python would run its strings together.
        if not _QUOTED.sub("", text[1:-1]).strip():
            return _values([single or double for single, double in _QUOTED.findall(text)])
        try:
            parsed = ast.literal_eval(text)
            return _values(list(parsed) if isinstance(parsed, list | tuple | set) else [text[1:-1]])
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            text = text[1:-1]
    if is_missing(text) or text == "set()":
        return []
    return _values(text.split(separator) if separator else [text])


def _values(cell: list) -> list[str]:
    """A value that is itself a list is a path."""
    values = (
        STEP.join(map(str, part)) if isinstance(part, list | tuple) else str(part).strip() for part in cell
    )
    return [value for value in values if value]
