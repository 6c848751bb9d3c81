"""Faults in a study that could reverse its comparisons, however small their p-values."""

import math
from dataclasses import dataclass, field
from functools import cached_property

from recreport.results.records import Row

Interval = tuple[float, float]
ANYTHING: Interval = (-math.inf, math.inf)


@dataclass(frozen=True)
class Threat:
    name: str
    """As a study spells it under `accept`."""
    finding: str
    """What was found, as a clause: "the arms do not have their planned sizes"."""
    remedy: str
    """What would remove it, as a sentence."""
    measures: list[str]
    systems: list[str]
    """It bears on each estimate that involves one of these."""
    only_between: bool = False
    """Whether it bears only on comparisons of those systems with each other."""
    only_across: bool = False
    """Whether it bears only on comparisons of one of those systems with some other."""
    scenarios: list[str] = field(default_factory=list)
    """If any are given, it bears only on estimates for these."""
    rechecked: list[Row] = field(default_factory=list)
    """The estimates once the fault is taken out, where that can be done. They are never published."""
    accepted: str = ""
    """The study's reason for setting it aside."""

    def bears_on(self, row: Row) -> bool:
        if self.accepted or row.measure not in self.measures:
            return False
        if self.scenarios:
            return row.scenario in self.scenarios
        if not (row.versus or row.statistic == "mean" or self._again(row)):
            return False
        involved = [system in self.systems for system in (row.system, row.versus)]
        if self.only_across:
            return bool(row.versus) and involved[0] != involved[1]
        return all(involved) if self.only_between else any(involved)

    def widen(self, row: Row, overall: Row | None, difference: Row | None) -> Interval:
        """A row's interval, widened to where its value could lie if the fault were removed.

        A row that was not rechecked borrows from `overall`, the same statistic over all groups and scenarios.
        Failing that, it stands or falls with `difference`, the mean difference of its pair.
        """
        for guide in filter(None, (row, overall)):
            if again := self._again(guide):
                if not again.has_interval:
                    return ANYTHING
                return row.low - max(guide.low - again.low, 0), row.high + max(again.high - guide.high, 0)
        again = self._again(difference) if difference else None
        if difference and again and again.has_interval:
            is_reversed = difference.low > 0 >= again.low or difference.high < 0 <= again.high
            is_distorted = abs(again.value - difference.value) > difference.high - difference.low
            return ANYTHING if is_reversed or is_distorted else (row.low, row.high)
        return ANYTHING

    def shrinkage(self, mean: Row | None) -> float:
        """How many times as large a system's mean is as it was once all lists had been cut alike."""
        again = self._again(mean) if mean and self.name == "cut-lists" else None
        return max(mean.value / again.value, 1.0) if mean and again and again.value > 0 else 1.0

    def spoils(self, row: Row) -> bool:
        """Whether this is a mean that leaves its own interval once codes for failures are taken out."""
        is_exposed = self.name == "failure-codes" and row.statistic == "mean" and self.bears_on(row)
        again = self._again(row) if is_exposed and row.has_interval else None
        return again is not None and (again.value < row.low or again.value > row.high)

    def _again(self, row: Row) -> Row | None:
        return self._by_key.get(row[1:7])

    @cached_property
    def _by_key(self) -> dict[tuple[str, ...], Row]:
        return {row[1:7]: row for row in self.rechecked}
