"""A row for each screen with all its answers in one JSON cell, as jsPsych and Mechanical Turk save them."""

import ast
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.table import Table
from recreport.study import Source
from recreport.user_studies.inputs.long import Kind
from recreport.user_studies.settings import Scale

_PLUGIN = "trial_type"
_FROM_ZERO = ("survey-likert", "-button-response")
"""These plugins save the place of the choice, and not its label."""


def with_answers_unpacked(table: Table, source: Source) -> tuple[Table, list[str]]:
    """Return the table with a column for each answer in a cell, and the columns that count from 0."""
    if "Answer.taskAnswers" in table.others:
        return _unpacked(table, "Answer.taskAnswers", "Answer.")[0], []
    # Without jsPsych's own columns, a `response` may be a model's.
    name = next((name for name in ("response", "responses") if name in table.data.column_names), None)
    if not (name and {_PLUGIN, "trial_index"} <= set(table.data.column_names)):
        return table, []
    plugins = np.array(table.text(_PLUGIN).fill_null("").to_pylist())
    cells = table.column(name).to_pylist()
    answered = set(plugins[[cell not in (None, "", "null") for cell in cells]].tolist())
    forms = set(plugins[[_record(cell) is not None for cell in cells]].tolist())
    if forms and answered - forms and _PLUGIN not in source.where:
        readings = {f"Those of '{one}'": {"where": {_PLUGIN: [one]}} for one in sorted(answered)}
        raise ask(f"{table.label}: several kinds of trial have a '{name}'.", readings, source)
    if not answered:
        return table, []
    # Instructions and pauses ask nothing, so they are no missing answers.
    table = table.rows_where(np.isin(plugins, list(answered)))
    table, names = _unpacked(table, name, "")
    return table, names if any(one.endswith(_FROM_ZERO) for one in answered) else []


def refuse_places(table: Table, column: str, kind: Kind, scale: Scale) -> None:
    """Stop where the place of a choice would pass for a rating from 1, or for a vote."""
    if not table.is_numeric(column):
        return
    cause = f"{table.label}: in '{table.roles.get(column, column)}', jsPsych numbers the choices from 0"
    if kind == "vote":
        raise UserError(f"{cause}, so 0 may be yes or no. Write the votes as yes and no.")
    if kind == "rating" and (scale.labels or not scale.model_fields_set):
        raise UserError(f"{cause}. Set `scale:` under `user-study`, as [0, 4] for five or [0, 6] for seven.")


def _unpacked(table: Table, name: str, prefix: str) -> tuple[Table, list[str]]:
    """The table, and the columns that now hold what `name` held."""
    cells = table.column(name).to_pylist()
    records = [{} if cell in (None, "", "null") else _record(cell) for cell in cells]
    if name not in table.others or None in records:
        return table, [name]
    rows = [_flat(record or {}, prefix) for record in records]
    taken = {*table.data.column_names, *table.roles} - {name}
    keys = [key for key in dict.fromkeys(key for row in rows for key in row) if key not in taken]
    data = table.data.drop_columns([name])
    for key in keys:
        data = data.append_column(key, pa.array([row.get(key) for row in rows], pa.string()))
    return replace(table, data=data), keys


def _record(cell: Any) -> dict[str, Any] | None:
    if isinstance(cell, str) and cell.startswith(("{", "[{")):
        # Among plain values, a JSON file's records arrive as Python prints them.
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                cell = parse(cell)
                break
    if isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    return cell if isinstance(cell, dict) else None


def _flat(record: dict[str, Any], prefix: str) -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = str(value)
    return flat
