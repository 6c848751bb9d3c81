"""Read repetition, seed and period columns as scenarios."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from recreport.data import PLAIN, Codes, Scenario
from recreport.data.scenario import Dimension
from recreport.errors import UserError
from recreport.inputs.dates import AmbiguousDate, are_out_of_order, iso_labels, iso_ranges, without_last_zero
from recreport.inputs.ids import natural_order
from recreport.inputs.roles import listed
from recreport.inputs.table import Table
from recreport.support import limits
from recreport.support.arrays import group_rows

_COLUMNS: tuple[Dimension, ...] = ("repetition", "seed", "period")
_PART_THEN_YEAR = re.compile(r"(?i)^((?:[qhw]|cw|wk|week|quarter) ?\d{1,2})[-/, ]+(\d{4})$")
_PART_THEN_FISCAL_YEAR = re.compile(r"(?i)^([a-z]+ ?\d{1,2})[-/, _]*(FY ?'?\d+(?:[-/]\d+)?)$")
_PART_THEN_SHORT_YEAR = re.compile(r"(?i)^(q[1-4]|h[12]|[1-4]q|[12]h)(?:[-/ ]?['’]|[-/ ]|(?<=[qh]))(2\d)$")


def scenario_codes(table: Table) -> tuple[list[Scenario], Codes]:
    """The table's scenarios in natural order, and each row's index among them."""
    scenarios, codes = [PLAIN], np.zeros(len(table), np.int64)
    if not (roles := [role for role in _COLUMNS if role in table]):
        return scenarios, codes
    for role in roles:
        ids = table.ids(role)
        limits.refuse_over(len(ids.distinct), limits.REPETITIONS, f"{role}s in {table.label}")
        values = ids.distinct.to_pylist()
        values = _in_time_order(values, table.label) if role == "period" else values
        scenarios = [broader.narrowed(role, value) for broader in scenarios for value in values]
        codes = codes * len(values) + ids.recode()
    used = in_natural_order(scenarios[at] for at in np.flatnonzero(np.bincount(codes)))
    index = {scenario: at for at, scenario in enumerate(used)}
    return used, np.array([index.get(scenario, 0) for scenario in scenarios], np.int32)[codes]


def in_natural_order(scenarios: Iterable[Scenario]) -> list[Scenario]:
    """Return the distinct scenarios in the order in which they are shown, with 9 before 10."""
    return sorted(dict.fromkeys(scenarios), key=lambda scenario: natural_order(scenario.label))


def _in_time_order(periods: list[str], label: str) -> list[str]:
    """The periods, spelt so that their natural order is that of time."""
    if cut := without_last_zero(periods):
        raise UserError(
            f"{label}: the period '{cut}' may be '{cut}0', which loses its 0 when stored as a number. "
            "Write the periods as text with two digits after a dash, as in '2026-10' or '2026-01'."
        )
    try:
        periods = iso_ranges(periods) or iso_labels([_year_first(period) for period in periods])
    except AmbiguousDate as date:
        raise UserError(f"{label}: in the period {date}. Write it as YYYY-MM-DD.") from None
    # `Week 1` and `week01` are one period.
    usual: dict[str, str] = {}
    for period in sorted(periods):
        usual.setdefault(_plain(period), period)
    periods = [usual[_plain(period)] for period in periods]
    if len({re.split(r"\d", period.casefold())[0] for period in periods}) > 1:
        raise UserError(
            f"{label}: the periods {listed(periods, 4)} do not say which comes first. "
            "Write dates, or start each with a number, as in '1 before'."
        )
    if are_out_of_order(ordered := sorted(set(periods), key=natural_order)):
        raise UserError(
            f"{label}: the periods {listed(ordered, 4)} look like dates, but do not say which is the latest. "
            "Write them as YYYY-MM-DD."
        )
    return periods


def _year_first(period: str) -> str:
    period = _PART_THEN_SHORT_YEAR.sub(r"20\2 \1", period)
    return _PART_THEN_FISCAL_YEAR.sub(r"\2 \1", _PART_THEN_YEAR.sub(r"\2 \1", period))


def _plain(period: str) -> str:
    return re.sub(r"^([^\W\d_]+)[ _-]?0*(\d+)$", r"\1 \2", period.casefold())


def rows_by_code(codes: Codes, count: int) -> Sequence[Codes | slice]:
    """The rows that have each code, in their order. A lone code costs no copy."""
    return [slice(None)] if count == 1 else group_rows(codes, count)


def serving(scenario: Scenario, offered: Iterable[Scenario]) -> Scenario | None:
    """Return the narrowest of the offered scenarios that includes this one, if any does."""
    including = (other for other in offered if other.includes(scenario))
    return max(including, key=lambda other: len(other.parts), default=None)
