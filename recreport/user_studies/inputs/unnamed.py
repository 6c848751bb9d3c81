"""Ask about a column that has the shape of the systems or the raters, under a heading that is not known."""

from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.inputs.asking import ask
from recreport.inputs.roles import IGNORED, fold
from recreport.inputs.spare import holds_times, is_attribute, is_id
from recreport.inputs.table import Table
from recreport.study import Source
from recreport.user_studies.inputs.columns import is_about_the_sitting
from recreport.user_studies.inputs.screening import is_about_recruiting

_LONGEST_LABEL = 40
_MOST_SYSTEMS = 8
_LEAST_ROWS_OF_A_SYSTEM = 10
_LEAST_RATERS = 5
_MOST_POINTS = 11
"""Up to so many different numbers may be the answers to another question."""


def refuse_pooled_systems(table: Table, source: Source, answered: Collection[str]) -> None:
    """Stop where a file with no system column has a few labels that split its answers into large parts."""
    if "system" in map(fold, source.columns):
        return
    names = [
        name
        for name, codes in _labels(table, answered)
        if 1 < len(sizes := np.bincount(codes)) <= _MOST_SYSTEMS
        and sizes.min() >= _LEAST_ROWS_OF_A_SYSTEM
        and not table.is_numeric(name)
        and not ("item" in table and is_attribute(table.codes("item"), codes))
    ]
    if names:
        readings = {f"'{name}' names the systems": {"columns": {"system": name}} for name in names}
        readings["All answers are about one system"] = {"columns": {"system": IGNORED}}
        raise ask(f"{table.label} has no system column, but '{names[0]}' could be one.", readings, source)


def refuse_unnamed_raters(table: Table, source: Source, answered: Collection[str]) -> None:
    """Stop where each row would count as a new rater, though some column has ids that recur."""
    if "rater" in map(fold, source.columns):
        return
    items = table.codes("item") if "item" in table else None
    names = []
    for name, codes in _labels(table, answered):
        sizes = np.bincount(codes)
        if not _LEAST_RATERS <= len(sizes) <= len(table) / 2:
            continue
        if items is not None and is_attribute(items, codes) and is_attribute(codes, items):
            continue
        # Most raters finish the same number of tasks, while ages or countries fill unequal numbers of rows.
        usual = np.bincount(sizes).argmax()
        is_even = usual > 1 and np.mean(sizes == usual) > 2 / 3
        if is_id(name) or (is_even and (len(sizes) > _MOST_POINTS or not table.is_numeric(name))):
            names.append(name)
    if names:
        readings = {f"'{name}' says who answered": {"columns": {"rater": name}} for name in names}
        readings["Each row is a different person's"] = {"columns": {"rater": IGNORED}}
        raise ask(f"{table.label} has no rater column, but '{names[0]}' could be one.", readings, source)


def _labels(table: Table, answered: Collection[str]) -> Iterator[tuple[str, Codes]]:
    """Each spare column that has a short label in every row."""
    for name in table.others:
        is_known = name in answered or is_about_the_sitting(name) or is_about_recruiting(name)
        if is_known or pa.types.is_nested(table.column(name).type):
            continue
        cells = table.text(name)
        if cells.null_count or pc.max(pc.utf8_length(cells)).as_py() > _LONGEST_LABEL:
            continue
        if not holds_times(table, name):
            yield name, table.codes(name)
