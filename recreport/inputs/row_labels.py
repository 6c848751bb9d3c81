"""A short table of scores in which no heading says whether a row is a system, a data set or a user."""

import re
from collections.abc import Collection
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.datasets import open_results
from recreport.inputs.describing import is_index
from recreport.inputs.means import without_marks
from recreport.inputs.roles import fold, listed
from recreport.inputs.sideways import are_users
from recreport.inputs.spare import is_id, spare_head
from recreport.inputs.table import read_columns
from recreport.inputs.training_runs import codes_of
from recreport.inputs.words import LOGGED_METRIC
from recreport.study import Source

_MOST_ROWS, _MOST_SYSTEMS = 500, 50
"""No paper's table is longer."""


def column_of_systems(
    source: Source, systems: Collection[str], datasets: Collection[str], groups: Collection[str]
) -> str | None:
    """Return the column that labels the rows, if the study's names show that they are systems. Else ask.

    Left alone, the rows would pass for users, and a paper's data sets would be tested against each other.
    """
    sheet, columns = open_results(source)
    if columns.keys() - {"measure", "seed"} or source.columns.keys() & {"system", "user"}:
        return None
    if (head := spare_head(sheet, columns)) is None or len(head) > _MOST_ROWS:
        return None
    table = without_marks(read_columns(sheet, columns, sheet.names))
    # pandas writes the labels as its index, under a blank heading.
    index = [name for name in table.data.column_names if is_index(name) and name not in columns.values()]
    flat = [name for name in (*index, *table.others) if not pa.types.is_nested(table.data[name].type)]
    numeric = [name for name in flat if name not in index and table.is_numeric(name)]
    if all(map(table.is_numeric, index)):
        # Beside metrics, a column with a heading is asked about later.
        numeric = [name for name in numeric if not re.fullmatch(LOGGED_METRIC, name)]
    if len(numeric) < 2 or not set(flat).isdisjoint(systems):
        return None
    for name in flat[: flat.index(numeric[-1])]:
        if table.is_numeric(name) or table.text(name).null_count or is_id(name) or fold(name) in groups:
            continue
        labels = pc.unique(table.text(name)).to_pylist()
        if not 1 < len(labels) <= _MOST_SYSTEMS:
            continue
        keyed = replace(table, roles=table.roles | {"system": name})
        if codes_of(keyed, *keyed.roles).max() + 1 < len(table):
            continue
        if not set(labels).isdisjoint(systems):
            return name
        are_metrics = any(re.fullmatch(LOGGED_METRIC, label) for label in labels)
        if are_metrics or are_users(labels) or not set(labels).isdisjoint(datasets):
            return None
        readings = {"Systems": "system", "Data sets": "dataset", "Users": "user"}
        raise ask(
            f"{table.label} has rows for {listed(labels, 3)} under '{name}', and does not say what they are.",
            {words: {"columns": {role: name}} for words, role in readings.items()},
            source,
        )
    return None
