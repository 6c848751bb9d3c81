"""The columns that have no role, and which of them could change a result if they had one."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import SAMPLE_ROWS, RowPlace, Sheet
from recreport.inputs.ids import as_text
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import RANK, TIMESTAMP, Schema, fold, without_type
from recreport.inputs.table import Table
from recreport.inputs.vocabulary import names_context

_ID = re.compile(r"(?i:(^|[\W_])(id|idx|index|code))$|[a-z](Id|ID)$")
_BOOKKEEPING = Schema([TIMESTAMP, RANK]).known_names | {"seed", "row", "propensity", "propensityscore"}
_BY_CHANCE = 1e-4
# Seconds since 1970 have had nine digits or more since 1973.
_LEAST_TIME = 1e8
_TIME = r"^(\d{9,}(\.\d+)?$|\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d)"


def is_id(name: str) -> bool:
    """Whether a column is named as one of ids."""
    return bool(_ID.search(without_type(name)))


def is_bookkeeping(name: str) -> bool:
    """Whether a column is named as one of ids, times, positions or context, which judge no item."""
    return fold(name) in _BOOKKEEPING or is_id(name) or names_context(name)


def spare_head(sheet: Sheet, roles: dict[str, str]) -> Table | None:
    """The first rows of the columns that have no role and hold one value for each item."""
    names = [name for name in sheet.names if name not in roles.values()]
    with reading(sheet.label):
        head = sheet.head() if names else None
    if head is None:
        return None
    # A list that runs parallel to the items is flat by now.
    flat = [name for name in names if name in head.column_names and not pa.types.is_nested(head[name].type)]
    return Table(sheet.label, head.select(flat), {}, RowPlace(sheet.label))


def varies_within(owner: Codes, values: np.ndarray) -> bool:
    """Whether some owner, such as a user, has rows with different values. NaN equals itself here."""
    one_value = np.empty(int(owner.max(initial=0)) + 1, values.dtype)
    one_value[owner] = values
    return not np.array_equal(one_value[owner], values, equal_nan=True)


def is_attribute(owner: Codes, values: np.ndarray) -> bool:
    """Whether values describe their owner, as a genre does an item: owners recur, each with one value."""
    return int(np.bincount(owner).max(initial=0)) > 1 and not varies_within(owner, values)


def is_surely_attribute(owner: Codes, values: np.ndarray) -> bool:
    """As `is_attribute`, where owners recur so often that their values cannot agree by chance."""
    if not is_attribute(owner, values):
        return False
    shares = np.unique(values, return_counts=True)[1] / len(values)
    repeats = len(owner) - np.count_nonzero(np.bincount(owner))
    return bool((shares**2).sum() ** repeats < _BY_CHANCE)


def holds_times(table: Table, name: str) -> bool:
    """Whether a column's first values are all dates, or seconds since 1970 or a finer unit."""
    cells = as_text(table.column(name).drop_null()[:SAMPLE_ROWS].combine_chunks()).drop_null()
    return bool(pc.all(pc.match_substring_regex(cells, _TIME)).as_py())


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
