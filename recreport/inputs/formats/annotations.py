"""Exports of Label Studio and Argilla, which nest every rater's answers inside their task."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from recreport.inputs.formats.records import column
from recreport.inputs.formats.sheet import Sheet, held
from recreport.inputs.roles import Schema

Record = dict[str, Any]

_RECORDS = ("lead_time", "created_at")
_USERS = ".responses.users"


def by_annotation(sheet: Sheet, schema: Schema) -> Sheet:
    """Return a row for each task and rater, as in a CSV export. Any other sheet is returned as it is."""
    if not any(role.name == "rater" for role in schema.roles):
        return sheet
    if {"data", "annotations"} <= set(sheet.names):
        return _unnested(sheet, ["data", "annotations"], _label_studio_rows)
    is_nested = "responses" in sheet.types and pa.types.is_struct(sheet.types["responses"])
    if is_nested or any(name.endswith(_USERS) for name in sheet.names):
        return _unnested(sheet, sheet.names, _argilla_rows)
    return sheet


def _unnested(sheet: Sheet, names: list[str], rows_of: Callable[[Record], Iterator[Record | None]]) -> Sheet:
    """`rows_of` gives a task's rows, or None if it is not laid out as the tool would."""
    rows, places = [], []
    for piece in sheet.pieces():
        for at, task in enumerate(piece.read(names).to_pylist()):
            for row in rows_of(task):
                if row is None:
                    return sheet
                rows.append(row)
                places.append(piece.place(at))
    if not rows:
        return sheet
    found = dict.fromkeys(name for row in rows for name in row)
    table = pa.table({name: column([row.get(name) for row in rows]) for name in found})
    return held(sheet.label, table, places.__getitem__)


def _argilla_rows(record: Record) -> Iterator[Record | None]:
    """Only what was submitted is an answer: not a draft, a discarded response or a model's suggestion."""
    task = {
        name: value
        for name, value in record.items()
        if not (isinstance(value, dict | list) or ".responses" in name or ".suggestion" in name)
    }
    for part in record.get("fields"), record.get("metadata"):
        task |= part if isinstance(part, dict) else {}
    raters: dict[str, Record] = {}
    try:
        for question, who, value, status in _argilla_responses(record):
            own = raters.setdefault(who, {"annotator": who})
            if question in own or question in task:
                yield None
            own[question] = value if status in (None, "submitted") else None
    except (AttributeError, KeyError, TypeError, ValueError):
        yield None
    # The answers come first, so that a number among the metadata is not the primary question.
    yield from (own | task | own for own in raters.values())


def _argilla_responses(record: Record) -> Iterator[tuple[str, str, Any, str | None]]:
    """The question, rater, answer and status of each response, in the nested layout or the flattened one."""
    for question, responses in (record.get("responses") or {}).items():
        for one in () if responses is None else responses:
            yield question, one["user_id"], one["value"], one.get("status")
    for name, users in record.items():
        if name.endswith(_USERS) and users:
            question = name.removesuffix(_USERS)
            if not isinstance(users, list):
                raise TypeError(name)
            statuses = record.get(f"{question}.responses.status") or [None] * len(users)
            for response in zip(users, record[f"{question}.responses"], statuses, strict=True):
                yield question, *response


def _label_studio_rows(task: Record) -> Iterator[Record | None]:
    if not (isinstance(task["data"], dict) and isinstance(task["annotations"] or [], list)):
        yield None
        return
    yield from (_row(task["data"], annotation) for annotation in task["annotations"] or ())


def _row(task: Record, annotation: Any) -> Record | None:
    """None unless each question has one answer, under a name that the task does not use."""
    if not (isinstance(annotation, dict) and isinstance(annotation.get("result"), list)):
        return None
    if (who := annotation.get("completed_by")) is None:
        return None
    row = task | {"annotator": who.get("id") if isinstance(who, dict) else who}
    row |= {name: annotation[name] for name in _RECORDS if name in annotation}
    # A skipped task keeps whatever had been entered.
    for result in () if annotation.get("was_cancelled") else annotation["result"]:
        if not (isinstance(result, dict) and isinstance(value := result.get("value"), dict)):
            return None
        answers = [value[key] for key in ("rating", "number") if value.get(key) is not None]
        for answer in [*answers, *(value.get("choices") or ())]:
            if not (question := result.get("from_name")) or question in row:
                return None
            row[question] = str(answer)
    return row
