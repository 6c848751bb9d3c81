"""A study's periods, as they may be published."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from recreport.data import Codes, Scenario
from recreport.evidence.observations import Observations
from recreport.stats import Design
from recreport.support.arrays import group_rows


@dataclass(frozen=True, eq=False)
class Period:
    """One period, or several in a row that each have too few people to be shown."""

    names: list[str]
    rows: Codes
    scenarios: list[int]

    @property
    def name(self) -> str:
        return self.names[0] if len(self.names) == 1 else f"{self.names[0]} to {self.names[-1]}"

    @property
    def label(self) -> str:
        return Scenario(period=self.name).label

    def label_against(self, earlier: "Period") -> str:
        """Return the scenario of the rows that compare this period with an earlier one."""
        return f"{self.label} against {earlier.name}"


def periods_of(observations: Observations) -> list[Period]:
    """Return the periods in order, each with its rows. A study without periods has none."""
    if observations.scenario is None:
        return []
    scenarios: dict[str, list[int]] = {}
    for index, scenario in enumerate(observations.scenarios):
        scenarios.setdefault(scenario.period, []).append(index)
    rows = group_rows(observations.scenario, len(observations.scenarios))
    periods = []
    for names in observations.disclosure.periods:
        indices = [index for name in names for index in scenarios[name]]
        periods.append(Period(names, np.concatenate([rows[index] for index in indices]), indices))
    return periods


def steps_of(periods: list[Period]) -> list[tuple[Period, Period]]:
    """Return each period with the next one; and, for slow drift, the first with the last."""
    return [*pairwise(periods), *([(periods[0], periods[-1])] if len(periods) > 2 else [])]


def both_periods(observations: Observations, before: Period, after: Period) -> tuple[Observations, Codes]:
    """Return two periods' rows with the groupings that may be followed, and a 1 for each later row."""
    followed = replace(observations, groupings=observations.disclosure.period_groupings)
    both = followed.take(np.r_[before.rows, after.rows])
    if both.unit == "row":
        # Rows with no id line up across periods by accident.
        both = replace(both, design=Design(both.design.confidence))
    return both, np.repeat([0, 1], [len(before.rows), len(after.rows)])
