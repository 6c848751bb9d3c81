"""When an experiment's rows happened, and when their users entered it."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.cells import id_cells
from recreport.inputs.filters import FILLED, is_blank
from recreport.inputs.formats.sheet import RowPlace
from recreport.inputs.interactions import read_times
from recreport.inputs.response_times import is_timed
from recreport.inputs.roles import Role, fold, is_answered
from recreport.inputs.spare import varies_within
from recreport.inputs.table import Table
from recreport.study import Source
from recreport.support.arrays import distinct_values

DAY = 86_400
_LEAST_TIME = 1e8
_BATCH = 600
WHEN = "(at|on|date|day|time|datetime|timestamp|ts|dt|ds)(utc)?"
_ENTRY = re.compile(f"(first)?(assign|expos|enrol|enter|entry|bucket|allocat)[a-z]*{WHEN}|firstexposure")
_EVENT = re.compile(f"(event|activity|log|metric|session|order)?{WHEN}")
_WINDOW = "(attribution|conversion|observation|measurement)window|observation|observed|followup"
_WINDOW_LENGTH = re.compile(
    f"({_WINDOW}|window)(length|size|days|hours|weeks)|(attribution|conversion|observation)window"
    "|(days|hours|weeks)(observed|tracked|in(test|experiment))"
)
_OF_THE_PRODUCT = (
    "trial|ttl|cache|decay|halflife|delay|refresh|train|history|ship|deliver|cooldown|remind|free"
)
"""Spans that are likelier to be what the experiment tests."""
_ANY_SPAN = re.compile(f"(?!.*({_OF_THE_PRODUCT})).*(days|hours|weeks|months|window|lookback|horizon).*")
_WINDOW_END = re.compile(f"({_WINDOW}|window)(end|until|through)({WHEN})?|end{WHEN}")
_SALE = re.compile(f"(converted|conversion|order(ed)?|purchased?|transaction|paid){WHEN}")
_FIRST_SALE = re.compile(f"first{_SALE.pattern}")
_CUTOFF = re.compile(f"(data|metrics?|outcomes?)(asof|through|thru|until|cutoff)({WHEN})?|cutoff{WHEN}")
_EXPORT = re.compile(f"(extract|export|pull)(ed|ion)?{WHEN}")
_DELAY = re.compile(
    "(time|seconds|minutes|hours|days)to(first)?(convert|conversion|purchase|order)"
    "|conversion(lag|delay)(seconds|minutes|hours|days)?"
)
_HOURS = {"mi": 1 / 60, "h": 1.0, "d": 24.0, "w": 168.0, "mo": 720.0}
_SPAN = rf"^\D*(?P<count>\d+(?:\.\d+)?)[ _-]?(?P<unit>{'|'.join(_HOURS)})"
_SNAPSHOT = re.compile(f"(snapshot|report|partition|asof){WHEN}|asof")


def moments(table: Table, key: str = "timestamp") -> Floats:
    """Each row's time in seconds since 1970. A number such as 20260511 is a date, since no log is of 1970."""
    if pa.types.is_temporal(table.column(key).type) or not table.is_numeric(key):
        return read_times(table, key)
    dates = pc.strptime(id_cells(table, key), "%Y%m%d", "s", error_is_null=True)
    is_dates = not dates.null_count and table.numbers(key).min() > 19_700_000
    return np.asarray(dates.cast(pa.int64()), np.float64) if is_dates else read_times(table, key)


def event_columns(table: Table) -> list[str]:
    """Return the columns that may say when a row happened."""
    return [*filter(None, [table.roles.get("timestamp")]), *_columns_like(table, _EVENT)]


def is_to_the_second(table: Table, name: str) -> bool:
    """Return whether a column holds times, and finer ones than whole minutes."""
    found = _first_readable(table, [name])
    return bool(found and found[1].min() > _LEAST_TIME and (found[1] % 60).any())


def times_to_the_second(table: Table) -> Floats | None:
    """Return when each row happened. None if that is not known to the second."""
    fine = (name for name in event_columns(table) if is_to_the_second(table, name))
    return next((moments(table, name) for name in fine), None)


def entry_times(tables: list[Table], attributes: dict[str, pa.Array], arm: Role) -> Floats | None:
    """Return for each row a time whose least, for a user, is when they entered. None if that is unknown.

    A table of assignments knows best, since an arm may change how soon its users first act.
    """
    if any(map(arm.has_name, attributes)):
        assigned = Table("users", pa.table(attributes), {}, RowPlace("users"))
        if found := _first_readable(assigned, _columns_like(assigned, _ENTRY)):
            return found[1]
    times = []
    for table in tables:
        if not (found := _first_readable(table, [*_columns_like(table, _ENTRY), *event_columns(table)])):
            return None
        times.append(found[1])
    return np.concatenate(times)


def is_one_batch(entered: Floats) -> bool:
    """Whether everyone entered within minutes, so that the times only say in what order they were written."""
    return bool(entered.min() > _LEAST_TIME and np.ptp(entered) < _BATCH)


def row_times(table: Table) -> Floats | None:
    """Return when each row happened or was taken down. None if that is unknown."""
    found = _first_readable(table, [*_columns_like(table, _SNAPSHOT), *event_columns(table)])
    return found[1] if found else None


def days_of_rows(tables: list[Table]) -> Floats | None:
    """Return the day on which each row happened. None if that is unknown."""
    days = []
    for table in tables:
        if (times := row_times(table)) is None:
            return None
        days.append(_in_days(times))
    return np.concatenate(days)


def observation_windows(
    columns: dict[str, pa.Array], arm: Codes, entered: Floats | None
) -> Iterator[tuple[str, Floats]]:
    """Yield each column that says how long, or until which day, a row's user was observed."""
    table = Table("log", pa.table(columns), {}, RowPlace("log"))
    plain = list(_columns_like(table, _WINDOW_LENGTH))
    for name in dict.fromkeys([*plain, *_columns_like(table, _ANY_SPAN)]):
        with suppress(UserError):
            spans = table.numbers(name) if table.is_numeric(name) else _spans_in_hours(table, name)
            # Under any other name, a span that all of an arm's users share is a setting, and not their doing.
            if spans is not None and (name in plain or not varies_within(arm, spans)):
                yield name, spans
    for name in _columns_like(table, _WINDOW_END):
        # A bare end date may be a subscription's, unless each arm has just one.
        if (found := _first_readable(table, [name])) and (
            not fold(name).startswith("end") or len(distinct_values(found[1])) <= arm.max() + 1
        ):
            yield name, _in_days(found[1])
    for name in [*_columns_like(table, _CUTOFF), *_columns_like(table, _EXPORT)]:
        if not (found := _first_readable(table, [name])) or varies_within(arm, days := _in_days(found[1])):
            continue
        # An export ends a window only if it was taken while the test ran, and the next was days later.
        is_early = entered is not None and days.min() <= _in_days(entered).max() + 1 and np.ptp(days) > 1
        if is_early or _CUTOFF.fullmatch(fold(name)):
            yield name, days


def _spans_in_hours(table: Table, name: str) -> Floats | None:
    """Read spans such as `24h`, `7 days`, `7d_click` or `P7D`. None unless every row has one."""
    spans = pc.extract_regex(pc.utf8_lower(table.text(name)), _SPAN)
    if spans.null_count:
        return None
    unit = np.asarray(pc.index_in(spans.field("unit"), pa.array(list(_HOURS))))
    return np.asarray(spans.field("count").cast(pa.float64())) * np.array(list(_HOURS.values()))[unit]


def times_where_given(table: Table, name: str) -> Floats | None:
    """Return a column's times, with NaN for blanks. None if it holds anything else."""
    is_given = is_timed(table, name)
    if not is_given.any() or not (found := _first_readable(table.rows_where(is_given), [name])):
        return None
    times = np.full(len(table), np.nan)
    times[is_given] = found[1]
    return times


def conversion_delays(columns: dict[str, pa.Array], entered: Floats | None) -> Iterator[Floats]:
    """Yield how long after entry each row converted, by each column that tells. NaN where it did not."""
    table = Table("log", pa.table(columns), {}, RowPlace("log"))
    for name in filter(table.is_numeric, _columns_like(table, _DELAY)):
        with suppress(UserError):
            yield table.numbers(name, blanks=True)
    if entered is not None and entered.min() > _LEAST_TIME:
        for name in _columns_like(table, _SALE) + _columns_like(table, _FIRST_SALE):
            if (times := times_where_given(table, name)) is not None:
                yield times - entered


def days_since_entry(user: Codes, entered: Floats, day: Floats) -> Codes:
    """Return how many days after its user entered each row happened."""
    entry = np.full(int(user.max()) + 1, np.inf)
    np.minimum.at(entry, user, _in_days(entered))
    return np.unique(day - entry[user], return_inverse=True)[1]


def _in_days(times: Floats) -> Floats:
    return times // DAY if times.min() > _LEAST_TIME else times // 1


def refuse_rows_before_entry(table: Table, source: Source) -> None:
    """Stop if rows are from before their user was assigned, as when a join to the events has no bound."""
    if "user" not in table or not (entry := _first_readable(table, _columns_like(table, _ENTRY))):
        return
    if is_answered(source, entry[0]):
        return
    if not (event := _first_readable(table, event_columns(table))):
        return
    user = table.ids("user").recode()
    # A day's grace allows for dates with no time. A time that a user's rows all share is no event's.
    is_early = (event[1] > _LEAST_TIME) & (event[1] <= entry[1] - DAY)
    if is_early.any() and varies_within(user, event[1]):
        raise ask(
            f"{table.place(int(is_early.argmax()))}: '{event[0]}' is before '{entry[0]}', as in "
            f"{is_early.sum():,} rows in all. An arm cannot have caused those, so remove them.",
            {"They count all the same": {"where": {entry[0]: [FILLED]}}},
            source,
        )


def refuse_sales_before_entry(table: Table, source: Source) -> None:
    """Ask if a column such as `order_date` puts a counted sale before its user was assigned."""
    entries, firsts = _columns_like(table, _ENTRY), _columns_like(table, _FIRST_SALE)
    sales = _columns_like(table, _SALE) + firsts
    if not (entries and sales) or set(map(fold, entries)) & set(map(fold, source.where)):
        return
    is_sale = np.zeros(len(table), bool)
    for role in (role for role in ("conversion", "revenue") if role in table):
        with suppress(UserError):
            is_sale |= table.numbers(role, blanks=True) > 0
    for name in sales:
        is_dated = ~is_blank(table.text(name))
        # A date that most other rows have too is of an earlier order. So is a first one that any other has.
        most_others = 0 if name in firsts else (~is_sale).sum() / 2
        if not (is_dated & is_sale).any() or (is_dated & ~is_sale).sum() > most_others:
            continue
        sold = table.rows_where(is_dated & is_sale)
        entry, sale = _first_readable(sold, entries), _first_readable(sold, [name])
        if entry and sale and (is_early := (sale[1] > _LEAST_TIME) & (sale[1] <= entry[1] - DAY)).any():
            raise ask(
                f"{sold.place(int(is_early.argmax()))}: '{name}' is before '{entry[0]}', as in "
                f"{is_early.sum():,} rows in all. No arm caused those, so set their outcomes to 0.",
                {"They count all the same": {"where": {entry[0]: [FILLED]}}},
                source,
            )


def refuse_times_before_entry(table: Table, name: str) -> None:
    """Stop if the outcome whose time is in this column came before its user was assigned."""
    entry, event = (_first_readable(table, names) for names in (_columns_like(table, _ENTRY), [name]))
    if entry and event and (is_early := event[1] <= entry[1] - DAY).any():
        problem = f"this is before '{entry[0]}', so no arm caused it. Leave such times blank"
        table.fail(int(is_early.argmax()), name, problem)


def _columns_like(table: Table, pattern: re.Pattern[str]) -> list[str]:
    flat = (name for name in table.others if not pa.types.is_nested(table.column(name).type))
    return [name for name in flat if pattern.fullmatch(fold(name))]


def _first_readable(table: Table, names: list[str]) -> tuple[str, Floats] | None:
    """A name is not enough, since `time` may be a duration. Small numbers count only as numbered days."""
    for name in names:
        try:
            times = moments(table, name)
        except UserError:
            continue  # No result needs these times, so a blank or an odd date is no reason to stop.
        if times.min() > _LEAST_TIME or fold(name).endswith("day"):
            return name, times
    return None
