"""Columns that tell what happened in a row without being a label: kinds of event, and blanks."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.filters import FILLED, is_blank
from recreport.inputs.roles import IGNORED, WEIGHT, Role, listed
from recreport.inputs.spare import holds_times, is_attribute, is_id, varies_within
from recreport.inputs.table import Table
from recreport.inputs.vocabulary import is_outcome, is_wanted, names_context, names_outcome, names_price
from recreport.inputs.words import NO, YES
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


def refuse_mixed_rows(table: Table, name: str, source: Source, label: dict[str, str], by_shape: bool) -> None:
    """Ask which rows count, if the column `name` shows them to be of several kinds.

    `table` has the rows that would be relevant, and `label` is the role and column that chose them, if any.
    Known names and values of events always count. With `by_shape`, so do blanks or a few values that part a
    user's rows and do not describe the item, if the name or the values could say what happened.
    """
    cells = table.text(name).dictionary_encode()
    kinds = {kind.casefold(): kind for kind in cells.dictionary[: 5 * MOST_EVENTS].sort().to_pylist()}
    if len(kinds) + bool(cells.null_count) < 2:
        return
    codes = np.asarray(cells.indices.fill_null(len(cells.dictionary)))
    has_few = len(kinds) <= MOST_EVENTS and not holds_times(table, name)
    readings: dict[str, dict[str, Any]]
    if (has_few and _are_known_events(name, list(kinds))) or (
        by_shape and has_few and _may_be_kinds(table, name, list(kinds)) and _parts_rows(table, codes)
    ):
        cause = f"may say what happened in each row ({listed(kinds.values())})"
        likeliest = sorted(kinds.values(), key=lambda kind: not is_wanted(kind))
        readings = {f"Only '{kind}'": {"where": {name: kind}} for kind in likeliest[:MOST_CHOICES]}
    elif (
        by_shape
        and _may_mark_rows(table, name, len(kinds))
        and _parts_rows(table, np.append(is_blank(cells.dictionary), True)[codes])
    ):
        cause = "is blank in some of a user's rows, as if nothing happened there"
        readings = {"Only the rows that have it": {"where": {name: FILLED}}}
    else:
        return
    unfilled = dict.fromkeys(["grade", "weight"] if WEIGHT.has_name(name) else ["grade"], IGNORED)
    readings["Every row"] = {"columns": label or unfilled}
    raise ask(
        f"{table.label}: '{name}' {cause}, so perhaps not every row is relevant. "
        "`where` also takes a list, as in [cart, purchase].",
        readings,
        source,
    )


def _are_known_events(name: str, kinds: list[str]) -> bool:
    if EVENT_COLUMN.has_name(name) or WEIGHT.has_name(name):
        return True
    # Single letters are a yes and a no only as a pair, since they may also be sizes or codes.
    is_lettered = all(len(kind) == 1 for kind in kinds) and not set(kinds) <= YES | NO
    are_events = np.asarray(pc.match_substring_regex(pa.array(kinds), _EVENT_VALUES))
    # One of a shop's pages may be called "cart".
    return not is_lettered and bool(are_events.all() if names_context(name) else are_events.any())


def _may_be_kinds(table: Table, name: str, kinds: list[str]) -> bool:
    """Whether a column's values recur, and they or its name could say what happened."""
    if is_id(name):
        are_few = len(kinds) <= _MOST_EVENT_IDS and 2 * len(kinds) < len(table)
        return are_few and names_outcome(name) and not table.column(name).null_count
    if len(kinds) >= len(table) or names_context(name) or table.is_numeric(name):
        return False
    return names_outcome(name) or 2 * sum(map(is_outcome, kinds)) >= len(kinds)


def _may_mark_rows(table: Table, name: str, kinds: int) -> bool:
    """Whether a column could be filled only where something happened: a tick, a time, a price or an order."""
    if names_context(name):
        return names_price(name)
    return kinds == 1 or names_outcome(name) or holds_times(table, name)


def _parts_rows(table: Table, values: np.ndarray) -> bool:
    """Whether values differ among one user's rows, and not merely because the items do."""
    if values.min() == values.max():
        return False
    user = table.ids("user" if "user" in table else "request").recode()
    return varies_within(user, values) and not is_attribute(table.ids("item").recode(), values)
