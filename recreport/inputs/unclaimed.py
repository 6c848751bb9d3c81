"""The columns of values and of systems in a table of scores whose headings do not give them away."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Scores
from recreport.errors import UserError
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.headings import counts_among
from recreport.inputs.roles import IGNORED, fold, listed
from recreport.inputs.series import WIDE_MEASURE
from recreport.inputs.table import Table
from recreport.inputs.words import LOGGED_METRIC, SPREAD, TALLY, TEST, TRAINING, VALIDATION
from recreport.study import Source

_BESIDE_A_VALUE = re.compile(
    rf"{SPREAD}|{TALLY}|min|max|rank|(n|num)(seeds|runs|folds|users)?|(conf|ci)?(low|lower|high|upper)"
)
"""Without case, spaces or punctuation."""


def with_value_column(table: Table, numeric: list[str], source: Source) -> tuple[Table, list[str]]:
    """Where a row names its system and its measure, only one of its numbers is that measure's value."""
    if "value" in table or "measure" not in table or "system" not in table or not numeric:
        return table, numeric
    rivals = [name for name in numeric if not _BESIDE_A_VALUE.fullmatch(fold(name))] or numeric
    if TEST & set(map(fold, rivals)):
        rivals = [name for name in rivals if fold(name) not in TRAINING | VALIDATION]
    if len(rivals) > 1:
        raise ask(
            f"{table.label}: each of {listed(rivals)} could hold the value of a row's "
            f"'{table.roles['measure']}'.",
            {f"'{name}'": {"columns": {"value": name}} for name in rivals[:MOST_CHOICES]},
            source,
        )
    return replace(table, roles=table.roles | {"value": rivals[0]}), []


def ask_for_system_column(table: Table, numeric: list[str], source: Source) -> None:
    """Without a column of systems, each column of numbers is taken for one, and each run for a user."""
    if "system" in table or "user" in table or "system" in source.columns:
        return
    for curve in (name for name in numeric if f"{name}__MIN" in numeric):
        raise UserError(
            f"{table.label} seems to be a chart's export, with a row for each step of curves such as "
            f"'{curve}'. Export the table of runs instead, with a row for each run."
        )
    names = [table.roles["value"]] if "value" in table else numeric
    metrics = [name for name in names if re.fullmatch(LOGGED_METRIC, name)]
    if not (_are_several_metrics(names) or (len(names) == 1 and (metrics or "value" in table))):
        return
    labels = [
        name
        for name in table.others
        if not (pa.types.is_nested(table.data[name].type) or table.is_numeric(name))
        and len(pc.unique(table.text(name))) > 1
    ]
    if labels:
        readings = {f"'{name}' names them": name for name in labels[:MOST_CHOICES]}
        readings["Each column of numbers is a system"] = IGNORED
        raise ask(
            f"{table.label} has {listed(metrics or names, 3)}, but no column is known to name the systems.",
            {words: {"columns": {"system": name}} for words, name in readings.items()},
            source,
        )


def refuse_counts_as_systems(table: Table, numeric: list[str]) -> None:
    """Beside a column for each system, the users' ages would be the strongest baseline."""
    if not table.roles.keys() & {"system", "value", "measure"} and (counts := counts_among(table, numeric)):
        raise UserError(
            f"{table.label} has whole numbers under {listed(counts, 3)}, and scores from 0 to 1 beside them. "
            "If such a column describes the users, name it under `user-groups` or remove it. If it is a "
            "system, put all on one scale, or give the table a `system` column."
        )


def refuse_metrics_as_systems(scores: Scores, source: Source) -> None:
    """One system's recall would be called clearly higher than its nDCG."""
    if (
        scores.measures == [WIDE_MEASURE]
        and "system" not in source.columns
        and _are_several_metrics(scores.systems)
    ):
        raise UserError(
            f"{source.label} has {listed(scores.systems, 3)}, but no column of systems. Add one, name it as "
            "in `columns: {system: arch}`, or put `{system}` in the path. If each column of numbers is a "
            "system, set `columns: {system: none}`."
        )


def _are_several_metrics(names: list[str]) -> bool:
    """`BPR/ndcg` and `KNN/ndcg` are one metric of two systems."""
    return len({fold(found["metric"]) for name in names if (found := re.fullmatch(LOGGED_METRIC, name))}) > 1
