"""CSV files that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TextIO


def write_csv(file: Path, header: Sequence[Any], lines: Iterable[Sequence[Any]]) -> None:
    """Numbers at full precision, undefined ones blank, and text that a spreadsheet will not run."""
    with file.open("w", newline="", encoding="utf-8") as stream:
        _write_lines(stream, chain([header], lines))


def csv_text(lines: Iterable[Sequence[Any]]) -> str:
    """Return what `write_csv` would write of a header and its lines."""
    stream = io.StringIO()
    _write_lines(stream, lines)
    return stream.getvalue()


def _write_lines(stream: TextIO, lines: Iterable[Sequence[Any]]) -> None:
    csv.writer(stream, lineterminator="\n").writerows(map(spreadsheet_safe, lines))


def spreadsheet_safe(line: Sequence[Any]) -> list[Any]:
    def safe(value: Any) -> Any:
        if isinstance(value, str):
            return "'" + value if value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else value
        return None if value != value else value

    return [safe(value) for value in line]
