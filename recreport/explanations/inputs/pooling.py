"""Columns whose values would be averaged together, although each names a criterion or a system."""

import re

import pyarrow as pa

from recreport.explanations.inputs.files import OpenedFile
from recreport.explanations.inputs.provenance import JUDGE, LEAST_REPEATED, MOST_JUDGES, spare_texts
from recreport.inputs.asking import ask
from recreport.inputs.filters import FILLED
from recreport.inputs.roles import IGNORED, fold, is_answered

_CRITERION = (
    r"(eval|judge|score)?(criterion|criteria|dimension|aspect|perspective|metric|rubric|question)(name)?"
)
_REPETITION = r"(trial|run|seed|sample|epoch|rep|repeat|repetition)(id|name)?"
_ANY_OTHER = rf"(?!(?:{JUDGE}|{_REPETITION})$).*"
"""Judges and repetitions are meant to be averaged."""
_LEAST_CROSSED = 0.9


def refuse_pooled_criteria(file: OpenedFile) -> None:
    """Ask which criterion counts where a text has a row for each, since their scores would be averaged."""
    if "text" not in file.table or not {"user", "item"} & file.table.roles.keys():
        return
    roles = [role for role in ("system", "user", "item", "text") if role in file.table]
    keys = [file.table.text(role).to_pylist() for role in roles]
    if len(texts := set(zip(*keys, strict=True))) == len(file.table):
        return
    for name, cells in spare_texts(file, _ANY_OTHER).items():
        criteria = sorted(set(filter(None, cells)))
        if not 1 < len(criteria) <= MOST_JUDGES or is_answered(file.source, name):
            continue
        # Under an unknown heading, most texts must have every value, which a judge's remarks do not.
        is_named = re.fullmatch(_CRITERION, fold(name))
        least = 1 + LEAST_REPEATED if is_named else _LEAST_CROSSED * len(criteria)
        if len(set(zip(*keys, cells, strict=True))) >= least * len(texts):
            options = {f"Only '{one[:40]}'": [one] for one in criteria} | {"Average them": [FILLED]}
            readings = {meaning: {"where": {name: kept}} for meaning, kept in options.items()}
            raise ask(
                f"{file.table.label}: an explanation has a row for each '{name}'.", readings, file.source
            )


def refuse_pooled_systems(file: OpenedFile) -> None:
    """Ask where a file has no system column, but most pairs have another text under each of a few labels."""
    table = file.table
    if "system" in (*table.roles, *map(fold, file.source.columns)) or "text" not in table:
        return
    roles = [role for role in ("user", "item", "reference") if role in table]
    if not roles or any(pa.types.is_nested(table.column(role).type) for role in (*roles, "text")):
        return
    keys = [table.text(role).to_pylist() for role in roles]
    pairs = len(set(zip(*keys, strict=True)))
    if len(set(zip(*keys, table.text("text").to_pylist(), strict=True))) < (1 + LEAST_REPEATED) * pairs:
        return
    for name, cells in spare_texts(file, _ANY_OTHER).items():
        labels = set(cells)
        is_crossed = len(set(zip(*keys, cells, strict=True))) >= _LEAST_CROSSED * len(labels) * pairs
        if 1 < len(labels) <= MOST_JUDGES and all(labels) and is_crossed:
            readings = {
                f"'{name}' names the systems": {"columns": {"system": name}},
                "All texts are one system's": {"columns": {"system": IGNORED}},
            }
            raise ask(
                f"{table.label} has no system column, but '{name}' could be one.", readings, file.source
            )
