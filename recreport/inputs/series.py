"""Split a table of scores or means into the rows and values of each system and measure."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.matching import plain_names
from recreport.inputs.roles import listed, without_type
from recreport.inputs.scenarios import rows_by_code
from recreport.inputs.table import Table
from recreport.inputs.training_runs import codes_of
from recreport.support import limits

Series = dict[tuple[str, str], tuple[Codes, Floats]]
"""For each system and measure, its rows of the table and their values."""
WIDE_MEASURE = "score"
"""The measure's name in a file with one column for each system."""


def read_series(table: Table, numeric: list[str]) -> Series:
    """The rows and values of each system and measure."""
    if "value" in table:
        numeric = [table.roles["value"], *([] if "measure" in table else numeric)]
    if not numeric and (nested := [one.name for one in table.data.schema if pa.types.is_nested(one.type)]):
        raise UserError(
            f"{table.label} has lists or records under {listed(nested, 3)}, where numbers should be. "
            "Save a record for each system and user, or for each system and data set."
        )
    for column in () if numeric else table.others:
        if pc.all(pc.match_substring_regex(table.text(column), r"^\[[-\d.e]+[, ][-\d.e, ]+\]$")).as_py():
            raise UserError(
                f"{table.label} has a list of numbers in each cell of '{column}'. Give each number a row "
                "of its own, with a `seed` or `user` column to tell them apart."
            )
    if not numeric:
        raise UserError(
            f"{table.label} has no column of numbers; its columns are {listed(table.data.column_names)}. "
            "It needs one header row, and one number in each cell."
        )
    values = {without_type(name): table.numbers(name, blanks=True) for name in numeric}
    series, by_system = {}, _labelled(table, "system", np.arange(len(table)))
    _refuse_stray_spelling(table, by_system)
    for system, system_rows in by_system.items():
        for measure, rows in _labelled(table, "measure", system_rows).items():
            for column, numbers in values.items():
                name = (system, measure or column) if system else (column, measure or WIDE_MEASURE)
                series[name] = rows, numbers[rows]
    return series


def _refuse_stray_spelling(table: Table, by_system: dict[str, Codes]) -> None:
    """A few rows of `OLD` or `Old.` would become a system of their own, and be lost to `Old`."""
    commonest: dict[str, str] = {}
    names = sorted(by_system, key=lambda name: -len(by_system[name]))
    for name, plain in zip(names, plain_names(names), strict=True):
        usual, rows = commonest.setdefault(plain, name), by_system[name]
        if name != usual and (
            2 * len(rows) <= len(by_system[usual]) or _share_no_run(table, rows, by_system[usual])
        ):
            problem = f"'{name}' seems to be '{usual}'. Spell them alike, or give them names that differ more"
            table.fail(int(rows[0]), "system", problem)


def _share_no_run(table: Table, rows: Codes, others: Codes) -> bool:
    """Whether two names divide the data sets and seeds between them, as those of two systems would not."""
    run = codes_of(table, "dataset", "seed", "repetition")
    return not np.isin(run[rows], run[others]).any()


def _labelled(table: Table, role: str, rows: Codes) -> dict[str, Codes]:
    """These rows by their label, in order of first appearance."""
    if role not in table:
        return {"": rows}
    ids = table.ids(role)
    limits.refuse_over(len(ids.distinct), limits.SYSTEMS, f"{role}s in {table.label}")
    shares = [rows[share] for share in rows_by_code(ids.recode()[rows], len(ids.distinct))]
    found = [
        (label, share) for label, share in zip(ids.distinct.to_pylist(), shares, strict=True) if len(share)
    ]
    return dict(sorted(found, key=lambda pair: pair[1][0]))


def without_copies(series: Series, unit: Codes) -> tuple[Series, int]:
    """Each unit's value once, and the number of copies. If any repeat differs, none is taken for a copy."""
    single, copies = dict(series), 0
    for name, (rows, values) in series.items():
        if np.bincount(unit[rows]).max() > 1:
            _, first, own = np.unique(unit[rows], return_index=True, return_inverse=True)
            if not np.array_equal(values, values[first][own], equal_nan=True):
                return series, 0
            first.sort()
            single[name], copies = (rows[first], values[first]), copies + len(rows) - len(first)
    return single, copies
