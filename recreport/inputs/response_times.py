"""Columns such as `clicked_at`, which hold a time where something happened and a blank elsewhere."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.inputs.filters import is_blank
from recreport.inputs.formats.sheet import SAMPLE_ROWS
from recreport.inputs.spare import holds_times
from recreport.inputs.table import Table

# Databases write a date such as 0000-00-00, 1900-01-01, 1970-01-01 or 9999-12-31 where they allow no blank.
_NO_LOGS_YEAR = r"(0\d{3}|1[0-8]\d\d|19[0-6]\d|1970|2099|2[1-9]\d\d|[3-9]\d{3})"
_STAND_IN = rf"^(0(\.0+)?$|{_NO_LOGS_YEAR}[-/.]\d\d?[-/.]|\d\d?[-/.]\d\d?[-/.]{_NO_LOGS_YEAR}\b)"


def _is_stand_in(table: Table, name: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(table.text(name), _STAND_IN).fill_null(False))


def is_timed(table: Table, name: str) -> NDArray[np.bool_]:
    """Return the rows that hold neither a blank nor a stand-in for one."""
    return ~is_blank(table.text(name)) & ~_is_stand_in(table, name)


def holds_response_times(table: Table, name: str) -> bool:
    """Return whether a column has times, and nothing else but blanks and their stand-ins."""
    return holds_times(table.rows_where(is_timed(table, name)), name)


def holds_response_dates(table: Table, name: str) -> bool:
    """Return whether the first rows hold dates. Large numbers do not count, since they may be amounts."""
    head = table.rows_where(np.arange(len(table)) < SAMPLE_ROWS)
    head = head.rows_where(is_timed(head, name))
    return holds_times(head, name) and not head.text(name)[0].as_py().replace(".", "", 1).isdigit()


def refuse_stand_ins(table: Table, name: str) -> None:
    """Beside blanks, such a date could also be a response whose time was lost."""
    if (is_odd := _is_stand_in(table, name)).any():
        row = int(is_odd.argmax())
        problem = (
            f"'{table.text(name)[row].as_py()}' is no real time, as in {is_odd.sum():,} of the rows. "
            "Leave it blank where nothing happened, or export a column of 1 and 0"
        )
        table.fail(row, name, problem)
