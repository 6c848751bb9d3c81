"""Outcomes whose numbers are labels, so that their mean says nothing."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.filters import is_blank
from recreport.inputs.roles import REVENUE
from recreport.inputs.table import Table

_ID = re.compile(r"(?i:[\W_](uu)?id)$|[a-z]I[dD]$")
_OVER_IDS = re.compile(r"(?i)(?<![a-z])(per|by|count|distinct|n|num|number)(?![a-z])")
_SIGNED = re.compile("(?i)reward|penalt|utility|score|delta|change|diff|vote|feedback|sentiment")
_LEAST_TO_JUDGE = 20
_LEAST_NEGATIVE = 5
_LEAST_CODE = 99
_RECENT_SECONDS = (1.2e9, 2.2e9)
_FEW_YEARS = 1e8


def refuse_ids_as_outcome(table: Table, name: str) -> None:
    """Stop at a column such as `click_id`, which a left join fills where something happened."""
    if not _ID.search(name) or _OVER_IDS.search(name) or pa.types.is_nested(table.column(name).type):
        return
    cells = table.text(name)
    filled = cells.filter(~is_blank(cells))
    filled = filled.filter(pc.not_equal(filled, "0"))
    # Counts and flags repeat, and ids hardly do.
    if len(filled) >= _LEAST_TO_JUDGE and 2 * len(pc.unique(filled)) > len(filled):
        raise UserError(
            f"In {table.label}, '{name}' holds ids, which cannot be added up. "
            "Export a column that is 1 where there is an id and 0 elsewhere, and compare that."
        )


def refuse_times_as_outcome(table: Table, name: str, values: np.ndarray) -> None:
    """Stop at Unix times among zeros or blanks. No amounts lie so close together and so far from 0."""
    filled = values[values > 0]
    if not _LEAST_TO_JUDGE <= len(filled) < len(values):
        return
    low, high = float(filled.min()), float(filled.max())
    earliest, latest = _RECENT_SECONDS
    units = (1, 1e3, 1e6, 1e9)
    is_recent = any(earliest < low / unit < latest and (high - low) / unit < _FEW_YEARS for unit in units)
    if is_recent and 2 * len(np.unique(filled)) > len(filled):
        raise UserError(
            f"In {table.label}, '{table.roles.get(name, name)}' holds times, which cannot be added up. "
            "Export a column that is 1 where there is a time and 0 elsewhere, and compare that."
        )


def refuse_one_and_two(table: Table, name: str, values: Floats) -> None:
    """Stop at a yes or no in a factor's codes, where both would count as yes."""
    if len(values) >= _LEAST_TO_JUDGE and values.min() == 1 and values.max() == 2:
        raise UserError(
            f"In {table.label}, '{table.roles.get(name, name)}' is always 1 or 2, and both would count as "
            "yes. Write 1 for yes and 0 for no. If these are counts, export the users with none too."
        )


def refuse_negative_count(table: Table, name: str, values: np.ndarray) -> None:
    if (is_negative := values < 0).any():
        advice = "Write 0 where nothing happened, and leave a blank where it is not known"
        if np.isin(values[~np.isnan(values)], (-1, 0)).all():
            advice = "If -1 means yes, as in Access, write 1"
        table.fail(int(is_negative.argmax()), name, f"a count cannot be negative. {advice}")


def refuse_reversed_sign(table: Table, name: str, values: np.ndarray) -> None:
    """Stop at a yes written as -1, or at sales written as credits, which would reverse the verdict."""
    negative = values[values < 0]
    if len(negative) < _LEAST_NEGATIVE or (values > 0).any():
        return
    heading = table.roles.get(name, name)
    if REVENUE.has_name(name):
        raise UserError(
            f"In {table.label}, '{heading}' is never above 0, as when a ledger writes sales as credits. "
            "Write money taken as positive amounts."
        )
    if (negative == -1).all() and (values == 0).any() and not _SIGNED.search(heading):
        raise UserError(
            f"In {table.label}, '{heading}' is always 0 or -1. If -1 means yes, as in Access, write 1. "
            f"If it is a loss, say so in the column's name, as in '{heading}_penalty'."
        )


def refuse_codes_as_clicks(table: Table, name: str, values: np.ndarray) -> None:
    """Stop at a code, id or time among single impressions' clicks. Real counts fill the gap below it."""
    several = values[values > 1]
    if len(several) and several.min() >= _LEAST_CODE:
        problem = (
            "this is too large for one item's clicks, and seems to be a code, an id or a time. "
            "Write 1 for a click and 0 for none"
        )
        table.fail(int(np.argmax(values > 1)), name, problem)
