"""Columns whose names say where they come from: Hive's `t.user_id`, or a record's `input.userId`."""

from dataclasses import replace

import pyarrow as pa

from recreport.inputs.formats.record_cells import with_objects_parsed
from recreport.inputs.formats.sheet import Place, Sheet, converted
from recreport.inputs.roles import CONDITION, Role, Schema, fold, setting_in
from recreport.study import Source

_ANSWERS = {"answers", "responses", "ratings", "votes"}
_METADATA = {"meta", "metadata"}


def unqualified(sheet: Sheet, source: Source, schema: Schema) -> Sheet:
    """The sheet with its records' fields as columns, each called by the last part of its name.

    That is done only if it reveals the columns that the table needs, and the study uses no longer name.
    """

    if any(role.name == "rater" for role in schema.optional):
        sheet = _spread(sheet, _ANSWERS)
        if not any(map(CONDITION.has_name, sheet.names)):
            spread = _spread(sheet, _METADATA)
            sheet = spread if any(map(CONDITION.has_name, spread.names)) else sheet
    for role in schema.optional:
        if role.name == "system" and role.settings and not any(map(role.has_name, sheet.names)):
            sheet = _with_settings(sheet, role)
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


def _with_settings(sheet: Sheet, role: Role) -> Sheet:
    """A column for each field of a run's records, if one such as `config.model` has this role."""
    if sheet.guessed:
        return sheet
    parsed = with_objects_parsed(sheet) if any(setting_in(f"{name}.x") for name in sheet.names) else sheet
    stored = pa.schema([(name, parsed.types.get(name, pa.string())) for name in sheet.names])
    fields = stored.empty_table().flatten().schema
    if not any(map(role.is_setting, fields.names)) or len(set(fields.names)) < len(fields):
        return sheet

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        return data.select(sheet.names).flatten()

    types = dict(zip(fields.names, fields.types, strict=True)) if sheet.types else {}
    return replace(converted(parsed, fields.names, convert, types), remarks=sheet.remarks)


def _spread(sheet: Sheet, called: set[str]) -> Sheet:
    """A labelling tool's record, such as `{"trust": 4}`, as a column for each field."""
    records = [
        name for name, kind in sheet.types.items() if fold(name) in called and pa.types.is_struct(kind)
    ]
    if len(records) != 1:
        return sheet
    stored = sheet.types[records[0]]
    fields = {field.name: field.type[0].type if _is_boxed(field.type) else field.type for field in stored}
    rest = [name for name in sheet.names if name != records[0]]
    if any(map(pa.types.is_nested, fields.values())) or set(map(fold, fields)) & set(map(fold, rest)):
        return sheet

    def convert(data: pa.Table, first: int, place: Place) -> pa.Table:
        own = [one.flatten()[0] if _is_boxed(one.type) else one for one in data[records[0]].flatten()]
        return pa.table([*data.select(rest).columns, *own], [*rest, *fields])

    types = {name: kind for name, kind in sheet.types.items() if name in rest} | fields
    return replace(converted(sheet, [*rest, *fields], convert, types), remarks=sheet.remarks)


def _is_boxed(kind: pa.DataType) -> bool:
    """Whether each value is written as `{"value": 4}`."""
    return pa.types.is_struct(kind) and [field.name for field in kind] == ["value"]
