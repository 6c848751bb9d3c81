"""Columns whose names say where they come from: Hive's `t.user_id`, or a record's `input.userId`."""

from dataclasses import replace

import pyarrow as pa

from recreport.inputs.formats.record_cells import with_objects_parsed
from recreport.inputs.formats.sheet import Place, Sheet, converted
from recreport.inputs.roles import Schema, fold
from recreport.study import Source

_ANSWERS = {"answers", "responses", "ratings", "votes"}


def unqualified(sheet: Sheet, source: Source, schema: Schema) -> Sheet:
    """The sheet with its records' fields as columns, each called by the last part of its name.

    That is done only if it reveals the columns that the table needs, and the study uses no longer name.
    """

    if any(role.name == "rater" for role in schema.optional):
        sheet = _with_answers_spread(sheet)
    # An experiment's log needs its arms unless the study gives them.
    needed = schema.required or [role for role in schema.optional if role.name == "arm"]

    def has_required(names: list[str]) -> bool:
        return all(any(map(role.has_name, names)) for role in needed)

    if sheet.guessed or has_required(sheet.names):
        return sheet
    # Only in an experiment's log, since elsewhere an object is a user's items and their scores.
    parsed = with_objects_parsed(sheet) if needed and not schema.required else sheet
    stored = pa.schema([(name, parsed.types.get(name, pa.string())) for name in sheet.names])
    fields = stored.empty_table().flatten().schema
    names = [name.rpartition(".")[2] for name in fields.names]
    typed = {fold(name) for name in (*source.columns.values(), *source.where)}
    lost = set(map(fold, sheet.names)) - set(map(fold, names))
    if typed & lost or len(set(names)) < len(names) or not has_required(names):
        return sheet

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        return data.select(sheet.names).flatten().rename_columns(names)

    types = dict(zip(names, fields.types, strict=True)) if sheet.types else {}
    return replace(converted(parsed, names, convert, types), remarks=sheet.remarks)


def _with_answers_spread(sheet: Sheet) -> Sheet:
    """A form's record of answers, such as `{"trust": 4}`, as a column for each question."""
    records = [
        name for name, kind in sheet.types.items() if fold(name) in _ANSWERS and pa.types.is_struct(kind)
    ]
    if len(records) != 1:
        return sheet
    fields = {field.name: field.type for field in sheet.types[records[0]]}
    rest = [name for name in sheet.names if name != records[0]]
    if any(map(pa.types.is_nested, fields.values())) or set(map(fold, fields)) & set(map(fold, rest)):
        return sheet

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        return pa.table([*data.select(rest).columns, *data[records[0]].flatten()], [*rest, *fields])

    types = {name: kind for name, kind in sheet.types.items() if name in rest} | fields
    return replace(converted(sheet, [*rest, *fields], convert, types), remarks=sheet.remarks)
