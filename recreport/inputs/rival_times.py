"""Whether another column of times would split interactions otherwise than the one that was recognised."""

import numpy as np

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.interactions import read_times
from recreport.inputs.roles import TIMESTAMP, named_roles
from recreport.inputs.schemas import INTERACTIONS
from recreport.inputs.spare import holds_times, is_attribute, is_id, spare_head
from recreport.inputs.table import open_with_roles, read_columns
from recreport.study import Source


def refuse_rival_times(source: Source) -> None:
    """Ask which column is the time, if the study names none and two put the rows in different orders."""
    sheet, roles = open_with_roles(source, INTERACTIONS)
    is_named = "timestamp" in named_roles(source.columns, INTERACTIONS, sheet.label)
    if is_named or sheet.guessed or "timestamp" not in roles or (head := spare_head(sheet, roles)) is None:
        return
    names = [
        name
        for name in head.others
        if TIMESTAMP.has_name(name) or (holds_times(head, name) and not is_id(name))
    ]
    if not names:
        return
    table = read_columns(sheet, roles, names)
    times = read_times(table, "timestamp")
    order = np.argsort(times, kind="stable")
    is_tied = np.diff(times[order]) == 0
    owners = [table.ids(role).recode() for role in ("user", "item") if role in table]
    rivals = []
    for name in names:
        try:
            other = read_times(table, name)
        except UserError:
            continue  # With blanks or words in it, the column could not be the time.
        steps = np.diff(other[order])
        # A day beside its timestamp agrees with it, and a date of release or of joining is no row's own.
        if ((steps < 0) | (is_tied & (steps != 0))).any() and not any(is_attribute(o, other) for o in owners):
            rivals.append(name)
    if rivals:
        first = roles["timestamp"]
        raise ask(
            f"{sheet.label}: '{first}' and '{rivals[0]}' put the rows in different orders of time.",
            {f"By '{name}'": {"columns": {"timestamp": name}} for name in (first, *rivals)},
            source,
        )
