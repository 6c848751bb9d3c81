"""Responses that the log gives as no number: a conversion as a time, or a click as a kind of event."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.events import EVENT_COLUMN
from recreport.inputs.filters import FILLED, is_blank
from recreport.inputs.response_times import holds_response_dates, holds_response_times, refuse_stand_ins
from recreport.inputs.roles import fold, is_answered
from recreport.inputs.table import Table
from recreport.inputs.words import YES
from recreport.online.columns import USUAL_OUTCOMES
from recreport.online.settings import Online
from recreport.online.times import WHEN, refuse_times_before_entry, times_where_given
from recreport.study import Source

_CONVERTED_AT = re.compile(f"(first)?(converted|conversion){WHEN}")
_BOUGHT_AT = re.compile(f"(first)?(purchased?|order(ed)?|book(ed|ing)|subscribed|paid){WHEN}")
"""These may only date a row, so they are conversions only if named as outcomes."""
_TIMES_KEPT = "conversion (timestamp)"
"""A spare column, in which the check of the arms' windows finds the times."""
_LEAST_BUYERS = 100
"""Among fewer rows, all may have converted by chance."""
_CLICKED, _SHOWN = re.compile("click|^select"), re.compile("impression|view|shown|display")


def with_timed_conversion(table: Table, settings: Online) -> Table:
    """Return the table with such times as 1 and blanks as 0, if it is named or the only outcome."""
    named = set(map(fold, settings.outcomes))
    bought = [name for name in table.others if fold(name) in named and _BOUGHT_AT.fullmatch(fold(name))]
    names = [name for name in bought if holds_response_dates(table, name)]
    names = names or [name for name in table.others if _CONVERTED_AT.fullmatch(fold(name))]
    if len(names) != 1 or "conversion" in table:
        return table
    name = names[0]
    is_wanted = (
        named & {"conversion", fold(name)} if named else not any(r.name in table for r in USUAL_OUTCOMES)
    )
    happened = ~is_blank(table.text(name))
    if not (is_wanted and happened.any() and holds_response_times(table, name)):
        return table
    refuse_stand_ins(table, name)
    if happened.all():
        table.fail(0, name, "every row has a time. Export the users who did not convert too, with it blank")
    refuse_times_before_entry(table.rows_where(happened), name)
    data = table.data.set_column(
        table.data.column_names.index(name), name, pa.array(happened.astype(np.int8))
    )
    if (times := times_where_given(table, name)) is not None:
        seconds = pa.array(np.nan_to_num(times).astype(np.int64), pa.timestamp("s"), mask=np.isnan(times))
        data = data.append_column(_TIMES_KEPT, seconds)
    return replace(table, data=data, roles=table.roles | {"conversion": name})


def refuse_buyers_alone(table: Table, source: Source) -> None:
    """Ask if every row is marked as converted, since an arm that loses its small buyers would then gain."""
    name = table.roles.get("conversion", "")
    if "conver" not in fold(name) or len(table) < _LEAST_BUYERS or is_answered(source, name):
        return
    if all(cell and fold(cell) in YES for cell in pc.unique(table.text(name)).to_pylist()):
        raise ask(
            f"In {table.label}, '{name}' marks every row, so those who did not convert seem to be left out, "
            "which can reverse the result. Export them too, or list everyone with their arm under `users`.",
            {"Compare only those who converted": {"where": {name: [FILLED]}}},
            source,
        )


def with_click_events(table: Table, settings: Online) -> Table:
    """Return the table with a click column, if it has no usual outcome and its events are views or clicks."""
    names = list(filter(EVENT_COLUMN.has_name, table.others))
    if len(names) != 1 or "click" in table.others or any(role.name in table for role in USUAL_OUTCOMES):
        return table
    named = set(map(fold, settings.outcomes))
    if named and not named & {"click", "clickthrough", "ctr"}:
        return table
    cells = table.text(names[0])
    kinds = sorted(
        pc.unique(cells).fill_null("").to_pylist(), key=lambda kind: not _CLICKED.search(fold(kind))
    )
    if [bool(_CLICKED.search(fold(kind))) for kind in kinds] != [True, False] or not _SHOWN.search(
        fold(kinds[1])
    ):
        return table
    data = table.data.append_column("click", pc.equal(cells, kinds[0]).cast(pa.int8()))
    return replace(table, data=data, roles=table.roles | {"click": "click"})
