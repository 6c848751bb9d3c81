"""History tables, whose rows are versions of one record and must not be added up."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.bots import with_and_without
from recreport.inputs.filters import BLANK, FILLED, is_blank
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.inputs.words import YES
from recreport.study import Source

_CURRENT = re.compile("(dbt|scd|row)?(is)?(current|latest)(row|record|version)?(flag|ind)?|fivetranactive")
_END = re.compile("(dbt|scd|row|sys)?(valid|effective)(to|until|end)(date|time|ts)?|fivetranend|scdend")
_NEVER = r"^(2[1-9]|[3-9]\d)\d\d-"
"""A current version ends on a date such as 9999-12-31, or on none."""


def refuse_old_versions(table: Table, name: str, source: Source) -> None:
    """Ask which rows count, if this column tells apart the older and newer versions of some users' rows."""
    word = fold(name)
    is_marker = any(pattern.fullmatch(word) for pattern in (_CURRENT, _END))
    if not is_marker or "user" not in table or pa.types.is_nested(table.column(name).type):
        return
    cells = pc.utf8_lower(table.text(name))
    blank = is_blank(cells)
    is_flag = _CURRENT.fullmatch(word)
    is_current = _matches(cells, f"^({'|'.join(YES)})$") if is_flag else blank | _matches(cells, _NEVER)
    if _users_have_both(table, is_current):
        kept = pc.unique(pc.if_else(blank, None, cells).filter(is_current)).sort().to_pylist()
        readings = with_and_without(kept) | {"They count": [FILLED, BLANK] if blank.any() else [FILLED]}
        raise ask(
            f"In {table.label}, '{name}' marks {(~is_current).sum():,} of the rows, which may be older "
            "versions of other rows.",
            {words: {"where": {name: kinds}} for words, kinds in readings.items()},
            source,
        )


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


def _users_have_both(table: Table, is_marked: np.ndarray) -> bool:
    user = table.codes("user")
    return bool(np.isin(user[is_marked], user[~is_marked]).any())
