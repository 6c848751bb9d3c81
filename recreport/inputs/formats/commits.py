"""The files of a lakehouse table that still count. Its folder keeps those of earlier versions too."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from recreport.errors import UserError

_REWRITE = re.compile(r'"operation"\s*:\s*"(overwrite|delete|replace)"')


def stale_files(folder: Path, files: list[Path]) -> set[Path]:
    """Return those of a folder's files that a table's log has removed, or has never added."""
    stale: set[Path] = set()
    for log in sorted({file.parent for file in files if file.parent.name == "_delta_log"}):
        live = _live_in_delta(log)
        stale |= {file for file in files if file.is_relative_to(log.parent) and file not in live}
    for file in files:
        if file.name.startswith("_committed_"):
            # Databricks writes these beside plain CSV and Parquet parts.
            removed = re.search(r'"removed"\s*:\s*\[([^\]]*)', file.read_text("utf-8"))
            stale |= {file.parent / name for name in re.findall(r'"([^"]+)"', removed[1] if removed else "")}
        elif file.name.endswith(".metadata.json") and _REWRITE.search(file.read_text("utf-8")):
            raise _export_it(folder, "an Iceberg table that may keep replaced rows")
    return stale


def _live_in_delta(log: Path) -> set[Path]:
    live: dict[str, Any] = {}
    try:
        for action in _actions(log):
            if removed := action.get("remove"):
                live.pop(unquote(removed["path"]), None)
            elif added := action.get("add"):
                live[unquote(added["path"])] = added.get("deletionVector")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _export_it(log.parent, "a Delta table whose log cannot be read") from None
    if any(live.values()):
        raise _export_it(log.parent, "a Delta table whose files hold deleted rows")
    if not live or not all((log.parent / name).is_file() for name in live):
        raise _export_it(log.parent, "a Delta table whose current files are not all here")
    return {log.parent / name for name in live}


def _actions(log: Path) -> Iterator[dict[str, Any]]:
    """The last checkpoint's files, and then each later commit with its removals first."""
    checkpoints = sorted(log.glob("*.checkpoint*.parquet"))
    start = int(checkpoints[-1].name[:20]) if checkpoints else -1
    for part in checkpoints:
        if int(part.name[:20]) == start:
            table: pa.Table = pq.read_table(part, columns=["add"])
            yield from table.to_pylist()
    commits = {int(file.stem): file for file in log.glob("*.json") if file.stem.isdecimal()}
    for version in range(start + 1, max(commits, default=start) + 1):
        actions = [json.loads(line) for line in commits[version].read_text("utf-8").splitlines() if line]
        yield from sorted(actions, key=lambda action: "remove" not in action)


def _export_it(folder: Path, what: str) -> UserError:
    return UserError(f"{folder.name} is {what}. Export the table as plain Parquet or CSV.")
