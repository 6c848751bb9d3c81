"""The columns that have no role, and which of them could change a result if they had one."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import RowPlace, Sheet
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import RANK, TIMESTAMP, Schema, fold, without_type
from recreport.inputs.table import Table

_ID = re.compile(r"(?i:(^|[\W_])(id|idx|index|code))$|[a-z](Id|ID)$")
_BOOKKEEPING = Schema([TIMESTAMP, RANK]).known_names | {
    *("year", "month", "week", "day", "weekday", "hour", "age", "zip", "seed", "row", "propensity"),
    *("propensityscore", "releaseyear"),
}
# Seconds since 1970 have had nine digits or more since 1973.
_LEAST_TIME = 1e8


def spare_head(sheet: Sheet, roles: dict[str, str]) -> Table | None:
    """The first rows of the flat columns that have no role, but for those named as ids, times or places."""
    names = [
        name
        for name in sheet.names
        if name not in roles.values()
        and not (fold(name) in _BOOKKEEPING or _ID.search(without_type(name)))
        and not (name in sheet.types and pa.types.is_nested(sheet.types[name]))
    ]
    with reading(sheet.label):
        head = sheet.head() if names else None
    if head is None:
        return None
    flat = [name for name in names if name in head.column_names]
    return Table(sheet.label, head.select(flat), {}, RowPlace(sheet.label))


def may_be_numbers(head: Table, name: str) -> bool:
    """Whether the rest of a column must be read to tell, since its first rows are numbers or blank."""
    return head.is_numeric(name) or head.text(name).null_count == len(head)


def varying_numbers(table: Table, names: Iterable[str]) -> dict[str, Floats]:
    """Of these columns, those that hold several numbers and are not times. A blank is NaN."""
    columns = {}
    for name in names:
        try:
            values = as_numbers(table.column(name)).astype(np.float64, copy=False)
        except BadNumber:
            # A stray word does not make a column of numbers any less of a candidate.
            if not table.is_numeric(name):
                continue
            values = _numbers_among(table.text(name))
        if not np.isnan(values).all() and (values != values[0]).any() and np.nanmin(values) < _LEAST_TIME:
            columns[name] = values
    return columns


def _numbers_among(text: pa.Array) -> Floats:
    is_number = pc.match_substring_regex(text, r"^-?\d+([.,]\d+)?$")
    numbers = pc.replace_substring(pc.if_else(is_number, text, None), ",", ".").cast(pa.float64())
    return np.asarray(numbers.to_numpy(zero_copy_only=False))
