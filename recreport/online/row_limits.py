"""An export that was sorted by an outcome and then cut at a tool's limit on rows."""

import re
from contextlib import suppress

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.online.columns import USUAL_OUTCOMES, heading_of
from recreport.online.settings import Online
from recreport.study import Source

_LIMIT = re.compile("500|([1235]|15|25)0{3,}|6553[56]|104857[56]")
"""Round numbers, and the rows of a worksheet."""


def refuse_top_rows(table: Table, source: Source, settings: Online) -> None:
    """Ask if the log may hold only the highest outcomes. The arms' sizes show that only if much is lost."""
    if not _LIMIT.fullmatch(str(len(table))):
        return
    usual = [table.roles[role.name] for role in USUAL_OUTCOMES if role.name in table]
    named = [name for typed in settings.outcomes if (name := heading_of(table, typed))]
    names = [*named, *usual] or table.others
    if {*map(fold, names)} & {*map(fold, source.where)}:
        return
    arm = table.codes("arm") if "arm" in table else np.zeros(len(table), np.int64)
    for name in names:
        values = np.empty(0)
        # A stray word is reported where the outcome is read.
        with suppress(UserError):
            values = table.numbers(name, blanks=True)
        is_given = ~np.isnan(values)
        if is_given.any() and _is_highest_first(values[is_given], arm[is_given]):
            raise ask(
                f"{table.label} has exactly {len(table):,} rows, with the highest '{name}' first, as when an "
                "export stops at a row limit. To lose the lowest rows can reverse the result, so export "
                "them all.",
                {"No rows were cut": {"where": {name: [FILLED, BLANK]}}},
                source,
            )


def _is_highest_first(values: Floats, arm: Codes) -> bool:
    """Whether the values fall throughout, or within each arm where the last arm may have been cut."""
    steps, is_same_arm = np.diff(values), np.diff(arm) == 0
    sizes = np.unique(arm, return_counts=True)[1]
    if np.count_nonzero(~is_same_arm) >= len(sizes):
        return bool((steps <= 0).all() and steps.any())
    # Even arms were not cut, and a table that was rebuilt from counts lists each arm's 1s and then its 0s.
    if len(sizes) > 1 and np.ptp(sizes) == 0:
        return False
    return bool((steps[is_same_arm] <= 0).all() and np.count_nonzero(steps[is_same_arm]) > len(sizes))
