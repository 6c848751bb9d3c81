"""Columns such as `week`, which could be periods that nothing else in the file gives away."""

import re
from collections.abc import Iterable

from recreport.inputs.asking import ask
from recreport.inputs.roles import IGNORED, fold
from recreport.inputs.table import Table
from recreport.study import Source

# Not `signup_month`, which is the user's, nor a day, by which nearly every log is merely stored.
_PERIOD = re.compile(
    "(iso|fiscal|calendar|event|impression|report(ing)?|snapshot|year)?(week|month|quarter)"
    "(start(ing)?|end(ing)?|of(year)?|num(ber)?|key|id)?(date)?"
)


def possible_periods(names: Iterable[str], source: Source) -> list[str]:
    """Return the columns that are named as periods, unless the file's settings have settled that role."""
    if "period" in map(fold, source.columns):
        return []
    return [name for name in names if _PERIOD.fullmatch(fold(name))]


def refuse_pooled_periods(table: Table, names: Iterable[str], source: Source) -> None:
    """Ask if such a column has several values, since a pooled gain can hide a loss in the latest."""
    for name in names:
        if len(table.text(name).drop_null().unique()) > 1:
            readings = {
                "Each is a period": {"columns": {"period": name}},
                "Judge all rows together": {"columns": {"period": IGNORED}},
            }
            cause = f"In {table.label}, '{name}' could be the period, and gates must also hold in the latest."
            raise ask(cause, readings, source)
