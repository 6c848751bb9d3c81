"""An export that was sorted by an outcome and then cut at a tool's limit on rows."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.study import Source

_LIMIT = re.compile("500|([1235]|15|25)0{3,}|6553[56]|104857[56]")
"""Round numbers, and the rows of a worksheet."""
_ENDS = (1, "highest", "lowest"), (-1, "lowest", "highest")


def refuse_cut_rows(table: Table, source: Source, names: Sequence[str], role: str, *, rising: bool) -> None:
    """Ask if the file may hold only one end of these columns. `role` parts its arms or systems.

    Only with `rising` does the lowest first count, since a log's days come in that order too.
    """
    names = [table.roles.get(name, name) for name in names]
    if not _LIMIT.fullmatch(str(len(table))) or {*map(fold, names)} & {*map(fold, source.where)}:
        return
    arm = table.codes(role) if role in table else np.zeros(len(table), np.int64)
    for name in names:
        values = np.empty(0)
        # A stray word is reported where the outcome is read.
        with suppress(UserError):
            values = table.numbers(name, blanks=True)
        is_given = ~np.isnan(values)
        is_counter = not (values % 1).any() and (np.diff(values) > 0).all()
        for sign, kept, lost in _ENDS if rising and not is_counter else _ENDS[:1]:
            if is_given.any() and _is_highest_first(sign * values[is_given], arm[is_given]):
                raise ask(
                    f"{table.label} has exactly {len(table):,} rows, with the {kept} '{name}' first, as when "
                    f"an export stops at a row limit. To lose the {lost} rows can reverse the result, so "
                    "export them all.",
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
