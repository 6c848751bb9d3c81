"""Columns that tell what happened in a row without being a label: kinds of event, and blanks."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.filters import FILLED, is_blank
from recreport.inputs.roles import IGNORED, WEIGHT, Role, listed
from recreport.inputs.spare import holds_times, is_attribute, is_bookkeeping, is_id, varies_within
from recreport.inputs.table import Table
from recreport.study import Source

EVENT_COLUMN = Role(
    "event",
    ("action", "behavior", "behaviour", "interaction", "activity", "feedback", "reaction", "outcome"),
    ("event_type", "event_name", "action_type", "behavior_type", "behaviour_type", "interaction_type"),
)
_EVENT_VALUES = (
    r"^(impression|shown|view|page.?view|pv|click|(add.?to.?)?cart|purchase|buy|bought|order|transaction"
    r"|like|dislike|skip|play|watch|positive|negative|relevant|irrelevant|y|t)(s|d|ed|ped)?$"
)
MOST_EVENTS = 20
"""A text column with more values than this names things, and not kinds of event."""
_MOST_EVENT_IDS = 5
_MOST_CHOICES = 6


def refuse_mixed_rows(table: Table, name: str, source: Source, label: dict[str, str], by_shape: bool) -> None:
    """Ask which rows count, if the column `name` shows them to be of several kinds.

    `table` has the rows that would be relevant, and `label` is the role and column that chose them, if any.
    Known names and values of events always count. With `by_shape`, so does any column that has blanks or few
    values, if it parts a user's rows and does not describe the item.
    """
    cells = table.text(name).dictionary_encode()
    kinds = {kind.casefold(): kind for kind in cells.dictionary[: 5 * MOST_EVENTS].sort().to_pylist()}
    if len(kinds) + bool(cells.null_count) < 2:
        return
    codes = np.asarray(cells.indices.fill_null(len(cells.dictionary)))
    has_few = len(kinds) <= MOST_EVENTS and not holds_times(table, name)
    readings: dict[str, dict[str, Any]]
    if (has_few and _are_known_events(name, list(kinds))) or (
        by_shape and has_few and _may_be_kinds(table, name, len(kinds)) and _parts_rows(table, codes)
    ):
        cause = f"holds several kinds of event ({listed(kinds.values())})"
        readings = {
            f"Only '{kind}'": {"where": {name: kind}} for kind in list(kinds.values())[:_MOST_CHOICES]
        }
    elif by_shape and _parts_rows(table, np.append(is_blank(cells.dictionary), True)[codes]):
        cause = "is blank in some of a user's rows, as if nothing happened there"
        readings = {"Only the rows that have it": {"where": {name: FILLED}}}
    else:
        return
    unfilled = dict.fromkeys(["grade", "weight"] if WEIGHT.has_name(name) else ["grade"], IGNORED)
    readings["Every row"] = {"columns": label or unfilled}
    raise ask(
        f"{table.label}: '{name}' {cause}, and not all may be relevant. `where` also takes a list, as in "
        "[cart, purchase].",
        readings,
        source,
    )


def _are_known_events(name: str, kinds: list[str]) -> bool:
    if EVENT_COLUMN.has_name(name) or WEIGHT.has_name(name):
        return True
    # Single letters are a yes and a no only as a pair, since they may also be sizes or codes.
    is_lettered = all(len(kind) == 1 for kind in kinds) and not set(kinds) <= {"y", "n", "t", "f"}
    return not is_lettered and bool(pc.any(pc.match_substring_regex(pa.array(kinds), _EVENT_VALUES)).as_py())


def _may_be_kinds(table: Table, name: str, count: int) -> bool:
    """Whether a column's `count` values recur, and are words or a handful of codes."""
    if is_id(name):
        return count <= _MOST_EVENT_IDS and 2 * count < len(table) and not table.column(name).null_count
    return count < len(table) and not is_bookkeeping(name) and not table.is_numeric(name)


def _parts_rows(table: Table, values: np.ndarray) -> bool:
    """Whether values differ among one user's rows, and not merely because the items do."""
    if values.min() == values.max():
        return False
    user = table.ids("user" if "user" in table else "request").recode()
    return varies_within(user, values) and not is_attribute(table.ids("item").recode(), values)
