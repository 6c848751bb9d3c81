"""Columns beside a text that tell of its user, and that the text may repeat."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.roles import fold
from recreport.inputs.spare import is_attribute
from recreport.inputs.table import Table

_WHO = "user|customer|guest|member|reviewer|profile|account"
_PART = "first|last|given|family|full|sur|nick|display|screen|real"
_NAME = re.compile(rf"({_WHO})({_PART})?name|({_PART})name|({_WHO})?(phone(number)?|handle)")
_DETAIL = re.compile(
    rf"({_WHO}).*|home.+|town|city|street|address|location|(post|postal|zip)code|zip|employer|occupation|job"
    r"|school|birthday|birthdate|dateofbirth|diagnosis|religion"
)
_OF_ITEMS = re.compile(r"title|^(item|product)|feature|aspect")
_TITLE = re.compile(r"(item|product|movie|book|hotel|song|game)(title|name)|title")
_TELLING = r"\pL\pL\pL|\d{4}"
"""Shorter values, such as an age, stand in a text by chance."""
_LONGEST = 100
_PROPER_NAME = r"^\p{Lu}[\pL'’.-]*( \p{Lu}[\pL'’.-]*){0,3}$"
_OPENING = r"^\W*(?:(?i:hi|hello|hey|dear),? )?(?P<name>\p{Lu}[\pL'’.-]*(?: \p{Lu}[\pL'’.-]*){0,2}),\s"
_LEAST_NAMES = 5
_MOST_OPENERS = 30


def is_name(column: str) -> bool:
    """Whether a heading says that its cells tell who a user is. A bare `name` may be an item's."""
    return bool(_NAME.fullmatch(fold(column)))


def is_title(column: str) -> bool:
    """Whether a heading says that its cells name the item."""
    return bool(_TITLE.fullmatch(fold(column)))


def titles_in(table: Table) -> list[str]:
    """Return the items' titles in a table's spare columns."""
    names = (name for name in table.others if is_title(name) and table.has_text(name))
    return [title for name in names for title in table.text(name).unique().drop_null().to_pylist()]


def telling(cells: pa.Array) -> pa.Array:
    """Return the cells as text, with null for those that are too short or too long to look for."""
    cells = cells.cast(pa.string())
    fits = pc.and_(pc.match_substring_regex(cells, _TELLING), pc.less_equal(pc.utf8_length(cells), _LONGEST))
    return pc.if_else(fits, cells, None)


def addressed_names(texts: pa.Array, users: pa.Array, items: pa.Array) -> pa.Table:
    """Return each `user` with the `name` that opens their texts, as in "Ann, try this".

    A word such as "Overall" opens many users' texts, and a title goes with its item.
    """
    names = pc.struct_field(pc.extract_regex(texts, _OPENING), "name")
    rows = pa.table({"user": users, "name": names, "item": items}).drop_null()
    rows = rows.filter(pc.field("name") != pc.field("item"))
    rows = rows.group_by(rows.column_names, use_threads=False).aggregate([])
    count = len(pc.unique(rows["name"]))
    is_varied = count > min(_MOST_OPENERS, len(pc.unique(rows["user"])) / 2)
    are_names = count >= _LEAST_NAMES and (
        _goes_with(rows, "user") or (is_varied and not _goes_with(rows, "item"))
    )
    return rows.select(["user", "name"])[: len(rows) * are_names]


def _goes_with(rows: pa.Table, key: str) -> bool:
    owner, name = (
        np.asarray(rows[one].combine_chunks().dictionary_encode().indices) for one in (key, "name")
    )
    return is_attribute(owner, name)


def describes_users(column: str, cells: pa.Array, users: pa.Array, items: pa.Array) -> bool:
    """Whether a column goes with the user and not the item.

    With one item each, its heading must say so, or it must hold proper names that differ within an item.
    """
    rows = pa.table({"cell": cells, "user": users, "item": items}).drop_null()
    rows = rows.group_by(rows.column_names, use_threads=False).aggregate([])
    if len(pc.unique(rows["cell"])) < 2:
        return False
    cell, user, item = (
        np.asarray(rows[key].combine_chunks().dictionary_encode().indices) for key in ("cell", "user", "item")
    )
    if is_attribute(user, cell):
        return True
    is_open = len(user) == len(np.unique(user)) and not _OF_ITEMS.search(fold(column))
    varies = is_open and 0 < item.max() < len(set(zip(item, cell, strict=True))) - 1
    if varies and pc.mean(pc.match_substring_regex(rows["cell"], _PROPER_NAME)).as_py() > 0.5:
        return True
    return bool(_DETAIL.fullmatch(fold(column))) and not is_attribute(item, cell)
