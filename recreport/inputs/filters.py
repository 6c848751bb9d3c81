"""A file's `where:` setting, which keeps the rows that have certain values."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.errors import UserError, nearest
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import RowSubset, Sheet, with_pieces
from recreport.inputs.ids import as_text
from recreport.inputs.roles import column_called
from recreport.inputs.words import MISSING

FILLED = "(filled)"
"""In `where:`, this stands for every value that is not blank."""
BLANK = "(blank)"


def is_blank(cells: pa.Array) -> NDArray[np.bool_]:
    """Return which cells of text are empty, or hold a program's word for that, such as NULL."""
    return np.asarray(pc.match_substring_regex(cells, MISSING, ignore_case=True).fill_null(True))


def keep_rows(sheet: Sheet, where: Mapping[str, Sequence[str]]) -> Sheet:
    """The sheet with only the rows that have, in each named column, one of its values in any letter case."""
    if not where:
        return sheet
    wanted = {column_called(name, sheet.names, sheet.label): values for name, values in where.items()}
    with reading(sheet.label):
        pieces = [piece for piece in _filter(sheet, wanted) if piece.rows]
    if not pieces:
        raise UserError(f"{sheet.label} has no row that meets all of its `where:` setting.")
    return with_pieces(sheet, pieces)


def _filter(sheet: Sheet, wanted: Mapping[str, Sequence[str]]) -> Iterator[RowSubset]:
    seen: dict[str, set[str]] = {name: set() for name in wanted}
    for piece in sheet.pieces():
        data = piece.read(list(wanted))
        kept = np.ones(len(data), bool)
        for name, values in wanted.items():
            cells = plain_spelling(data[name].combine_chunks())
            kept &= meets(cells, values)
            seen[name].update(pc.unique(cells).drop_null().to_pylist())
        yield RowSubset(piece, np.flatnonzero(kept))
    # A misspelt value among several would otherwise drop its rows unnoticed.
    for name, values in wanted.items():
        for value in plain_spelling(pa.array(values, pa.string())).drop_null().to_pylist():
            if value not in seen[name] and value not in (FILLED, BLANK):
                hint = nearest(value, sorted(seen[name]))
                raise UserError(f"{sheet.label} has no row whose '{name}' is '{value}'. {hint}")


def meets(cells: pa.Array, values: Sequence[str]) -> NDArray[np.bool_]:
    """Return which cells, in their `plain_spelling`, a `where:` with these values keeps."""
    matches = np.asarray(pc.is_in(cells, plain_spelling(pa.array(values, pa.string()))))
    if BLANK in values:
        matches = matches | is_blank(cells)
    return matches | ~is_blank(cells) if FILLED in values else matches


def plain_spelling(values: pa.Array) -> pa.Array:
    """Text without what varies as it is typed or exported: case, width, quotation marks and a full stop."""
    text = pc.utf8_lower(pc.utf8_normalize(as_text(values), "NFKC"))
    return pc.utf8_rtrim(pc.utf8_trim(text, "\"'"), ".")
