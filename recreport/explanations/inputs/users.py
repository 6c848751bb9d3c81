"""Find the columns that could hold users' ids, where no file of explanations has a user column."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.explanations.inputs.aligning import PairRows
from recreport.explanations.inputs.files import OpenedFile
from recreport.inputs.recurring import refuse_without_users
from recreport.inputs.roles import fold
from recreport.inputs.spare import holds_times, is_surely_attribute
from recreport.inputs.table import read_columns

_NO_ID = r"^-?\d*[.,]\d*[1-9]\d*$|(\s+\S+){4}"
"""A fraction, or a sentence."""


def refuse_unnamed_users(systems: Sequence[tuple[PairRows, OpenedFile]]) -> None:
    """Ask if a column's values recur and could be users. The systems' rows must already line up."""
    if any("user" in file.table or "user" in map(fold, file.source.columns) for _, file in systems):
        return
    columns: dict[str, list[pa.Array]] = defaultdict(list)
    spares = [_possible_ids(sheet, file) for sheet, file in systems]
    for spare in spares:
        for name, cells in spare.items():
            columns[name].append(cells)
    # What differs by system, such as a count of tokens, is not the user.
    agreed = {name for name, (first, *others) in columns.items() if all(map(first.equals, others))}
    for (_, file), spare in zip(systems, spares, strict=True):
        if names := [name for name in spare if name in agreed]:
            refuse_without_users(file.source, file.table.label, pa.table(spare).select(names))


def _possible_ids(sheet: PairRows, file: OpenedFile) -> dict[str, pa.Array]:
    """One system's cells in the unused columns, but for those of blanks, measures, times or items' traits."""
    names = [name for name in file.sheet.names if name not in file.table.roles.values()] if file.sheet else []
    if not (file.sheet and names):
        return {}
    table = read_columns(file.sheet, {}, names)
    item = np.asarray(sheet.columns["item"].dictionary_encode().indices) if "item" in sheet.columns else None
    possible = {}
    for name in table.others:
        if pa.types.is_nested(table.column(name).type):
            continue
        cells = table.text(name).take(sheet.source_row)
        if (
            2 * cells.null_count > len(cells)
            or pc.mean(pc.match_substring_regex(cells, _NO_ID)).as_py() > 0.5
        ):
            continue
        # Users' ids may be long numbers too, so only a date that is written out counts as a time.
        if holds_times(table, name) and not table.is_numeric(name):
            continue
        codes = np.asarray(cells.fill_null("").dictionary_encode().indices)
        if item is None or not is_surely_attribute(item, codes):
            possible[name] = cells
    return possible
