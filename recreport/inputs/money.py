"""Columns of money, whose amounts can be compared only in one currency."""

import re
from collections.abc import Iterable

import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.filters import is_blank
from recreport.inputs.roles import fold
from recreport.inputs.table import Table

_AMOUNT = re.compile(r"revenue|(?<![a-z])(sales|gmv|spend|profit|aov|arpu|ltv)(?![a-z])|order.?(value|total)")
_NO_AMOUNT = re.compile(r"(?<![a-z])(n|num|count|rank|rate|share|ratio|time|has|is)(?![a-z])|@")
_CURRENCY = re.compile("(order|transaction|purchase|payment|local|revenue)?(currency|ccy)(code|iso)?")
_CONVERTED = re.compile("(?i)usd|eur|gbp|dollar|converted|normali[sz]ed")


def names_amount(name: str) -> bool:
    """Whether a name is that of money taken. A cost is not, since two systems' may differ a hundredfold."""
    return bool(_AMOUNT.search(name.lower())) and not _NO_AMOUNT.search(name.lower())


def names_currency(name: str) -> bool:
    return bool(_CURRENCY.fullmatch(fold(name)))


def is_converted(name: str) -> bool:
    """Whether the name of an amount says that it is in one currency."""
    return bool(_CONVERTED.search(name))


def count_currencies(table: Table, name: str) -> int:
    cells = pc.unique(table.text(name))
    return len(pc.unique(pc.utf8_upper(cells.filter(~is_blank(cells)))))


def local_amounts(names: Iterable[str]) -> list[str]:
    """Return the names of money that may be in each row's own currency."""
    return [name for name in names if names_amount(name) and not is_converted(name)]


def refuse_currencies(table: Table, measures: Iterable[str]) -> None:
    """Stop if one of these measures is money, and a column of the table names several currencies."""
    for amount in local_amounts(measures)[:1]:
        for name in filter(names_currency, table.others):
            if (count := count_currencies(table, name)) > 1:
                raise UserError(
                    f"In {table.label}, '{name}' names {count:,} currencies, whose amounts would be added "
                    f"up. Convert '{amount}' to one currency, and say so in its name, as in '{amount}_usd'."
                )
