"""What a supplement of any version says: its record, its numbers and its verdicts."""

import csv
import json
import math
from dataclasses import dataclass
from pathlib import Path

from recreport.build.manifest import FORMAT_VERSION, MANIFEST
from recreport.errors import UserError
from recreport.results import Row, Verdict

Key = tuple[str, str, str, str, str, str]
"""A row's measure, statistic, system, versus, group and scenario."""
_TESTED = {"t-test": "mean-difference", "slice": "slice-gap"}
"""The estimate behind each p-value that is not named after it."""


@dataclass(frozen=True)
class StoredSupplement:
    inputs: dict[str, str]
    settings: dict[str, str]
    version: str
    rows: dict[Key, Row]
    verdicts: dict[Key, str]
    """In words that need no direction, which a supplement of 0.1 or 0.2 does not record."""
    gates: dict[str, str]


def open_supplement(path: Path) -> StoredSupplement:
    """Read a supplement, given its folder or one that holds it alone."""
    folder = _find(path)
    try:
        manifest = json.loads((folder / MANIFEST).read_text("utf-8-sig"))
        if manifest["format"] > FORMAT_VERSION:
            raise UserError(f"{folder} was written by a later version of recreport. Upgrade to compare it.")
        rows = {row[1:7]: row for row in map(_row, _read_csv(folder / "results.csv"))}
        settings = {name: str(value) for name, value in manifest["settings"].items()}
        if (folder / "verdicts.csv").is_file():
            verdicts = _stated_verdicts(folder / "verdicts.csv", rows)
        else:
            verdicts = _tested_verdicts(rows, round(1 - float(settings.get("confidence", 0.95)), 12))
        inputs = {name: str(checksum) for name, checksum in manifest["inputs"].items()}
        return StoredSupplement(
            inputs, settings, manifest["versions"]["recreport"], rows, verdicts, _gates(rows)
        )
    except UserError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, csv.Error):
        raise UserError(
            f"{folder} is damaged: its {MANIFEST} or a table of results cannot be read."
        ) from None


def _find(path: Path) -> Path:
    def is_supplement(folder: Path) -> bool:
        return (folder / MANIFEST).is_file() and (folder / "results.csv").is_file()

    folders = [path] if is_supplement(path) else sorted(filter(is_supplement, path.glob("*-supplement")))
    if len(folders) > 1:
        raise UserError(f"{path} holds {len(folders)} supplements. Name one, such as {folders[0]}.")
    if not folders:
        raise UserError(f"{path} is no supplement. Name the folder that holds {MANIFEST} and results.csv.")
    return folders[0]


def _read_csv(file: Path) -> list[dict[str, str]]:
    with file.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def _text(cell: str) -> str:
    """A cell without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip(" ").startswith(tuple("=+-@\t\r")) else cell


def _keys(line: dict[str, str]) -> Row:
    """A line's row, without its numbers."""
    return Row._make([*(_text(line[name]) for name in Row._fields[:7]), *[math.nan] * 3, None])


def _row(line: dict[str, str]) -> Row:
    value, low, high = (float(line[name] or math.nan) for name in ("value", "low", "high"))
    return _keys(line)._replace(
        value=value, low=low, high=high, n=int(float(line["n"])) if line["n"] else None
    )


def _clearly(row: Row) -> str:
    return "clearly higher" if row.value > 0 else "clearly lower"


def _stated_verdicts(file: Path, rows: dict[Key, Row]) -> dict[Key, str]:
    words = {Verdict.UNDECIDED: "too uncertain to call", Verdict.CANNOT_TELL: "cannot tell"}
    stated = {_keys(line)[1:7]: line["verdict"] for line in _read_csv(file)}
    return {key: words.get(Verdict(verdict)) or _clearly(rows[key]) for key, verdict in stated.items()}


def _tested_verdicts(rows: dict[Key, Row], alpha: float) -> dict[Key, str]:
    """Before threats were recorded, the corrected p-value alone decided."""
    verdicts = {}
    for test in rows.values():
        if test.statistic.endswith("-p-adjusted"):
            name = test.statistic.removesuffix("-p-adjusted")
            if row := rows.get(test._replace(statistic=_TESTED.get(name, name))[1:7]):
                unclear = "cannot tell" if math.isnan(test.value) else "too uncertain to call"
                verdicts[row[1:7]] = _clearly(row) if test.value < alpha else unclear
    return verdicts


def _gates(rows: dict[Key, Row]) -> dict[str, str]:
    """A gate has the worst outcome of any result that it covers."""
    return {
        row.scenario.replace("gate=", "Gate "): outcome
        for outcome in ("pass", "inconclusive", "fail")
        for row in rows.values()
        if row.statistic == f"rows-{outcome}" and row.value > 0
    }
