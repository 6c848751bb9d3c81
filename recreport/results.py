"""Stored results: all that passes from the analyses to the report."""

import csv
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from recreport.errors import UserError

NAN = math.nan
KEYS = ("measure", "statistic", "system", "versus", "group", "scenario")
ANY = "\0any"
"""In a selection, matches every value; `SOME` matches every value but the empty one."""
SOME = "\0some"


class Row(NamedTuple):
    """One line of results.csv. Its measure, statistic, system, versus, group and scenario identify it."""

    section: str
    measure: str
    statistic: str
    system: str = ""
    versus: str = ""
    group: str = ""
    scenario: str = ""
    value: float = NAN
    low: float = NAN
    high: float = NAN
    n: int | None = None


class Curve(NamedTuple):
    """Points for a figure or sparkline, keyed as a row is. `low` and `high` are an optional band."""

    section: str
    measure: str
    statistic: str
    system: str = ""
    versus: str = ""
    group: str = ""
    scenario: str = ""
    x: Sequence[float] = ()
    y: Sequence[float] = ()
    low: Sequence[float] = ()
    high: Sequence[float] = ()


@dataclass(frozen=True)
class Measure:
    """What a report needs to know of something measured."""

    name: str
    label: str
    bounds: tuple[float, float] = (0.0, 1.0)
    higher_is_better: bool | None = True
    """None where neither direction is better in itself."""
    meaning: str = ""
    formula: str = ""
    reference: str = ""

    @property
    def sign(self) -> int:
        """What to multiply values by so that higher is better."""
        return -1 if self.higher_is_better is False else 1


Record = TypeVar("Record", Row, Curve)


class Records(Generic[Record]):
    """Rows or curves in the order they were added, with look-up by key."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._by_key: dict[tuple[str, ...], Record] = {}
        self._by_statistic: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        if record[1:7] in self._by_key:
            raise KeyError(f"two results share the key {record[1:7]}")
        self._by_key[record[1:7]] = record
        self._by_statistic[record.statistic].append(record)

    def __len__(self) -> int:
        return len(self._by_key)

    def all(self) -> list[Record]:
        return list(self._by_key.values())

    def get(self, like: Row | Curve | None = None, **keys: str) -> Record | None:
        """The record with these keys. Keys not given are those of `like`, or else empty."""
        return self._by_key.get(tuple(keys.get(key, getattr(like, key, "")) for key in KEYS))

    def select(self, statistic: str | Sequence[str], **keys: str | Sequence[str]) -> list[Record]:
        """Records whose keys have the given value, or one of the listed ones.

        Unless given, `group` and `scenario` must be empty and the other keys may be anything.
        """
        statistics = [statistic] if isinstance(statistic, str) else statistic
        found = [record for name in statistics for record in self._by_statistic.get(name, ())]
        for key, wanted in ({"group": "", "scenario": ""} | keys).items():
            if wanted == SOME:
                found = [record for record in found if getattr(record, key)]
            elif wanted != ANY:
                allowed = {wanted} if isinstance(wanted, str) else set(wanted)
                found = [record for record in found if getattr(record, key) in allowed]
        return found


@dataclass
class Results:
    rows: Records[Row] = field(default_factory=Records)
    curves: Records[Curve] = field(default_factory=Records)
    measures: dict[str, Measure] = field(default_factory=dict)
    sections: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The sections in reading order, each with the facts (JSON values) that its template needs."""
    skipped: dict[str, str] = field(default_factory=dict)
    """For each analysis left out, what would unlock it."""
    study: dict[str, Any] = field(default_factory=dict)
    """Facts that every section shares: systems, baseline, metrics, settings."""
    too_few: dict[str, int] = field(default_factory=dict)
    """The estimates that rest on too few people to be published, and on how many."""

    @property
    def alpha(self) -> float:
        """A p-value under this is significant."""
        return round(1 - float(self.study["confidence"]), 12)

    def refuse_if_too_few(self) -> None:
        if not self.too_few:
            return
        what, people = min(self.too_few.items(), key=lambda entry: entry[1])
        raise UserError(
            f"{what} rests on {people} {'person' if people == 1 else 'people'}, and a report publishes no "
            f"estimate for under {self.study['min_group_size']}. Add people, or leave that part out. "
            f"If they are not people, or may be described, set `min-group-size: {people}` "
            f"(as an option, --min-group-size {people}). "
            "`recreport score` and `recreport.evaluate` publish nothing, and take any size."
        )

    def save(self, folder: Path) -> None:
        stored = {
            "rows": self.rows.all(),
            "curves": self.curves.all(),
            "measures": [asdict(measure) for measure in self.measures.values()],
            "sections": self.sections,
            "skipped": self.skipped,
            "study": self.study,
            "too_few": self.too_few,
        }
        text = json.dumps(stored, default=lambda value: value.tolist())
        (folder / "results.json").write_text(text, encoding="utf-8")

    @staticmethod
    def load(folder: Path) -> "Results":
        stored = json.loads((folder / "results.json").read_text(encoding="utf-8"))
        stored["rows"] = Records(Row(*row) for row in stored["rows"])
        stored["curves"] = Records(Curve(*curve) for curve in stored["curves"])
        stored["measures"] = {measure["name"]: Measure(**measure) for measure in stored["measures"]}
        return Results(**stored)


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
