"""Rows that hold a user's total, so far or in all, which would count their other rows again."""

from collections.abc import Iterable

import numpy as np

from recreport.data import Codes, Floats
from recreport.inputs.asking import ask
from recreport.inputs.filters import FILLED, is_blank
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.online.times import event_columns, row_times
from recreport.study import Source

_MOST_ROWS = 100_000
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
    return bool(max((rises & is_carried).sum(), len(np.unique(after[rises]))) >= _LEAST_RISES)


def refuse_subtotals(table: Table, source: Source) -> None:
    """Stop if each user's rows with no time add up to their other rows, as `GROUP BY ROLLUP` writes them."""
    if "user" not in table or len(table.ids("user").distinct) == len(table):
        return
    for column in event_columns(table):
        if fold(column) in map(fold, source.where) or not (undated := is_blank(table.text(column))).any():
            continue
        user = table.ids("user").recode()
        for name in filter(
            table.is_numeric, [*filter(table.__contains__, ("click", "revenue")), *table.others]
        ):
            values = np.nan_to_num(table.numbers(name, blanks=True))
            total, parts = (np.bincount(user, values * rows) for rows in (undated, ~undated))
            # With a single dated row, any attribute of the user would pass for a total.
            is_sum = (total != 0) & (np.bincount(user, (values != 0) & ~undated) > 1)
            if is_sum.sum() >= _LEAST_RISES and np.allclose(total, parts, rtol=1e-3, atol=0.01):
                raise ask(
                    f"In {table.label}, the rows with a blank '{column}' hold the sum of their user's other "
                    "rows, which would count twice.",
                    {"Leave those rows out": {"where": {column: [FILLED]}}},
                    source,
                )
