"""JSON Lines, ranx's JSON and other nestings of records."""

import codecs
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from recreport.errors import UserError
from recreport.inputs.formats.compression import arrow_stream, open_bytes
from recreport.inputs.formats.dynamodb import without_types
from recreport.inputs.formats.one_run import as_one_run
from recreport.inputs.formats.sheet import RowPlace, Sheet, held
from recreport.inputs.formats.text import BLOCK_BYTES, LinePlace, TextFile
from recreport.inputs.formats.trees import open_flat, open_tree
from recreport.inputs.roles import CUTOFF, ITEM_NAMES, USER, Schema, fold, listed
from recreport.inputs.words import RANKING_METRIC
from recreport.study import Source
from recreport.support import limits

_TYPE_TAG = re.compile(r"\$(oid|uuid|date|number(Int|Long|Double|Decimal))")
_MOST_PARTS = 5
"""More keys than this are users, and not the parts of a document."""
_REPLY_DEPTH, _MOST_REPLY_KEYS = 3, 30
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def open_json(file: TextFile, source: Source, schema: Schema) -> Sheet:
    """A JSON or JSON Lines file as a sheet."""
    label = file.path.name
    # In other encodings a bracket's byte can be part of a letter. Python's parser reads those safely.
    is_utf8 = codecs.lookup(file.encoding).name in ("utf-8", "utf-8-sig")
    if is_utf8:
        _refuse_deep_nesting(file)
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    first = next(lines)
    try:
        record = json.loads(first[1])
    except (ValueError, RecursionError):
        record = None
    is_one_line = next(islice(filter(str.strip, file.lines()), 1, None), None) is None
    if is_one_line:
        _refuse_query_reply(label, record)
        if _holds_scores(schema) and (flat := open_flat(label, record, source)):
            return flat
    if not isinstance(record, dict) or (
        is_one_line
        and (all(isinstance(value, dict | list) for value in record.values()) or _unwrapped(record, schema))
    ):
        value = _parse("".join(file.lines()), label, 0)
        _refuse_query_reply(label, value)
        if _holds_scores(schema) and (
            sheet := open_flat(label, value, source) or open_tree(label, value, source)
        ):
            return sheet
        return from_python(label, value, schema)
    place = LinePlace(TextFile(file.path, file.encoding, " "), 0, 0)
    if is_utf8 and not any(isinstance(value, dict) for value in record.values()):
        try:
            options = pyarrow.json.ReadOptions(block_size=BLOCK_BYTES)
            table = pyarrow.json.read_json(arrow_stream(file.path), options)
            if dates := [(one.name, pa.string()) for one in table.schema if pa.types.is_timestamp(one.type)]:
                # Text stays as it was written, since an id may look like a date.
                as_written = pyarrow.json.ParseOptions(explicit_schema=pa.schema(dates))
                table = pyarrow.json.read_json(arrow_stream(file.path), options, as_written).select(
                    table.schema.names
                )
            table.validate(full=True)
            return held(label, _untyped(table), place)
        except pa.ArrowInvalid:
            # Arrow wants one type in a column. Python's parser does not, and it names a faulty line.
            pass
    table = _table([without_types(_parse(line, label, at - 1)) for at, line in chain([first], lines)], label)
    return held(label, _with_settings_apart(table, schema), place)


def _refuse_deep_nesting(file: TextFile) -> None:
    """Arrow recurses into nested values with no limit of its own, and would overflow the stack."""
    depth = quotes = 0
    with open_bytes(file.path) as stream:
        # A block ends with its line, so that no escape is cut in two.
        while block := stream.read(BLOCK_BYTES // 8) + stream.readline():
            if b"\\" in block:
                block = block.replace(b"\\\\", b"").replace(b'\\"', b"")
            marks = np.frombuffer(block.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
            for start in range(0, len(marks), BLOCK_BYTES):
                part = marks[start : start + BLOCK_BYTES]
                quotes_before = quotes + np.cumsum(part == ord('"'), dtype=np.int32)
                step = np.isin(part, list(b"[{")).astype(np.int8) - np.isin(part, list(b"]}"))
                depths = depth + np.cumsum(step * (quotes_before % 2 == 0), dtype=np.int32)
                if depths.max() > limits.NESTING:
                    raise UserError(
                        f"{file.path.name} is nested too deeply to be a table: "
                        f"the limit is {limits.NESTING} levels."
                    )
                depth, quotes = int(depths[-1]), int(quotes_before[-1]) % 2


def _refuse_query_reply(label: str, value: Any) -> None:
    """A warehouse's API describes the columns apart from the rows, and sends those a page at a time."""
    parts = [value] if isinstance(value, dict) else []
    for _ in range(_REPLY_DEPTH):
        small = (part for part in parts if isinstance(part, dict) and len(part) <= _MOST_REPLY_KEYS)
        parts = [part for part in parts if isinstance(part, list)] + [
            one for part in small for one in part.values()
        ]
    lists = [part for part in parts if isinstance(part, list) and part]
    described = {len(part) for part in lists if all(map(_describes_column, part))}
    if any(all(isinstance(row, list) and len(row) in described for row in part) for part in lists):
        raise UserError(
            f"{label} is a query's reply from an API, which may hold only the first page of its rows. "
            "Export the whole result as CSV, Parquet or JSON records."
        )


def _describes_column(value: Any) -> bool:
    return isinstance(value, dict) and "name" in value and any("type" in key for key in value)


def _parse(text: str, label: str, lines_before: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        raise UserError(
            f"{label}, line {lines_before + error.lineno}: not valid JSON ({error.msg})."
        ) from None
    except RecursionError:
        raise UserError(f"{label} is nested too deeply to be a table.") from None


def from_python(label: str, value: Any, schema: Schema) -> Sheet:
    """A list of records, a mapping of columns, or each user's items, alone or with their scores or grades."""
    if not isinstance(value, Mapping):
        return held(label, _with_settings_apart(_table(value, label), schema), RowPlace(label, unit="record"))
    body = "rows" if value.keys() == {"columns", "rows"} else "data"
    if isinstance(rows := value.get(body), list):
        # These are pandas's orientations `table` and `split`, and a query's result as BI tools save it.
        if value.keys() == {"schema", "data"}:
            return from_python(label, rows, schema)
        if value.keys() - {"index"} == {"columns", body} and isinstance(names := value["columns"], list):
            if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
                raise UserError(f"{label}: each row of '{body}' must have a value for each of 'columns'.")
            cells = [column([row[at] for row in rows]) for at in range(len(names))]
            return held(label, pa.table(cells, list(map(str, names))), RowPlace(label, unit="record"))
    if _holds_scores(schema) and (run := as_one_run(label, value)):
        return held(label, _table([run], label), RowPlace(label, unit="record"))
    value = _unwrapped(value, schema) or value
    if _holds_scores(schema) and _has_users_beside_notes(value):
        raise _mixed_parts(label, value)
    if _holds_scores(schema) and _are_columns(value):
        value = _with_user_in_singular(value)
    known = sum(fold(str(key)) in schema.known_names for key in value)
    by_column = _holds_scores(schema) and _has_users_inside(value)
    if by_column and not known:
        inside = dict.fromkeys(user for inner in value.values() for user in inner)
        value = {user: {name: inner.get(user) for name, inner in value.items()} for user in inside}
    elif known > 1 or by_column or (known and not schema.nested and _are_columns(value)):
        columns = {str(k): column(v.values() if isinstance(v, Mapping) else v) for k, v in value.items()}
        return held(label, pa.table(columns))
    users = list(value)
    key = schema.required[0].name if schema.required else "user"
    records = [
        {key: user, **(inner if isinstance(inner, Mapping) and not schema.nested else {"items": inner})}
        for user, inner in value.items()
    ]
    try:
        table = _table(records, label)
    except pa.ArrowInvalid:
        if not all(isinstance(inner, Mapping | list) for inner in value.values()) or len(users) > _MOST_PARTS:
            raise
        if schema.required and (part := _part_beside_settings(value)):
            return from_python(label, part, schema)
        raise _mixed_parts(label, value) from None
    sheet = held(label, table, lambda row: f"{label}, under '{users[row]}'")
    return replace(sheet, is_keyed=True)


def _mixed_parts(label: str, value: Mapping[Any, Any]) -> UserError:
    return UserError(
        f"{label} holds different kinds of things under {listed(map(str, value))}. "
        "Save the users’ part alone, with no settings or totals beside it."
    )


def _has_users_beside_notes(value: Mapping[Any, Any]) -> bool:
    """Whether one part has a record for each user, and the few others have only plain values."""
    if not 1 < len(value) <= _MOST_PARTS or not (part := _part_beside_settings(value)):
        return False
    notes = [one for other in value.values() if other is not part for one in other.values()]
    return bool(notes) and not any(isinstance(one, Mapping) for one in notes)


def _holds_scores(schema: Schema) -> bool:
    return "measure" in schema.known_names and not schema.required


def _with_settings_apart(table: pa.Table, schema: Schema) -> pa.Table:
    """Give each field of the runs' records a column, where only a field such as `config.model` names them."""
    if not _holds_scores(schema) or any(fold(name) in schema.known_names for name in table.column_names):
        return table
    flat = table.flatten()
    return flat if any(fold(name) in schema.known_names for name in flat.column_names) else table


def _unwrapped(value: Mapping[Any, Any], schema: Schema) -> Mapping[Any, Any] | None:
    """The users' part of a document that also notes its run, as in `{"model": "BPR", "recs": {...}}`."""
    notes = {str(key): one for key, one in value.items() if not isinstance(one, Mapping | list)}
    parts = {str(key): one for key, one in value.items() if str(key) not in notes}
    if not parts or not any(one is not None for one in notes.values()):
        return None
    if any(USER.has_name(key) or re.search(r"^\d", key) for key in notes):
        return None
    users = next((key for key in parts if USER.has_name(key.removesuffix("s"))), None)
    if users is None or not _are_columns(parts):
        return _part_beside_settings(parts) if schema.nested else None
    # Any other number sums up the run, and would pass for each user's score.
    labels = {
        key: [one] * len(parts[users])
        for key, one in notes.items()
        if isinstance(one, str | bool) or fold(key) in schema.known_names or CUTOFF.has_name(key)
    }
    return {"user" if key == users else key: one for key, one in parts.items()} | labels


def _part_beside_settings(value: Mapping[Any, Any]) -> Mapping[Any, Any] | None:
    """The one part that holds users' lists, where the rest, such as `config`, cannot be about users."""
    if not all(isinstance(part, Mapping) for part in value.values()):
        return None
    largest, *rest = sorted(value.values(), key=len, reverse=True)
    if len(largest) <= _MOST_PARTS or not all(isinstance(one, Mapping | list) for one in largest.values()):
        return None
    keys = [key for part in rest for key in part]
    return None if any(key in largest or str(key).isdigit() for key in keys) else largest


def _are_columns(value: Mapping[Any, Any]) -> bool:
    lists = [inner for inner in value.values() if isinstance(inner, list)]
    return len(lists) == len(value) > 1 and len(set(map(len, lists))) == 1


def _with_user_in_singular(arrays: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """An array is named for all that it holds, as `user_ids` is."""
    if any(USER.has_name(str(key)) for key in arrays):
        return arrays
    plural = next((key for key in arrays if USER.has_name(str(key).removesuffix("s"))), None)
    return {str(key).removesuffix("s") if key == plural else key: one for key, one in arrays.items()}


def _has_users_inside(value: Mapping[Any, Any]) -> bool:
    """Whether scores are `{metric: {user: value}}`, as in Cornac and ranx, and not the other way round."""
    if not value or not all(isinstance(inner, Mapping) for inner in value.values()):
        return False
    if any(isinstance(cell, Mapping | list) for inner in value.values() for cell in inner.values()):
        return False
    outside, inside = list(map(str, value)), {str(key) for inner in value.values() for key in inner}
    if any(re.fullmatch(RANKING_METRIC, key) for key in inside):
        return False
    if any(re.fullmatch(RANKING_METRIC, key) for key in outside):
        return True
    # Ids have digits and outnumber the measures or systems.
    numbered = [all(re.search(r"\d", key) for key in keys) for keys in (inside, outside)]
    return numbered == [True, False] and len(inside) > len(outside)


def _table(records: Any, label: str) -> pa.Table:
    if not isinstance(records, list) or not all(isinstance(record, Mapping) for record in records):
        raise UserError(f"{label} is no table: it should hold records, or each user's items.")
    columns = {}
    for name in dict.fromkeys(key for record in records for key in record):
        values = [record.get(name) for record in records]
        if fold(str(name)) in ITEM_NAMES and all(isinstance(value, Mapping) for value in values):
            # `relevance` serves as a truth's grade and as a run's score.
            columns[str(name)] = column([list(value) for value in values])
            columns["relevance"] = column([list(value.values()) for value in values])
        else:
            columns[str(name)] = column(values)
    return _untyped(pa.table(columns))


def _untyped(table: pa.Table) -> pa.Table:
    """Unwrap the values of MongoDB's Extended JSON, such as `{"$numberDecimal": "9.99"}`."""
    for at, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        inner = cells
        while pa.types.is_struct(kind := inner.type) and len(kind) == 1 and _TYPE_TAG.fullmatch(kind[0].name):
            inner = inner.flatten()[0]
            table = table.set_column(at, name, inner)
    return table


def column(values: Iterable[Any]) -> pa.Array:
    """Python values as an array. Where they are of several types, they become text."""
    values = values if hasattr(values, "__getitem__") else list(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        values = [_as_text(value) for value in values]
    if len({type(value) for value in values if value is not None}) > 1:
        values = [value if value is None else str(value) for value in values]
    return pa.array(values)


def _as_text(value: Any) -> Any:
    if isinstance(value, list | tuple | set):
        return [_as_text(part) for part in value]
    if isinstance(value, Mapping):
        return {key: _as_text(part) for key, part in value.items()}
    return None if value is None or (isinstance(value, float) and value != value) else str(value)
