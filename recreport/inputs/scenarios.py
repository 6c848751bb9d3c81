"""Repetition and period columns, as scenario labels such as "repetition=3"."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from recreport.data import Codes
from recreport.errors import UserError
from recreport.inputs.dates import AmbiguousDate, iso_labels
from recreport.inputs.ids import natural_order
from recreport.inputs.roles import listed
from recreport.inputs.table import Table
from recreport.support import limits
from recreport.support.arrays import group_rows

_JOINER = ", "
_PART_THEN_YEAR = re.compile(r"(?i)^((?:[qhw]|cw|wk|week|quarter) ?\d{1,2})[-/, ]+(\d{4})$")


def scenario_codes(table: Table) -> tuple[list[str], Codes]:
    """The table's scenarios in natural order, and each row's index among them."""
    labels, codes = [""], np.zeros(len(table), np.int64)
    if not (roles := [role for role in ("repetition", "seed", "period") if role in table]):
        return labels, codes
    for role in roles:
        ids = table.ids(role)
        limits.refuse_over(len(ids.distinct), limits.REPETITIONS, f"{role}s in {table.label}")
        values = ids.distinct.to_pylist()
        values = _in_time_order(values, table.label) if role == "period" else values
        labels = [f"{old}{_JOINER if old else ''}{role}={value}" for old in labels for value in values]
        codes = codes * len(values) + ids.recode()
    used = sorted({labels[at] for at in np.flatnonzero(np.bincount(codes))}, key=natural_order)
    index = {label: at for at, label in enumerate(used)}
    return used, np.array([index.get(label, 0) for label in labels], np.int32)[codes]


def _in_time_order(periods: list[str], label: str) -> list[str]:
    """The periods, spelt so that their natural order is that of time."""
    try:
        periods = iso_labels([_PART_THEN_YEAR.sub(r"\2 \1", period) for period in periods])
    except AmbiguousDate as date:
        raise UserError(
            f"{label}: in the period '{date}', day and month could be swapped. Write it as YYYY-MM-DD."
        ) from None
    if len({re.split(r"\d", period.casefold())[0] for period in periods}) > 1:
        raise UserError(
            f"{label}: the periods {listed(periods, 4)} do not say which comes first. "
            "Write dates, or start each with a number, as in '1 before'."
        )
    return periods


def rows_by_code(codes: Codes, count: int) -> Sequence[Codes | slice]:
    """The rows that have each code, in their order. A lone code costs no copy."""
    return [slice(None)] if count == 1 else group_rows(codes, count)


def serving(scenario: str, labels: Iterable[str]) -> str | None:
    """The label that serves a scenario: its own, or else a broader one, such as ""."""
    parts = {"", *scenario.split(_JOINER)}
    return max((label for label in labels if set(label.split(_JOINER)) <= parts), key=len, default=None)
