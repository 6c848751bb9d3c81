"""Cells written as `="007"`, which keeps a spreadsheet from changing them."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.formats.sheet import Place, Sheet, converted

_GUARDED = r'^="([^"]*)"$'


def unguarded(sheet: Sheet, first_rows: Iterable[list[str]]) -> Sheet:
    """Return a sheet of text with such cells as a spreadsheet shows them, if its first rows have any."""
    if not any(cell.startswith('="') and re.match(_GUARDED, cell) for row in first_rows for cell in row):
        return sheet

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        shown = [pc.replace_substring_regex(column, _GUARDED, r"\1") for column in data.columns]
        return pa.table([pc.if_else(pc.equal(one, ""), None, one) for one in shown], data.column_names)

    return converted(sheet, sheet.names, convert)
