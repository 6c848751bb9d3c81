"""A table with no user column, in which users may recur under another name."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.ids import holds_text
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import IGNORED, fold
from recreport.study import Source

_SAMPLE = 100_000
_LEAST_IDS = 20
_LEAST_NAMED_IDS = 3
"""Under a heading such as `buyer`, two values are a yes and a no."""
_DATE = r"^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}($|[ T]\d\d?:)"
_PERSON = "(user|customer|visitor|buyer|shopper|subscriber|viewer|listener)"
# Salesforce ends a custom field's name in `__c`.
_KEY = "(id|key|token|hash|email)c?"
_PERSONS_ID = re.compile(f"{_PERSON}|.*{_PERSON}(name|(uu|gu)?{_KEY})")


def may_hold_users(name: str) -> bool:
    """Return whether a heading is that of an id, or of a person."""
    return bool(re.search(f"{_KEY}$", fold(name)) or _PERSONS_ID.fullmatch(fold(name)))


def refuse_without_users(
    source: Source, label: str, spare: pa.Table, *, of_impressions: bool = False
) -> None:
    """Ask whose rows these are, if users may recur. Taken as independent, they make chance look clear."""
    rows = np.random.default_rng(0).permutation(spare.num_rows)[:_SAMPLE]
    flat = [field.name for field in spare.schema if not pa.types.is_nested(field.type)]
    distinct = {name: len(pc.unique(spare[name].take(rows))) for name in flat}
    least = {name: _LEAST_NAMED_IDS if _PERSONS_ID.fullmatch(fold(name)) else _LEAST_IDS for name in flat}
    recurring = [name for name in flat if least[name] <= distinct[name] < len(rows)]
    recurring = [name for name in recurring if not _holds_fractions(spare[name].take(rows))]
    if "user" in map(fold, source.columns) or not (recurring or of_impressions):
        return
    # A BI tool puts the table's name first, as in "Users User ID", and flattened JSON has "inputs.user".
    named = [name for name in flat if fold(name).endswith("userid") or re.search(r"(?i)[.:/]user$", name)]
    # An id that never recurs may be the users' too, but a time is nobody's.
    keys = [name for name in flat if may_hold_users(name) and distinct[name] >= least[name]]
    others = [name for name in recurring if not _holds_dates(spare[name].take(rows))]
    ranked = sorted([*others, *keys], key=lambda name: (name not in recurring, -distinct[name]))
    likeliest = list(dict.fromkeys([*named, *ranked]))[:MOST_CHOICES]
    readings = {f"'{name}' holds the users' ids": name for name in likeliest}
    readings["No user has more than one row"] = IGNORED
    raise ask(
        f"{label} has no user column. If users have several rows, intervals need their ids.",
        {words: {"columns": {"user": name}} for words, name in readings.items()},
        source,
    )


def _holds_dates(column: pa.ChunkedArray) -> bool:
    if not holds_text(column.type):
        return bool(pa.types.is_temporal(column.type))
    return bool(pc.all(pc.match_substring_regex(column.cast(pa.string()), _DATE)).as_py())


def _holds_fractions(column: pa.ChunkedArray) -> bool:
    try:
        return bool((np.modf(as_numbers(column))[0] > 0).any())
    except BadNumber:
        return False
