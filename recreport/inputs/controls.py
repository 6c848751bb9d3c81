"""A column such as `is_control`, which says a second time which arm a row is in."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.filters import FILLED, plain_spelling
from recreport.inputs.roles import fold, is_answered
from recreport.inputs.table import Table
from recreport.inputs.words import NO, YES
from recreport.study import Source

# A holdout may lie across all arms, so only these must agree with them.
_CONTROL, _TREATED = (
    re.compile(f"(is|in)?({words})(group|flag)?") for words in ("control|baseline", "treatment|treated")
)
_MOST_STRAYS = 0.01


def flagged_control(table: Table, role: str, source: Source) -> str | None:
    """Return the arm that a flag marks as the control, and ask if it contradicts the column of this role."""
    for name in table.others if role in table else ():
        says_control = bool(_CONTROL.fullmatch(fold(name)))
        if not (says_control or _TREATED.fullmatch(fold(name))) or is_answered(source, name):
            continue
        if pa.types.is_nested(table.data[name].type):
            continue
        cells, arm = plain_spelling(table.text(name)), table.text(role)
        yes, no = (np.asarray(pc.is_in(cells, pa.array(words))) for words in (YES, NO))
        is_control, is_other = (yes, no) if says_control else (no, yes)
        if not (is_control.any() and is_other.any()):
            continue
        controls, others = ({*pc.unique(arm.filter(rows)).to_pylist()} for rows in (is_control, is_other))
        claimed = {one for one in controls | others if _CONTROL.fullmatch(fold(one or ""))}
        is_named = np.asarray(pc.is_in(arm, pa.array(claimed, pa.string())))
        # Some who were assigned a treatment may not have had it, so only a flag for the control counts there.
        is_stray = is_named & is_other | (~is_named & is_control if says_control and claimed else False)
        if is_stray.mean() > _MOST_STRAYS:
            heading = table.roles[role]
            raise ask(
                f"In {table.label}, '{name}' and '{heading}' disagree on who is in the control arm, in "
                f"{is_stray.sum():,} of the rows. If '{name}' is right, correct '{heading}'.",
                {f"'{heading}' is right": {"where": {name: [FILLED]}}},
                source,
            )
        if len(controls) == 1 and not controls & others:
            return str(controls.pop())
    return None
