"""Outcomes whose numbers are labels, so that their mean says nothing."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.filters import is_blank
from recreport.inputs.table import Table

_ID = re.compile(r"(?i:[\W_](uu)?id)$|[a-z]I[dD]$")
_OVER_IDS = re.compile(r"(?i)(?<![a-z])(per|by|count|distinct|n|num|number)(?![a-z])")
_LEAST_TO_JUDGE = 20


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


def refuse_one_and_two(table: Table, name: str, values: Floats) -> None:
    """Stop at a yes or no in a factor's codes, where both would count as yes."""
    if len(values) >= _LEAST_TO_JUDGE and values.min() == 1 and values.max() == 2:
        raise UserError(
            f"In {table.label}, '{table.roles.get(name, name)}' is always 1 or 2, and both would count as "
            "yes. Write 1 for yes and 0 for no. If these are counts, export the users with none too."
        )
