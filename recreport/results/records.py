"""The rows of results.csv, the curves that figures draw, and the measures that both are about."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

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

    @property
    def has_value(self) -> bool:
        return not math.isnan(self.value)

    @property
    def has_interval(self) -> bool:
        return self.low <= self.high

    def magnitude(self) -> "Row":
        """The same difference as a positive size, for a sentence whose words give its direction."""
        return self._replace(value=-self.value, low=-self.high, high=-self.low) if self.value < 0 else self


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
    """A key in recreport.bib, or a whole reference."""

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

    def has_statistic(self, statistic: str) -> bool:
        return statistic in self._by_statistic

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
