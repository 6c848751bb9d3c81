"""Rows that take back an earlier one, but whose amounts are written as if they added to it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.inputs.words import YES
from recreport.study import Source

_REVERSAL = "(partial[ _]?)?(refund|charge[ _]?back|reversal|credit[ _]?(note|memo))"
_FLAG = re.compile(f"is{_REVERSAL}")
_UNDONE = "refunded|reversed|returned|charged[ _]?back"
_TAKING_BACK = "of the rows as taking back another, but they would be added to it."
_CARD = re.compile("card|funding")
_LEAST_MATCHED = 0.8


def refuse_reversed_rows(table: Table, name: str, source: Source, *, has_revenue: bool) -> None:
    """Ask if this column marks rows to subtract: refunds, or ClickHouse's cancelled states."""
    if pa.types.is_nested(table.column(name).type):
        return
    if has_revenue and not table.is_numeric(name):
        _refuse_both_sides(table, name, source)
        _refuse_second_rows(table, name, source)
    if "user" not in table:
        return
    if fold(name) == "sign":
        marks, remedy = "-1", "Export only the rows that stand, as ClickHouse does with FINAL."
    elif has_revenue:
        marks = "|".join(YES) if _FLAG.fullmatch(fold(name)) else _REVERSAL
        remedy = f"Make their '{table.roles['revenue']}' negative."
    else:
        return
    if not (is_marked := _says(table, name, marks)).any():
        return
    adds = table.numbers("revenue", blanks=True) > 0 if has_revenue else np.ones(len(table), bool)
    user = table.codes("user")
    # Without a sale to take back, the mark is the state of an order, which `cancelled-orders` judges.
    matched = np.isin(user[is_marked & adds], user[~is_marked & adds]).sum()
    if matched >= _LEAST_MATCHED * is_marked.sum():
        raise _ask(table, name, source, f"{is_marked.sum():,} {_TAKING_BACK} {remedy}")


def _refuse_both_sides(table: Table, name: str, source: Source) -> None:
    """A ledger writes money in and money out without a sign. Which is which depends on whose it is."""
    if _CARD.search(fold(name)) or not (is_debit := _says(table, name, "debit|dr")).any():
        return
    adds = table.numbers("revenue", blanks=True) > 0
    if (is_debit & adds).any() and (_says(table, name, "credit|cr") & adds).any():
        cause = (
            "positive amounts as both debit and credit, and all would be added up. Unless these are kinds "
            f"of card, make '{table.roles['revenue']}' negative where money was paid back."
        )
        raise _ask(table, name, source, cause)


def _refuse_second_rows(table: Table, name: str, source: Source) -> None:
    """`refunded` is the state of an order, unless its row repeats the amount of the same user's sale."""
    if "user" not in table or not (is_marked := _says(table, name, _UNDONE)).any():
        return
    amounts = table.numbers("revenue", blanks=True)
    pairs = table.codes("user").astype(np.int64) * len(table) + np.unique(amounts, return_inverse=True)[1]
    undone, sales = pairs[is_marked & (amounts > 0)], pairs[~is_marked & (amounts > 0)]
    # Where users often pay one price again, an order has such a twin anyway.
    if not len(undone) or len(np.unique(sales)) < _LEAST_MATCHED * len(sales):
        return
    if np.isin(undone, sales).mean() >= _LEAST_MATCHED:
        remedy = f"Make their '{table.roles['revenue']}' negative, or 0 if each is an order of its own."
        raise _ask(table, name, source, f"{len(undone):,} {_TAKING_BACK} {remedy}")


def _says(table: Table, name: str, words: str) -> NDArray[np.bool_]:
    kinds = pc.unique(cells := table.text(name))
    return np.asarray(pc.is_in(cells, kinds.filter(pc.match_substring_regex(kinds, f"(?i)^({words})$"))))


def _ask(table: Table, name: str, source: Source, cause: str) -> UserError:
    as_written = {"They count as they are": {"where": {name: [FILLED, BLANK]}}}
    return ask(f"In {table.label}, '{name}' marks {cause}", as_written, source)
