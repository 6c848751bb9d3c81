"""Rows marked as deleted, or as those of bots or staff, which no reader of outcomes counts unasked."""

import re
from collections.abc import Iterable

import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.filters import FILLED
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.inputs.words import NO
from recreport.study import Source

_NO_CUSTOMER = re.compile(
    "(is)?(bot|crawler|employee|staff)(user|flag)?|is(internal|qa)(user)?|(is)?testuser"
)
_DELETED = re.compile("(fivetran|is|ab|sdc)?deleted")


def marking_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if _NO_CUSTOMER.fullmatch(fold(name)) or _DELETED.fullmatch(fold(name))]


def refuse_bots(table: Table, source: Source, used: Iterable[str]) -> None:
    """Ask whether marked rows count, unless the study filters by the mark or has it among those `used`."""
    settled = set(map(fold, [*source.where, *used]))
    for name in marking_columns(table.others):
        if fold(name) not in settled:
            _refuse_marked(table, name, source)


def _refuse_marked(table: Table, name: str, source: Source) -> None:
    cells = pc.utf8_lower(table.text(name))
    kinds = set(pc.unique(cells).to_pylist())
    unmarked = kinds & NO
    if len(kinds) == 2 and len(unmarked) == 1 and None not in kinds:
        marked = len(cells) - pc.sum(pc.equal(cells, *unmarked)).as_py()
        doubt = "have been deleted" if _DELETED.fullmatch(fold(name)) else "not be customers'"
        readings = {"Leave them out": [*unmarked], "They count": [FILLED]}
        raise ask(
            f"In {table.label}, '{name}' marks {marked:,} of the rows, which may {doubt}.",
            {words: {"where": {name: kept}} for words, kept in readings.items()},
            source,
        )
