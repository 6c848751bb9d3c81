"""Rows that should not be added up unasked: those written twice, and those of other experiments."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.inputs.asking import ask
from recreport.inputs.roles import Role, fold
from recreport.inputs.table import Table
from recreport.online.settings import Online
from recreport.study import Source

_EXPERIMENT = Role(
    "experiment",
    tuple(
        f"{word}{suffix}"
        for word in ("experiment", "exp", "ab_test", "test")
        for suffix in ("_id", "_name", "_key")
    ),
)
_MOST_CHOICES = 6
_HEAD = 10_000


def refuse_several_experiments(table: Table, source: Source, settings: Online) -> None:
    """Ask which experiment is meant, if a column names several that each have arms of their own."""
    settled = {fold(name) for names in (source.where, *settings.groups) for name in names}
    for name in filter(_EXPERIMENT.has_name, table.others):
        if "arm" not in table or fold(name) in settled:
            continue
        pairs = pa.table({"experiment": table.text(name), "arm": table.text("arm")}).drop_null()
        arms = pairs.group_by("experiment").aggregate([("arm", "count_distinct")])
        names = arms["experiment"].filter(pc.greater(arms["arm_count_distinct"], 1)).sort().to_pylist()
        if len(names) > 1:
            readings = {f"Only '{one}'": [one] for one in names[:_MOST_CHOICES]}
            readings["They are all one experiment"] = ["(filled)"]
            raise ask(
                f"In {table.label}, '{name}' names {len(names):,} experiments, whose effects would be mixed.",
                {words: {"where": {name: kept}} for words, kept in readings.items()},
                source,
            )


def without_duplicates(table: Table, settings: Online) -> Table:
    """Return the table as `duplicates` says. Without it, ask where users have a row each but for copies."""
    if "user" not in table or settings.duplicates == "keep":
        return table
    if settings.duplicates == "drop":
        return table.rows_where(np.isin(np.arange(len(table)), _distinct_rows(table, len(table))))
    # The head of most logs shows that users have unlike rows, which spares a pass over the rest.
    copies = len(table) - len(table.ids("user").distinct)
    if copies and _has_a_row_a_user(table, _HEAD) and _has_a_row_a_user(table, len(table)):
        raise ask(
            f"{table.label} has one row for each user, apart from {copies:,} exact "
            f"{'copy' if copies == 1 else 'copies'}.",
            {
                "They were written twice, so count them once": {"online": {"duplicates": "drop"}},
                "Each is an event of its own": {"online": {"duplicates": "keep"}},
            },
        )
    return table


def _has_a_row_a_user(table: Table, rows: int) -> bool:
    """Whether, in the first `rows`, all of each user's rows are alike."""
    return len(_distinct_rows(table, rows)) == len(pc.unique(table.column("user")[:rows]))


def _distinct_rows(table: Table, rows: int) -> Codes:
    """The first of each set of equal rows among the first `rows`."""
    names = [
        name
        for name in {*table.roles.values(), *table.others}
        if not pa.types.is_nested(table.data[name].type)
    ]
    keys = {str(at): table.data[name][:rows] for at, name in enumerate(names)}
    numbered = pa.table(keys | {"row": np.arange(min(rows, len(table)))}).unify_dictionaries()
    return numbered.group_by(list(keys)).aggregate([("row", "min")])["row_min"].to_numpy()
