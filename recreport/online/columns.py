"""The columns of an experiment's log that hold its outcomes, their ratios and their covariates."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.errors import UserError, nearest
from recreport.inputs.assignment import blank_is_zero
from recreport.inputs.filters import is_blank
from recreport.inputs.money import names_amount
from recreport.inputs.outcome_codes import (
    refuse_ids_as_outcome,
    refuse_negative_count,
    refuse_one_and_two,
    refuse_reversed_sign,
    refuse_times_as_outcome,
)
from recreport.inputs.roles import CLICK, CONVERSION, REVENUE, fold, listed
from recreport.inputs.spare import holds_times
from recreport.inputs.table import Table
from recreport.online.settings import Online
from recreport.online.times import WHEN
from recreport.study.base import BlankOutcomes

USUAL_OUTCOMES = (CLICK, CONVERSION, REVENUE)
T = TypeVar("T")
_ID = re.compile(r"(^|[\W_])id$", re.IGNORECASE)
_WHEN = re.compile(rf"\w*{WHEN}(ms|millis|micros|us)?")
_DONE = {"click": "clicked", "conversion": "(converted|purchased)"}
_ABBREVIATED = r"(?P<digit>\d)\s?(?P<letter>[kKMB])\s*$"
_DURATIONS = (
    r"^(?:(?P<d>\d+) days?,? ?)?(?:(?P<h>\d+):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?))?$",
    r"^P(?:(?P<d>\d+)D)?(?:T(?:(?P<h>\d+)H)?(?:(?P<m>\d+)M)?(?:(?P<s>\d+(?:\.\d+)?)S)?)?$",
)
"""As a clock, after any days as in PostgreSQL and pandas, or as in ISO 8601."""
_SECONDS = {"µs": 1e-6, "us": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "seconds": 1, "min": 60, "minutes": 60}
_SECONDS |= {"h": 3600, "hours": 3600}
_TIME_UNIT = rf"^\s*(?P<number>[\d.,]+)\s*(?P<unit>{'|'.join(_SECONDS)})\s*$"
_CURRENCY = (
    r"\b(?:US|CA|AU|NZ|HK|MX|[ACRS])\$|\p{Sc}|zł|Kč|\bkr\b\.?"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK"
)


@dataclass(frozen=True)
class OutcomeColumns:
    """Each array has an entry for each row of the log."""

    values: dict[str, Floats]
    """The usual outcomes by their role, and others by their heading or name. The first is the primary one."""
    denominators: dict[str, Floats]
    """For each outcome under `ratios`, whose numerator is in `values`."""


def read_outcomes(tables: list[Table], settings: Online, audit: Counter[str]) -> OutcomeColumns:
    """Return the outcomes of these tables' rows, end to end, and count their blanks in `audit`."""
    first = tables[0]

    @cache
    def column(name: str) -> Floats:
        if len({_states_time_units(table, name) for table in tables}) > 1:
            raise UserError(f"Only some of the logs give '{name}' with units. Write it alike in all.")
        return np.concatenate([_outcome(table, name, settings.blank_outcomes, audit) for table in tables])

    names = outcome_names(first, settings, settings.outcomes) or _usual_outcomes(first, settings)
    values, denominators = {}, {}
    for name in dict.fromkeys([*names, *settings.ratios]):
        if name not in settings.ratios:
            values[name] = column(name)
            continue
        headings = [*first.data.column_names, *first.roles]
        terms = _named(first, terms_of(settings.ratios[name], headings))
        if len(terms) != 2:
            raise UserError(f"ratios: '{name}' must be one column over another, such as revenue/orders.")
        top, bottom = map(column, terms)
        if (bottom < 0).any() or not (bottom > 0).any():
            raise UserError(f"ratios: '{name}' divides by '{terms[1]}', which is negative or always 0.")
        unknown = np.isnan(top) | np.isnan(bottom)
        values[name], denominators[name] = np.where(unknown, np.nan, top), np.where(unknown, 0.0, bottom)
    return OutcomeColumns(values, denominators)


def terms_of(formula: str, headings: Collection[str]) -> list[str]:
    """Return the one column or the two that `formula` names. A heading may hold a slash of its own."""
    known = {fold(heading) for heading in headings}
    if formula in headings:
        return [formula]
    splits = [[formula[:at].strip(), formula[at + 1 :].strip()] for at, c in enumerate(formula) if c == "/"]
    return max(splits, key=lambda terms: sum(fold(term) in known for term in terms), default=[formula])


def outcome_names(table: Table, settings: Online, typed: list[str]) -> list[str]:
    """Return the ratio, role or heading that each name means."""
    ratios = {fold(name): name for name in settings.ratios}
    return [ratios.get(fold(name.removeprefix("online:"))) or _named(table, [name])[0] for name in typed]


def by_outcome(
    table: Table, settings: Online, key: str, given: dict[str, T], outcomes: Collection[str]
) -> dict[str, T]:
    """Return the entries of the setting `key` under their outcomes' own names, and refuse any other."""
    entries = dict(zip(outcome_names(table, settings, list(given)), given.values(), strict=True))
    for name in (name for name in entries if name not in outcomes):
        raise UserError(f"{key}: there is no outcome '{name}'. {nearest(name, list(outcomes))}")
    return entries


def heading_of(table: Table, typed: str) -> str | None:
    """Return the table's own spelling of a column's name, or None if it has no such column."""
    names = sorted(table.data.column_names, key=lambda name: name != typed)
    return next((name for name in names if fold(name) == fold(typed)), None)


def _usual_outcomes(table: Table, settings: Online) -> list[str]:
    formulas = settings.covariates.values()
    used = {fold(name) for grouping in settings.groups for name in grouping}
    used |= {fold(term) for formula in formulas for term in terms_of(formula, table.data.column_names)}
    # Times may be stored as numbers, as GA4's microseconds are.
    used |= {
        fold(name)
        for name in table.others
        if _WHEN.fullmatch(fold(name)) and table.is_numeric(name) and holds_times(table, name)
    }
    others = [name for name in table.others if fold(name) not in used and not _ID.search(name)]
    outcomes = [role.name for role in USUAL_OUTCOMES if role.name in table] or list(
        filter(table.is_numeric, others)
    )
    if not (outcomes or settings.ratios):
        raise UserError(f"{table.label} has no outcome; its columns are {listed(table.data.column_names)}.")
    return outcomes


def _named(table: Table, outcomes: list[str]) -> list[str]:
    """The role or heading that each name means."""
    usual = [role.name for role in USUAL_OUTCOMES if role.name in table]
    spellings = {fold(name): role for role in usual for name in (role, table.roles[role])}
    if "click" in usual:
        spellings |= {"clickthrough": "click", "ctr": "click"}
    bare = [typed if heading_of(table, typed) else typed.removeprefix("online:") for typed in outcomes]
    return [spellings.get(fold(typed)) or heading_of(table, typed) or typed for typed in bare]


def _outcome(table: Table, name: str, reading: BlankOutcomes, audit: Counter[str]) -> Floats:
    if name not in table and name not in table.data.column_names:
        raise UserError(f"{table.label} has no outcome '{name}'. {nearest(name, table.data.column_names)}")
    refuse_ids_as_outcome(table, name)
    values = _amounts(table, name) if table.has_text(name) else table.numbers(name, blanks=True)
    if name in ("click", "conversion"):
        refuse_negative_count(table, name, values)
    refuse_reversed_sign(table, name, values)
    refuse_times_as_outcome(table, name, values)
    if name == "conversion" and "conver" in fold(table.roles.get(name, name)):
        refuse_one_and_two(table, name, values)
    if not (blanks := int(np.isnan(values).sum())):
        return values
    is_zero = blank_is_zero(reading, (table.roles.get(name, name), name), blanks, table.label)
    audit["blank_as_zero" if is_zero else "blank_outcomes"] += blanks
    return np.nan_to_num(values) if is_zero else values


def _says(column: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, f"^{pattern}$", ignore_case=True)


def _states_time_units(table: Table, name: str) -> bool:
    """Whether every filled cell is like `850 ms`."""
    if name not in table.data.column_names or not table.has_text(name):
        return False
    distinct = pc.unique(table.text(name))
    return bool(pc.all(pc.match_substring_regex(distinct.filter(~is_blank(distinct)), _TIME_UNIT)).as_py())


def _durations(table: Table, name: str) -> Floats:
    """In the unit that ends the heading, or else in seconds."""
    parts = pc.extract_regex(table.text(name), _TIME_UNIT)
    unit = np.asarray(pc.index_in(pc.struct_field(parts, "unit"), pa.array(list(_SECONDS))).fill_null(0))
    numbers = table.with_column(name, pc.struct_field(parts, "number")).numbers(name, blanks=True)
    wanted = _SECONDS.get(re.split(r"[\W_]+", name.lower().rstrip(")]"))[-1], 1)
    return np.asarray(numbers * (np.array(list(_SECONDS.values())) / wanted)[unit])


def _in_seconds(column: pa.ChunkedArray, pattern: str) -> Floats:
    parts = pc.extract_regex(pc.if_else(pc.match_substring_regex(column, r"\d"), column, None), pattern)
    counts = [pc.utf8_lpad(pc.struct_field(parts, unit), 1, "0").cast(pa.float64()) for unit in "dhms"]
    return np.asarray(np.array([86400, 3600, 60, 1]) @ np.array([np.asarray(one) for one in counts]))


def _amounts(table: Table, name: str) -> Floats:
    """The numbers in a column of text, which may be money or a duration as a dashboard shows it."""
    column, heading = table.column(name).cast("string"), table.roles.get(name, name)
    if name in ("click", "conversion") and pc.all(_says(column, f"(not[ _-])?{_DONE[name]}")).as_py():
        is_done = _says(column, _DONE[name]).cast(pa.float64())
        return np.asarray(is_done)
    for pattern in _DURATIONS:
        if pc.all(pc.match_substring_regex(column, pattern)).as_py():
            return _in_seconds(column, pattern)
    if _states_time_units(table, name):
        return _durations(table, name)
    signs = pc.struct_field(pc.extract_regex(column, f"(?P<sign>{_CURRENCY})"), "sign")
    if len(currencies := pc.unique(signs).drop_null()) > 1:
        table.fail(pc.index(signs, currencies[1]).as_py(), name, "the column mixes currencies")
    if not len(currencies) and not names_amount(name):
        return table.numbers(name, blanks=True)
    plain = pc.replace_substring_regex(column, _CURRENCY, "")
    if len(currencies):
        # Excel's accounting format writes a dash for zero.
        plain = pc.replace_substring_regex(plain, r"^\s*-\s*$", "0")
    plain = pc.replace_substring_regex(plain, r"^\s*\(\s*(\d[\d.,]*\s?[kKMB]?)\s*\)\s*$", r"-\1")
    # SAP writes the minus last.
    plain = pc.replace_substring_regex(plain, r"^\s*(\d[\d.,]*)-\s*$", r"-\1")
    short = pc.extract_regex(plain, _ABBREVIATED)
    letters = pc.utf8_upper(pc.struct_field(short, "letter"))
    power = np.asarray(pc.index_in(letters, pa.array(["K", "M", "B"])).fill_null(-1)) + 1
    # A lone `2K` among `1.15K` and the like has only lost its zeros.
    if power.any() and not pc.any(pc.match_substring_regex(plain, r"\d[.,]\d+\s?[kKMB]")).as_py():
        problem = "amounts are rounded to whole thousands or millions. Export them in full"
        table.fail(int(np.argmax(power > 0)), name, problem)
    plain = pc.replace_substring_regex(plain, _ABBREVIATED, r"\1")
    return np.asarray(table.with_column(heading, plain).numbers(name, blanks=True) * 1000.0**power)
