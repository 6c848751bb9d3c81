"""Read filled-in rating sheets back, and unblind them with their key."""

import json
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from recreport.errors import UserError
from recreport.inputs.describing import some_of
from recreport.inputs.formats.opening import reading
from recreport.inputs.ids import UNKNOWN, positions
from recreport.inputs.roles import Role, Schema
from recreport.inputs.table import Places, read_table
from recreport.study import Source
from recreport.user_studies.inputs import answers, choices
from recreport.user_studies.inputs.long import Judgments, Kind, first_repeat, long_form, without_blanks
from recreport.user_studies.settings import Scale

KEY_FILE = "key.json"
SHEETS_FOLDER = "sheets"
CODE = Role("code")


class Key(BaseModel):
    """What the sheets hide."""

    kind: Kind
    questions: list[str]
    scale: Scale
    own: bool
    """Whether each rater is the user whose recommendations they judge."""
    rows: dict[str, list[str]]
    """Columns: code, rater, user, item, system, versus and detail."""


def read_sheets(folder: Path) -> Judgments:
    """Return the answers on the sheets in a folder that `recreport sheets` wrote."""
    key = _read_key(folder)
    hidden = pa.table(key.rows)
    schema = Schema([CODE, *map(Role, key.questions)])
    with reading(f"{folder.name}/{SHEETS_FOLDER}"):
        # Office programs leave lock files beside an open sheet.
        files = [f for f in sorted((folder / SHEETS_FOLDER).iterdir()) if not f.name.startswith((".", "~"))]
    parts, places = [], []
    for file in files:
        table = read_table(Source.model_validate(file), schema, others=False)
        rows = positions(pc.utf8_upper(table.text("code")), hidden["code"].combine_chunks())
        if (rows == UNKNOWN).any():
            table.fail(int(rows.argmin()), "code", f"this code is not in {KEY_FILE}")
        keys = {name: hidden[name].take(rows) for name in hidden.column_names}
        for question in key.questions:
            if key.kind == "rating":
                values = answers.ratings(table, question, key.scale)
            else:
                values = (choices.votes if key.kind == "vote" else choices.positions)(table, question)
            parts.append(long_form(values, kind=key.kind, question=question, **keys))
            places.append(table.place)
    if not any(pc.any(pc.is_finite(part["value"])).as_py() for part in parts):
        raise UserError(f"No sheet in {folder.name}/{SHEETS_FOLDER} has been filled in.")
    long = pa.concat_tables(parts)
    if (row := first_repeat(long)) is not None:
        place = Places(places, [len(part) for part in parts])(row)
        raise UserError(f"{place}: this code was already answered. Keep one copy of each sheet.")
    how = f"{key.kind}s from sheets: matched to {KEY_FILE} by code; answers in {some_of(key.questions)}"
    judgments = without_blanks(long, key.scale, how, [], Counter(own_recommendations=key.own, blinded=1))
    judgments.audit["blank_answers"] = len(hidden) * len(key.questions) - len(judgments.answers)
    return judgments


def _read_key(folder: Path) -> Key:
    try:
        return Key.model_validate(json.loads((folder / KEY_FILE).read_bytes()))
    except (OSError, ValueError):
        raise UserError(f"{folder.name} lacks the {KEY_FILE} that `recreport sheets` wrote.") from None
