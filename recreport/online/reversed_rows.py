"""Rows that take back an earlier one, but whose amounts are written as if they added to it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.inputs.words import YES
from recreport.study import Source

_REVERSAL = "(partial[ _]?)?(refund|charge[ _]?back|reversal|credit[ _]?(note|memo))"
_FLAG = re.compile(f"is{_REVERSAL}")
_LEAST_MATCHED = 0.8


def refuse_reversed_rows(table: Table, name: str, source: Source, *, has_revenue: bool) -> None:
    """Ask if this column marks rows to subtract: refunds, or ClickHouse's cancelled states."""
    if "user" not in table or pa.types.is_nested(table.column(name).type):
        return
    if fold(name) == "sign":
        marks, remedy = "-1", "Export only the rows that stand, as ClickHouse does with FINAL."
    elif has_revenue:
        marks = "|".join(YES) if _FLAG.fullmatch(fold(name)) else _REVERSAL
        remedy = f"Make their '{table.roles['revenue']}' negative."
    else:
        return
    cells = table.text(name)
    kinds = pc.unique(cells)
    if not len(kinds := kinds.filter(pc.match_substring_regex(kinds, f"(?i)^({marks})$"))):
        return
    is_marked = np.asarray(pc.is_in(cells, kinds))
    adds = table.numbers("revenue", blanks=True) > 0 if has_revenue else np.ones(len(table), bool)
    user = table.codes("user")
    # Without a sale to take back, the mark is the state of an order, which `cancelled-orders` judges.
    matched = np.isin(user[is_marked & adds], user[~is_marked & adds]).sum()
    if matched >= _LEAST_MATCHED * is_marked.sum():
        raise ask(
            f"In {table.label}, '{name}' marks {is_marked.sum():,} of the rows as taking back another, "
            f"but they would be added to it. {remedy}",
            {"They count as they are": {"where": {name: [FILLED, BLANK]}}},
            source,
        )
