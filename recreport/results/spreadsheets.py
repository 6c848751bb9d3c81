"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any


def write_csv(file: Path, header: Sequence[Any], lines: Iterable[Sequence[Any]]) -> None:
    """Numbers at full precision, undefined ones blank, and text that a spreadsheet will not run."""
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, lineterminator="\n").writerows(map(spreadsheet_safe, chain([header], lines)))


def spreadsheet_safe(line: Sequence[Any]) -> list[Any]:
    def safe(value: Any) -> Any:
        if isinstance(value, str):
            return "'" + value if value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else value
        return None if value != value else value

    return [safe(value) for value in line]
