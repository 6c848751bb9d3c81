"""Rows that a resend, a second load or a join has repeated."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED, is_blank
from recreport.inputs.ids import encode
from recreport.inputs.roles import ITEM, RANK, fold, is_answered
from recreport.inputs.spare import varies_within
from recreport.inputs.table import Table, first_of_each
from recreport.online.columns import USUAL_OUTCOMES, outcome_names, terms_of
from recreport.online.rows import compares_revenue
from recreport.online.settings import Online
from recreport.online.times import event_columns, is_to_the_second, times_to_the_second
from recreport.study import Source

_ROW_ID = re.compile("(event|order|transaction|row)(uu)?id")
_EVENT_ID = re.compile("event(uu)?id")
_SENDING = re.compile("(sent|received)(at|on|time)")
_ORDER_ID = re.compile("(order|transaction)(uu)?id")
_SHOP = re.compile("(shop|store|merchant|site|tenant)(id|name)?")
_IMPRESSION_ID = re.compile("impression(uu)?id")
_LOAD_STAMP = re.compile(
    r"_(fivetran|airbyte|sdc|dlt)_.*|_?(etl|dbt)_.*|_?(batch|load)_id|_?(load|ingest|sync|export)ed_(at|on)"
)
_CHANGED = r"(?i)^(u|d|update.*|delete)$"
_CHANGE_LOG = re.compile("op|changetype|metadataaction|(ab)?cdc(op|operation|lsn|updatedat)|lsn")
_HEAD = 10_000
_LEAST_AMOUNTS = 10
_LEAST_SHARED, _LEAST_DISTINCT, _COUNTER_DIGITS = 10, 0.4, 2
_MOST_REPEATED = 0.01
_MOST_COINCIDING = 0.001
_ECHO_SECONDS, _LEAST_ECHOES, _ECHO_RATIO = 2, 10, 10


def without_duplicates(table: Table, source: Source, settings: Online) -> Table:
    """Return the table as `duplicates` says. Without it, ask where rows have a key but for copies."""
    if "user" not in table or settings.duplicates == "keep":
        return table
    event_id = _event_id(table, source)
    if settings.duplicates in ("drop", "resent"):
        firsts = _distinct_rows(
            table, len(table), _recorded(table, is_timed=settings.duplicates == "drop" or not event_id)
        )
        table = table.rows_where(np.isin(np.arange(len(table)), firsts))
        if event_id and settings.duplicates == "drop":
            _refuse_resent(table, event_id, source)
    elif len(table.ids("user").distinct) < len(table):
        _refuse_copies(table, event_id)
    flat = [name for name in table.others if not pa.types.is_nested(table.data[name].type)]
    orders = [name for name in flat if _ORDER_ID.fullmatch(fold(name))]
    if compares_revenue(table, settings):
        _refuse_versions(table, flat)
        for name in orders:
            table = _without_repeated_revenue(
                table, _owners(table, [name]), f"rows of one '{name}'", "order", settings
            )
        table = _without_repeated_revenue(
            table, table.ids("user").recode(), "of a user's rows", "user", settings
        )
    compared = outcome_names(table, settings, settings.outcomes) or table.roles
    if any(role in table and role in compared for role in ("conversion", "revenue")):
        for name in (name for name in orders if not is_answered(source, name)):
            _refuse_shared_orders(table, name, source)
    if event_id:
        table = _without_joined_events(table, event_id, settings)
    if "click" in compared and "click" in table and "impressions" not in table:
        impression_ids = [name for name in flat if _IMPRESSION_ID.fullmatch(fold(name))]
        for name in impression_ids:
            _refuse_repeated_clicks(table, name)
        # Naming the event id under `where` has already said that users come back to things.
        if not impression_ids and not any(_EVENT_ID.fullmatch(fold(name)) for name in source.where):
            _refuse_echoed_clicks(table)
    return table


def _refuse_versions(table: Table, names: list[str]) -> None:
    """A database's change log has a row for each state of an order, and each holds the whole amount."""
    changes = [name for name in names if _CHANGE_LOG.fullmatch(fold(name))]
    if not changes:
        return
    keys = [name for name in names if _ORDER_ID.fullmatch(fold(name))]
    if not keys and pc.any(pc.match_substring_regex(table.text(changes[0]), _CHANGED)).as_py():
        keys = [table.roles["user"]]
    for name in keys:
        if varies_within(_owners(table, [name]), table.codes(changes[0])):
            raise ask(
                f"In {table.label}, rows of one '{name}' differ in '{changes[0]}', as in a change log. Each "
                "state of an order would count as a payment, so export only its last.",
                {"Each row is a payment of its own": {"online": {"duplicates": "keep"}}},
            )


def _refuse_shared_orders(table: Table, name: str, source: Source) -> None:
    """Ask if orders are credited to several users, as after a join on a device or a shared thank-you page."""
    role = "revenue" if "revenue" in table else "conversion"
    cells = table.text(name)
    # The shortest ids are counters or placeholders.
    is_long = np.asarray(pc.utf8_length(cells).fill_null(0)) > _COUNTER_DIGITS
    sales = table.rows_where(is_long & ~is_blank(cells))
    sales = sales.rows_where(sales.numbers(role, blanks=True) > 0)
    if len(sales) < _LEAST_SHARED:
        return
    # Shops that each number their own orders share ids, but seldom the amounts too.
    key = [name, table.roles[role], *(one for one in table.others if _SHOP.fullmatch(fold(one)))]
    credits = len(_distinct_rows(sales, len(sales), [table.roles["user"], *key]))
    again = credits - len(_distinct_rows(sales, len(sales), key))
    # Where few ids serve for all, they count each user's own orders.
    are_ids = len(pc.unique(sales.text(name))) >= _LEAST_DISTINCT * credits
    if are_ids and again >= max(_LEAST_SHARED, _MOST_REPEATED * credits):
        raise ask(
            f"In {table.label}, {again:,} sales repeat another user's '{name}' and '{table.roles[role]}', "
            "so one order would count several times. Credit each order to one user.",
            {"Different orders can share an id": {"where": {name: [FILLED, BLANK]}}},
            source,
        )


def _event_id(table: Table, source: Source) -> str | None:
    """The column that may give each event an id of its own, unless `where` says that it does not."""
    for name in (name for name in table.others if not is_answered(source, name)):
        if _EVENT_ID.fullmatch(fold(name)) and not pa.types.is_nested(table.data[name].type):
            cells = table.text(name)
            # An id that many rows share is a kind of event, or a concert.
            if 2 * len(pc.unique(cells)) >= len(table) and not is_blank(cells).any():
                return name
    return None


def _recorded(table: Table, *, is_timed: bool) -> list[str]:
    """The columns in which copies agree. An event that was sent again may differ in its times."""
    names = {*table.roles.values(), *table.others}
    times = {*event_columns(table), *(name for name in names if _SENDING.fullmatch(fold(name)))}
    return list(names if is_timed else names - times)


def _refuse_resent(table: Table, name: str, source: Source) -> None:
    """Stop if rows differ only in time, since their id may be a concert's that a user came back to."""
    if again := len(table) - len(_distinct_rows(table, len(table), _recorded(table, is_timed=False))):
        raise ask(
            f"In {table.label}, {again:,} of the rows repeat an '{name}' and differ only in time. If events "
            "were sent again, count them once with `duplicates: resent`. Otherwise say so.",
            {"It names something that a user can come back to": {"where": {name: [FILLED]}}},
            source,
        )


def _keys_within_user(table: Table) -> Iterator[list[str]]:
    """The columns that might tell a user's rows apart."""
    ids = [name for name in table.others if _ROW_ID.fullmatch(fold(name))]
    yield from ([], *([name] for name in (*ids, *event_columns(table))))
    # A list's items share one time. Within a day or a minute, an item may well be shown twice.
    if slots := _slot_columns(table):
        yield from ([name, *slots] for name in event_columns(table) if is_to_the_second(table, name))


def _slot_columns(table: Table) -> list[str]:
    return [name for name in table.others if ITEM.has_name(name) or RANK.has_name(name)]


def _refuse_copies(table: Table, event_id: str | None) -> None:
    recorded = _recorded(table, is_timed=not event_id)
    for within in _keys_within_user(table):
        key = [table.roles["user"], *within]
        # The head of most logs shows that a key has unlike rows, which spares a pass over the rest.
        if len(_distinct_rows(table, _HEAD, recorded)) > len(_distinct_rows(table, _HEAD, key)):
            continue
        keys = len(_distinct_rows(table, len(table), key))
        # A very busy user may by chance be shown an item twice in a second.
        by_chance = _MOST_COINCIDING * len(table) if len(within) > 1 else 0
        if (copies := len(table) - keys) > by_chance and len(
            _distinct_rows(table, len(table), recorded)
        ) == keys:
            each = "".join(f" and '{name}'" for name in within)
            is_exact = len(_distinct_rows(table, len(table), _recorded(table, is_timed=True))) == keys
            once = "drop" if is_exact else "resent"
            raise ask(
                f"{table.label} has one row for each user{each}, apart from {copies:,} "
                f"{'copy' if copies == 1 else 'copies'}.",
                {
                    "They were written twice, so count them once": {"online": {"duplicates": once}},
                    "Each is an event of its own": {"online": {"duplicates": "keep"}},
                },
            )


def _without_joined_events(table: Table, event_id: str, settings: Online) -> Table:
    """Ask if an event's rows differ only in columns that are not compared, as after a join to many."""
    key = [table.roles["user"], event_id, *_slot_columns(table)]
    if (events := len(_distinct_rows(table, len(table), key))) == len(table):
        return table
    if len(_distinct_rows(table, len(table), list({*key, *_measured(table, settings)}))) > events:
        return table
    cause = (
        f"In {table.label}, {len(table) - events:,} of the rows repeat an '{event_id}' with the same "
        "outcomes. If a join repeated them, they would count several times, so export one row for each."
    )
    return _one_row_each(table, _owners(table, key[1:]), settings, cause, "Each is an event of its own")


def _without_repeated_revenue(table: Table, owner: Codes, rows: str, each: str, settings: Online) -> Table:
    """Ask if each owner's rows all hold one amount, as after a join. A few fixed prices may well recur."""
    # A user with a row in each of two arms is a fault of the assignment, and is reported as one.
    in_arm = owner
    if "arm" in table:
        arms = encode(table.text("arm"))
        cells = owner.astype(np.int64) * len(arms.dictionary) + np.asarray(arms.indices)
        in_arm = (
            np.unique(cells, return_inverse=True)[1]
            if varies_within(owner, np.asarray(arms.indices))
            else owner
        )
    recurs = np.bincount(in_arm)[in_arm] > 1
    amounts = table.text("revenue").filter(recurs).fill_null("").dictionary_encode()
    if len(amounts.dictionary) <= _LEAST_AMOUNTS or varies_within(owner[recurs], np.asarray(amounts.indices)):
        return table
    cause = (
        f"In {table.label}, '{table.roles['revenue']}' is the same on all {rows}. If a join "
        f"repeated their total, it would count several times, so export one row for each {each}."
    )
    as_written = "Each row is a payment of its own"
    return _one_row_each(table, owner, settings, cause, as_written, may_be_resent=each == "order")


def _measured(table: Table, settings: Online) -> list[str]:
    """The columns that say who did what and when, with any that the study compares."""
    formulas = *settings.ratios.values(), *settings.covariates.values()
    terms = [term for formula in formulas for term in terms_of(formula, table.data.column_names)]
    named = outcome_names(table, settings, [*settings.outcomes, *terms])
    if not (settings.outcomes or any(role.name in table for role in USUAL_OUTCOMES)):
        named += filter(table.is_numeric, table.others)
    return [*table.roles.values(), *event_columns(table), *(name for name in named if name in table.others)]


def _one_row_each(
    table: Table, owner: Codes, settings: Online, cause: str, as_written: str, *, may_be_resent: bool = False
) -> Table:
    """Keep each owner's first row if the study says so, and if no result depends on which row that is."""
    grouped = {fold(name) for grouping in settings.groups for name in grouping}
    used = {*_measured(table, settings), *(name for name in table.others if fold(name) in grouped)}
    varying = {name for name in used if varies_within(owner, table.codes(name))}
    readings = {as_written: "keep"}
    if not varying or (may_be_resent and varying <= set(event_columns(table))):
        once = "resent" if varying else "joined"
        if settings.duplicates == once:
            return table.rows_where(np.isin(np.arange(len(table)), np.unique(owner, return_index=True)[1]))
        readings = {"They were repeated, so count them once": once} | readings
    raise ask(cause, {words: {"online": {"duplicates": value}} for words, value in readings.items()})


def _refuse_repeated_clicks(table: Table, name: str) -> None:
    """Stop if only the clicked impressions recur, as when a join gives each of two clicks a row."""
    clicks = table.numbers("click", blanks=True)
    if (clicks > 1).any():
        return
    impression = _owners(table, [name, *_slot_columns(table)])
    clicked, others = (np.bincount(impression, rows) for rows in (clicks > 0, ~(clicks > 0)))
    again = int(clicked.sum()) - np.count_nonzero(clicked)
    if again > _MOST_REPEATED * clicked.sum() and others.max() <= 1:
        raise ask(
            f"In {table.label}, {again:,} clicks repeat an '{name}' that was already clicked, which would "
            "raise the click-through. Export one click at most for each impression.",
            {"Each is an event of its own": {"online": {"duplicates": "keep"}}},
        )


def _refuse_echoed_clicks(table: Table) -> None:
    """Stop if clicks recur at once and other rows do not, as when a tag fires twice."""
    slots = [name for name in _slot_columns(table) if not pa.types.is_nested(table.data[name].type)]
    if not any(map(ITEM.has_name, slots)) or ((clicks := table.numbers("click", blanks=True)) > 1).any():
        return
    when = f" within {_ECHO_SECONDS} seconds"
    if (times := times_to_the_second(table)) is None:
        # Without exact times, rows of one day or of no stated time are as near as the log can show.
        slots, times, when = [*slots, *event_columns(table)], np.zeros(len(table)), ""
    slot, is_click = _owners(table, slots), clicks > 0

    def echoes(rows: Codes) -> int:
        rows = rows[np.lexsort((times[rows], slot[rows]))]
        return int(np.count_nonzero((np.diff(slot[rows]) == 0) & (np.diff(times[rows]) <= _ECHO_SECONDS)))

    again, clicked = echoes(np.flatnonzero(is_click)), int(is_click.sum())
    if again < max(_LEAST_ECHOES, _MOST_REPEATED * clicked) or is_click.all():
        return
    if again / clicked > _ECHO_RATIO * echoes(np.flatnonzero(~is_click)) / (len(table) - clicked):
        raise ask(
            f"In {table.label}, {again:,} clicks repeat a user's click on the same item{when}, "
            "which would raise the click-through. Export each click once.",
            {"Each is an event of its own": {"online": {"duplicates": "keep"}}},
        )


def _owners(table: Table, names: list[str]) -> Codes:
    """A code that a user's rows share if they agree in these columns. A row whose first is blank is alone."""
    owner = table.ids("user").recode().astype(np.int64)
    for name in (name for name in names if not pa.types.is_nested(table.data[name].type)):
        cells = encode(table.text(name))
        owner = np.unique(owner * len(cells.dictionary) + np.asarray(cells.indices), return_inverse=True)[1]
    return np.where(is_blank(table.text(names[0])), len(table) + np.arange(len(table)), owner)


def _distinct_rows(table: Table, rows: int, key: list[str]) -> Codes:
    """The first of each set, among the first `rows`, that agrees in `key`."""
    names = [
        name
        for name in key
        if not (pa.types.is_nested(table.data[name].type) or _LOAD_STAMP.fullmatch(name.lower()))
    ]
    return first_of_each([table.data[name] for name in names], min(rows, len(table)))
