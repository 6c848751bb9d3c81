"""Columns such as `week`, which could be periods that nothing else in the file gives away."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from recreport.inputs.asking import ask
from recreport.inputs.origins import Origins
from recreport.inputs.roles import IGNORED, fold
from recreport.inputs.table import Table
from recreport.study import Source

# Not `signup_month`, which is the user's, nor a day, by which nearly every log is merely stored.
_PERIOD = re.compile(
    "(iso|fiscal|cal(endar)?|event|impression|report(ing)?|snapshot|year)?(week|month|quarter|sprint)"
    "(start(ing)?|end(ing)?|of(year)?|num(ber)?|key|id)?(date)?"
)
_DATE = re.compile(
    "(snapshot|eval(uation)?|run|batch|report(ing)?|partition|asof|test|window|period)?"
    "(date|dt|ds|(start|end)(date)?)(key|id)?"
)
"""These are periods only by their values."""
_LEAST_GAP = 6.5 * 86_400


def names_period(column: str) -> bool:
    return fold(column) == "period" or bool(_PERIOD.fullmatch(fold(column)))


def possible_periods(names: Iterable[str], source: Source) -> list[str]:
    """Return the columns that are named as periods, unless the file's settings have settled that role."""
    if "period" in map(fold, source.columns):
        return []
    return [name for name in names if _PERIOD.fullmatch(fold(name)) or _DATE.fullmatch(fold(name))]


def refuse_pooled_periods(table: Table, names: Iterable[str], source: Source) -> None:
    """Ask if such a column has several values, since a pooled gain can hide a loss in the latest."""
    for name in names:
        if pa.types.is_nested(table.column(name).type):
            continue
        is_named = names_period(name)
        if len(table.text(name).drop_null().unique()) > 1 and (is_named or _are_weeks_apart(table, name)):
            readings = {
                "Each is a period": {"columns": {"period": name}},
                "Judge all rows together": {"columns": {"period": IGNORED}},
            }
            cause = f"In {table.label}, '{name}' could be the period, and gates must also hold in the latest."
            raise ask(cause, readings, source)


def _are_weeks_apart(table: Table, name: str) -> bool:
    """Whether each system has rows on several dates, no two of them in one week."""
    times = Origins(table).times(name)
    system = table.ids("system").recode() if "system" in table else np.zeros(len(table), int)
    gaps = [np.diff(np.unique(times[(system == one) & ~np.isnan(times)])) for one in np.unique(system)]
    return all(len(own) and own.min() >= _LEAST_GAP for own in gaps)
