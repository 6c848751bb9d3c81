"""DynamoDB's export, whose lines wrap each value in its type: `{"Item": {"user": {"S": "u1"}}}`."""

from typing import Any

_TYPES = {"S", "N", "B", "BOOL", "NULL", "L", "M", "SS", "NS", "BS"}


def without_types(line: Any) -> Any:
    """Return such a line as a plain record, and any other as it is."""
    item = line.get("Item") if isinstance(line, dict) and len(line) == 1 else None
    if isinstance(item, dict) and item and all(map(_is_typed, item.values())):
        return {name: _plain(value) for name, value in item.items()}
    return line


def _is_typed(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and value.keys() <= _TYPES


def _plain(value: Any) -> Any:
    if not _is_typed(value):
        return value
    [(kind, inner)] = value.items()
    if kind == "L" and isinstance(inner, list):
        return list(map(_plain, inner))
    if kind == "M" and isinstance(inner, dict):
        return {name: _plain(part) for name, part in inner.items()}
    return None if kind == "NULL" else inner
