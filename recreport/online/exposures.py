"""Who and what an experiment's outcomes are out of, where the log's rows alone do not say."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.errors import UserError, nearest
from recreport.inputs.asking import ask
from recreport.inputs.attributes import Attributes
from recreport.inputs.cells import id_cells
from recreport.inputs.roles import Role, column_called, fold
from recreport.inputs.table import Table, join
from recreport.study import Source

_ASSIGNED = re.compile("assign|allocat|intended|original|randomi[sz]|bucketed|enrol")
_MOST_EVENTS = 20
_MOST_STRAYS = 0.01


def with_absent_users(table: Table, users: Attributes, arm_role: Role) -> Table:
    """Return the log with a blank row for each user whom `users` assigns to an arm and the log lacks."""
    logged_users, logged_arms = id_cells(table, "user"), pc.utf8_lower(id_cells(table, "arm"))
    names = [
        name
        for name in users.columns.column_names
        if fold(name) == fold(table.roles["arm"]) or arm_role.has_name(name)
    ]
    of_rows = users.of(logged_users)
    for name in names:
        _refuse_other_arms(table, logged_arms, pc.utf8_lower(of_rows[name]), f"'{name}' in {users.label}")
        # A `group` that holds other values than the arms is an ordinary attribute.
        if (pc.mean(pc.equal(pc.utf8_lower(of_rows[name]), logged_arms)).as_py() or 0) <= 0.5:
            continue
        arms = users.columns[name].combine_chunks()
        is_absent = pc.and_not(arms.is_valid(), pc.is_in(users.ids, logged_users))
        if not (count := pc.sum(is_absent).as_py()):
            break
        cells = {heading: pa.nulls(count, table.data[heading].type) for heading in table.data.column_names}
        cells |= {
            table.roles["user"]: users.ids.filter(is_absent),
            table.roles["arm"]: arms.filter(is_absent),
        }
        if "impressions" in table:
            cells[table.roles["impressions"]] = pa.array(np.zeros(count, np.int32))
        return replace(
            table,
            data=join([table.data, pa.table(cells)]),
            place=lambda row: table.place(row) if row < len(table) else users.label,
        )
    return table


def _refuse_other_arms(table: Table, logged: pa.Array, assigned: pa.Array, column: str) -> None:
    """Stop if users are logged only in another of the arms than the one that they were assigned."""
    user = table.ids("user").recode()
    is_assigned = np.bincount(user, np.asarray(pc.is_in(assigned, pc.unique(logged)))) > 0
    agrees = np.bincount(user, np.asarray(pc.equal(assigned, logged).fill_null(False))) > 0
    count, known = np.count_nonzero(is_assigned & ~agrees), np.count_nonzero(is_assigned)
    if 2 * known > len(is_assigned) and count > _MOST_STRAYS * known:
        raise UserError(
            f"{table.label} and {column} give {count:,} of {known:,} users different arms. Give each user "
            "the arm to which they were assigned in both files, or remove that column if it means another."
        )


def refuse_arms_as_served(table: Table, source: Source) -> None:
    """Ask if another column holds the arms as assigned, since users who moved are no random sample."""
    if "arm" not in table or "arm" in map(fold, source.columns):
        return
    used = table.roles["arm"]
    for name in (name for name in table.others if _ASSIGNED.search(fold(name))):
        if _ASSIGNED.search(fold(used)) or pa.types.is_nested(table.column(name).type):
            continue
        logged, assigned = (pc.utf8_lower(table.text(key)) for key in ("arm", name))
        arms = pc.unique(logged).drop_null()
        if set(pc.unique(assigned).drop_null().to_pylist()) != set(arms.to_pylist()):
            continue
        if moved := pc.sum(pc.not_equal(logged, assigned)).as_py():
            raise ask(
                f"In {table.label}, '{used}' and '{name}' give {moved:,} of the rows different arms. Only "
                "the arms to which users were assigned at random can be compared.",
                {f"'{one}' is the assignment": {"columns": {"arm": one}} for one in (name, used)},
                source,
            )


def impression_rows(table: Table, setting: Mapping[str, Sequence[str]]) -> Floats:
    """Return 1 for each row that the `impression-rows` setting calls an impression, and 0 for the rest."""
    is_impression = np.ones(len(table), bool)
    for typed, values in setting.items():
        name = column_called(typed, table.data.column_names, table.label)
        cells = pc.utf8_lower(table.text(name))
        kinds = pc.unique(cells).drop_null().to_pylist()
        for value in values:
            if value.lower() not in kinds:
                raise UserError(
                    f"{table.label} has no row whose '{name}' is '{value}'. {nearest(value, kinds)}"
                )
        is_impression &= np.asarray(pc.is_in(cells, pa.array([value.lower() for value in values])))
    return is_impression.astype(np.float64)


def refuse_clicks_apart(table: Table) -> None:
    """Ask which rows are impressions, if a column of events sets the clicks' rows apart from the others."""
    clicks = table.numbers("click", blanks=True)
    is_click = clicks > 0
    if is_click.all() or not is_click.any() or (clicks > 1).any():
        return
    if "user" in table and len(table.ids("user").distinct) == len(table):
        return
    for name in table.others:
        if pa.types.is_nested(table.column(name).type) or table.is_numeric(name):
            continue
        cells = table.text(name)
        clicked, rest = (
            pc.unique(cells.filter(rows)).drop_null().to_pylist() for rows in (is_click, ~is_click)
        )
        if len(clicked) == 1 and 0 < len(rest) < _MOST_EVENTS and clicked[0] not in rest:
            readings = {f"Only '{kind}' rows are impressions": [kind] for kind in sorted(rest)}
            readings["Every row is an impression"] = [*sorted(rest), *clicked]
            raise ask(
                f"In {table.label}, '{name}' sets clicks apart. If a clicked impression has two rows, "
                "to count both would lower the click-through.",
                {words: {"online": {"impression-rows": {name: kinds}}} for words, kinds in readings.items()},
            )
