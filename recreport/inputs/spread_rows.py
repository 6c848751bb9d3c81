"""The unlabelled rows in which a paper's table prints each mean's spread beneath it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.inputs.formats.sheet import RowSubset, Sheet, with_pieces
from recreport.inputs.ids import as_text, holds_text

_SPREAD = r"^\s*(\(\s*±?\s*\d*\.\d+\s*\)|(±|\+/-)\s*\d*\.\d+)\s*$"


def without_spread_rows(sheet: Sheet) -> Sheet:
    """Return the sheet without rows such as `,(0.002),(0.001)`, which name nothing and hold only spreads."""
    head = sheet.head()
    if not head or not (found := _are_spreads(head)).any() or found[0]:
        return sheet
    pieces = [RowSubset(one, np.flatnonzero(~_are_spreads(one.read(sheet.names)))) for one in sheet.pieces()]
    return replace(with_pieces(sheet, pieces), remarks=[*sheet.remarks, "rows of spreads left out"])


def _are_spreads(rows: pa.Table) -> NDArray[np.bool_]:
    possible, has_spread = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    for at, column in enumerate(rows.columns):
        fits = np.asarray(column.is_null())
        if holds_text(column.type):
            cells = as_text(column.combine_chunks()).fill_null("")
            is_spread = np.asarray(pc.match_substring_regex(cells, _SPREAD)) & (at > 0)
            fits, has_spread = np.asarray(pc.equal(cells, "")) | is_spread, has_spread | is_spread
        if not (possible := possible & fits).any():
            break
    return possible & has_spread
