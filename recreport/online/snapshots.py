"""Rows that hold a user's total, so far or in all, which would count their other rows again."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.filters import FILLED, is_blank
from recreport.inputs.ids import encode
from recreport.inputs.roles import is_answered
from recreport.inputs.table import Table
from recreport.online.times import event_columns, row_times
from recreport.study import Source
from recreport.support.arrays import distinct_values

_ADDED = ("click", "conversion", "revenue")
_MOST_ROWS, _MOST_LABELS = 100_000, 50
_LEAST_CARRIED, _LEAST_RISES = 20, 10
_MOST_FALLS = 0.03
"""A refund can lower a running total."""


def refuse_running_totals(table: Table, outcomes: Iterable[str]) -> None:
    """Stop if one of these outcomes all but never falls from one of a user's rows to the next."""
    names = [name for name in outcomes if name in table or name in table.others]
    if "user" not in table or not names or len((users := table.ids("user")).distinct) == len(table):
        return
    if len(table) > _MOST_ROWS:
        table = table.rows_where(users.recode() % (len(table) // _MOST_ROWS + 1) == 0)
    if (times := row_times(table)) is None:
        return
    user = table.ids("user").recode()
    for name in filter(table.is_numeric, names):
        if is_running_total(user, times, table.numbers(name, blanks=True)):
            raise ask(
                f"In {table.label}, a user's '{table.roles.get(name, name)}' hardly ever falls over time. "
                "A running total would count again in each later row, so keep only each user's last.",
                {"Each row is an amount of its own": {"online": {"duplicates": "keep"}}},
            )


def is_running_total(user: Codes, time: Floats, values: Floats) -> bool:
    """Return whether values rise and stay. One rise from 0 is not enough: rows may end at a purchase."""
    order = np.lexsort((time, user))
    user, time, values = user[order], time[order], values[order]
    follows = (user[1:] == user[:-1]) & (time[1:] > time[:-1])
    before, after = values[:-1][follows], values[1:][follows]
    is_carried, rises, falls = (before > 0) & ~np.isnan(after), after > before, after < before
    if is_carried.sum() < _LEAST_CARRIED or falls.sum() > _MOST_FALLS * min(is_carried.sum(), rises.sum()):
        return False
    # A few fixed prices may well recur, as a subscription's does.
    return bool(max((rises & is_carried).sum(), len(distinct_values(after[rises]))) >= _LEAST_RISES)


def refuse_subtotals(table: Table, source: Source) -> None:
    """Stop if some of each user's rows add up to their others, as `GROUP BY ROLLUP` writes them."""
    if "user" not in table or len(table.ids("user").distinct) == len(table):
        return
    user = table.ids("user").recode()
    for column, mark, is_total, kept in _possible_totals(table, source):
        for name in filter(table.is_numeric, [*filter(table.__contains__, _ADDED), *table.others]):
            try:
                values = np.nan_to_num(table.numbers(name, blanks=True))
            except UserError:
                continue
            total, parts = (np.bincount(user, values * rows) for rows in (is_total, ~is_total))
            # With a single other row, any attribute of the user would pass for a total.
            is_sum = (total != 0) & (np.bincount(user, (values != 0) & ~is_total) > 1)
            if is_sum.sum() >= _LEAST_RISES and np.allclose(total, parts, rtol=1e-3, atol=0.01):
                raise ask(
                    f"In {table.label}, the rows with {mark} hold the sum of their user's other "
                    "rows, which would count twice.",
                    {"Leave those rows out": {"where": {column: kept}}},
                    source,
                )


def _possible_totals(table: Table, source: Source) -> Iterator[tuple[str, str, NDArray[np.bool_], list[str]]]:
    """A column, a mark in it, the rows that have the mark, and the `where` values that keep the rest."""
    users, times = len(table.ids("user").distinct), event_columns(table)
    for column in dict.fromkeys([*times, *table.others]):
        if is_answered(source, column) or pa.types.is_nested(table.column(column).type):
            continue
        if column not in times and len(pc.unique(table.column(column)[:_MOST_ROWS])) > _MOST_LABELS:
            continue
        if _marks_no_total(table.column(column), users):
            continue
        cells = table.text(column)
        if (blank := is_blank(cells)).any():
            yield column, f"a blank '{column}'", blank, [FILLED]
        counts = pc.value_counts(cells.drop_null())
        labels = counts.field("values")
        # A total's label, in whatever language, comes once for each user.
        for label in labels.filter(pc.equal(counts.field("counts"), users))[:_MOST_LABELS].to_pylist():
            kept = [one for one in labels.sort()[:_MOST_LABELS].to_pylist() if one != label]
            yield (
                column,
                f"'{label}' in '{column}'",
                np.asarray(pc.equal(cells, label).fill_null(False)),
                kept,
            )


def _marks_no_total(column: pa.ChunkedArray, users: int) -> bool:
    """Whether these are stored times, of which none is blank or common. That spares writing each as text."""
    if not pa.types.is_timestamp(column.type) or column.null_count:
        return False
    return bool(pc.max(pc.value_counts(column).field("counts")).as_py() < users)


def refuse_arms_totals(table: Table) -> None:
    """Stop if one row of every arm holds the sum of that arm's others, whatever the row is called."""
    if "arm" not in table or len(arms := (cells := encode(table.text("arm"))).dictionary) < 2:
        return
    arm = np.asarray(cells.indices)
    for name in filter(table.__contains__, _ADDED):
        try:
            values = np.nan_to_num(table.numbers(name, blanks=True))
        except UserError:
            continue
        largest = np.zeros(len(arms))
        np.maximum.at(largest, arm, values)
        is_full = np.bincount(arm, values != 0) > _LEAST_RISES
        if is_full.sum() > 1 and np.allclose(2 * largest[is_full], np.bincount(arm, values)[is_full], 1e-4):
            problem = "this row holds the sum of its arm's other rows. Remove each arm's total"
            table.fail(int(np.argmax(is_full[arm] & (values == largest[arm]))), name, problem)
