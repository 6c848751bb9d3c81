"""Which arm each row of an experiment's log is in, and layouts in which that is unclear."""

import re
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.attributes import Attributes
from recreport.inputs.cells import id_cells
from recreport.inputs.matching import refuse_near_twins
from recreport.inputs.roles import Role, fold, listed
from recreport.inputs.table import Table
from recreport.inputs.words import NULL_MARKS, YES_AND_NO
from recreport.online.headings import ARM_HEADING
from recreport.online.times import (
    moments,
)
from recreport.study import Source
from recreport.support import limits
from recreport.support.spelling import one_spelling

ARM = Role(
    "arm",
    ("variant", "variation", "treatment"),
    (
        *("system", "version", "group", "test_group", "bucket", "condition", "policy", "model", "algorithm"),
        *("arm_name", "variant_name", "variation_name", "experiment_group", "ab_group", "treatment_group"),
        "group_name",
    ),
)
_CONTROL_FLAG = re.compile("(is|in)?(control|holdout|baseline)(group|flag)?")


def with_arms_spelt_alike(table: Table) -> Table:
    """Otherwise a row's copy under `Control` would not be found beside `control`."""
    if "arm" not in table or not table.has_text("arm"):
        return table
    kinds = pc.unique(table.column("arm")).cast(pa.string())
    if len(pc.unique(pc.utf8_lower(pc.utf8_trim_whitespace(kinds)))) == len(kinds):
        return table
    return table.with_column(table.roles["arm"], one_spelling(table.text("arm")))


def control_by_heading(table: Table, arms: list[str]) -> str | None:
    if not _CONTROL_FLAG.fullmatch(fold(table.roles.get("arm", ""))):
        return None
    spellings = {fold(arm): arm for arm in arms}
    return next((spellings[yes] for yes, no in YES_AND_NO if spellings.keys() == {yes, no}), None)


def arm_labels(table: Table, name: str, launch: datetime | None) -> pa.Array:
    if name:
        return pa.repeat(name, len(table))
    if (role := "timestamp" if launch else "arm") not in table:
        raise UserError(
            f"{table.label} has no {role} column; its columns are {listed(table.data.column_names)}. "
            f"Name it with `columns: {{{role}: NAME}}`" + ("." if launch else ", or give a 'launch' date.")
        )
    if not launch:
        return one_spelling(id_cells(table, "arm"))
    moment = (launch if launch.tzinfo else launch.replace(tzinfo=UTC)).timestamp()
    return pa.array(["before", "after"]).take((moments(table) >= moment).astype(np.int8))


def refuse_arms_apart(table: Table, users: Attributes) -> None:
    """A table of events may hold rows from any time, so a blind join could count the wrong ones."""
    names = users.columns.column_names
    for name in (name for name in names if ARM.has_name(name) or ARM_HEADING.fullmatch(fold(name))):
        raise UserError(
            f"{table.label} has no arm column, though {users.label} has '{name}'. Join that to the log, "
            "keeping each user's rows from their assignment on. Users with no rows are then added from "
            f"{users.label}. If the log has its arms already, name them with `columns: {{arm: NAME}}`."
        )


def refuse_blank_arms(table: Table, source: Source) -> None:
    cells = table.text("arm")
    # "None" may well be an arm, so only the words of databases and analytics tools count as blank.
    # Amplitude's "(none)" is an arm too, if there is only one other.
    marks = [mark for mark in NULL_MARKS if mark != "(none)" or len(pc.unique(cells)) > 2]
    is_blank = np.asarray(pc.is_in(cells, pa.array([None, "NULL", *marks])))
    if is_blank.any() and not is_blank.all():
        _refuse_pivoted(table, is_blank)
        arms = pc.unique(cells.filter(~is_blank)).sort().to_pylist()[: limits.SYSTEMS]
        raise ask(
            f"{table.place(int(is_blank.argmax()))}: the arm is blank, as in {is_blank.sum():,} of the rows. "
            "If a blank repeats the arm above, as in a pivot table, fill it in.",
            {"Those users were in no arm, so leave them out": {"where": {table.roles["arm"]: arms}}},
            source,
        )


def _refuse_pivoted(table: Table, is_blank: np.ndarray) -> None:
    """In these layouts a blank arm is no reason to leave a row out."""
    named = table.text("arm").filter(~is_blank)
    kinds = len(pc.unique(named))
    for name in filter(table.is_numeric, table.others) if kinds > 1 and table.is_numeric("arm") else ():
        if (np.asarray(table.text(name).is_valid()) == is_blank).all():
            raise UserError(
                f"{table.label} seems to have a column for each arm, '{name}' and '{table.roles['arm']}'. "
                "Give it as `scores` with `paired: false`, or export one arm column and one outcome column."
            )
    if 1 < kinds == len(named) < is_blank.sum() and not is_blank[0]:
        raise UserError(
            f"{table.place(int(is_blank.argmax()))}: the arm is blank. Each arm is named only once, as in a "
            "pivot table, so fill it in on every row."
        )
    if "user" in table:
        user = table.ids("user").recode()
        is_assigned = is_blank & np.isin(user, user[~is_blank])
        if 2 * is_assigned.sum() > is_blank.sum():
            raise UserError(
                f"{table.place(int(is_assigned.argmax()))}: the arm is blank, though this user has one in "
                "another row, as when only exposure events carry it. Fill it in on each user's rows from "
                "their assignment on, and remove the earlier ones."
            )


def check_arms(arms: list[str], label: str) -> None:
    limits.refuse_over(len(arms), limits.SYSTEMS, f"arms in {label}")
    if len(arms) < 2:
        raise UserError(f"Every row of {label} is in '{arms[0]}', so there is nothing to compare.")
    refuse_near_twins(arms, f"The arms of {label}")
