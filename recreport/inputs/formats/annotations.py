"""Label Studio's JSON export, which nests every rater's answers inside their task."""

from typing import Any

import pyarrow as pa

from recreport.inputs.formats.sheet import Sheet, held
from recreport.inputs.roles import Schema

_RECORDS = ("lead_time", "created_at")


def by_annotation(sheet: Sheet, schema: Schema) -> Sheet:
    """Return a row for each annotation, as in the CSV export. Any other sheet is returned as it is."""
    if not ({"data", "annotations"} <= set(sheet.names) and any(r.name == "rater" for r in schema.roles)):
        return sheet
    rows, places = [], []
    for piece in sheet.pieces():
        for at, task in enumerate(piece.read(["data", "annotations"]).to_pylist()):
            if not (isinstance(task["data"], dict) and isinstance(task["annotations"] or [], list)):
                return sheet
            for annotation in task["annotations"] or ():
                if (row := _row(task["data"], annotation)) is None:
                    return sheet
                rows.append(row)
                places.append(piece.place(at))
    if not rows:
        return sheet
    names = dict.fromkeys(name for row in rows for name in row)
    table = pa.table({name: [row.get(name) for row in rows] for name in names})
    return held(sheet.label, table, places.__getitem__)


def _row(task: dict[str, Any], annotation: Any) -> dict[str, Any] | None:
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
