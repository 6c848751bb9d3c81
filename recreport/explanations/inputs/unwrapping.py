"""Texts and scores that are still inside a model's structured answer."""

import ast
import json
import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from recreport.explanations.inputs.files import TEXT
from recreport.explanations.inputs.markers import JSON_START
from recreport.explanations.inputs.scores import SCORE_FIELDS, SCORE_PREFIX
from recreport.inputs.ids import is_list
from recreport.inputs.table import Table

_PRINTED_BYTES = r"""^b['"]"""


def unwrapped(table: Table) -> Table:
    """Return the table without the records around its texts and scores, where one field can be meant."""
    for role, name in table.roles.items():
        kind, cells = table.column(role).type, None
        if role == "text" and table.has_text(role):
            cells = _texts(table.text(role))
        elif role == "text" and is_list(kind) and pa.types.is_struct(kind.value_type):
            records = table.column(role).to_pylist()
            cells = _texts(
                pa.array([json.dumps(one, default=str) if one else None for one in records], pa.string())
            )
        elif role.startswith(SCORE_PREFIX) and pa.types.is_struct(kind):
            fields = [field.name for field in kind if field.name.lower() in SCORE_FIELDS]
            cells = pc.struct_field(table.column(role), fields) if len(fields) == 1 else None
        if cells is not None:
            table = table.with_column(name, cells)
    return table


def _texts(cells: pa.Array) -> pa.Array | None:
    is_wrapped = pc.match_substring_regex(cells, f"{JSON_START}|{_PRINTED_BYTES}").fill_null(False)
    inner = [_only_text(cell) for cell in cells.filter(is_wrapped).to_pylist()]
    # All or none: a few broken records among plain texts would go unnoticed.
    if not inner or None in inner:
        return None
    return pc.replace_with_mask(cells, is_wrapped, pa.array(inner, cells.type))


def _only_text(cell: str) -> str | None:
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError):
            parsed = parse(re.sub(r"^```(?:json)?|```$", "", cell).strip())
            if isinstance(parsed, bytes):
                return parsed.decode()
            records = parsed if isinstance(parsed, list) else [parsed]
            if all(one.get("role") for one in records):
                # Of a chat's messages, only the assistant's is the explanation.
                records = [{"text": one.get("content")} for one in records if one["role"] == "assistant"]
            (record,) = records
            ((key, text),) = record.items()
            if isinstance(text, str) and TEXT.has_name(key):
                # Half of an emoji's pair of escapes is no character.
                return text.encode(errors="replace").decode()
    return None
