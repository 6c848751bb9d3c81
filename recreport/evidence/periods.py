"""A study's periods, as they may be published."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from recreport.data import Codes, Scenario
from recreport.errors import UserError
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


def refuse_wrapped(names: Sequence[str]) -> None:
    """Raise if all of a study's periods look like weeks, months or quarters that run over a new year."""
    if all(re.fullmatch(r"20\d{3,4}", name) for name in names):
        # A year and a week that were joined without padding, as in 202653 and 20271.
        by_year = sorted(names, key=lambda name: (name[:4], int(name[4:])))
        if by_year != sorted(names, key=int):
            raise UserError(
                f"The periods {by_year[0]} to {by_year[-1]} may run over a new year, and are then out of "
                "order as numbers. Give each week or month two digits, as in '2026-01'."
            )
    matches = [match for name in names if (match := re.fullmatch(r"(\D*)(\d{1,2})(?:\.0)?", name))]
    if len(names) < 2 or len(matches) < len(names):
        return
    numbers = sorted(int(match[2]) for match in matches)
    word = matches[0][1].casefold()
    is_quarter = word.startswith("q")
    year = 4 if is_quarter else 12 if numbers[-1] <= 12 and not word.startswith(("w", "cw")) else 52
    if numbers[-1] > year + (year == 52):
        return
    over_new_year = max(1, numbers[0] + year - numbers[-1])
    gap, last, first = max((later - earlier, earlier, later) for earlier, later in pairwise(numbers))
    if gap >= (2 if is_quarter else 3) * over_new_year:
        raise UserError(
            f"The periods jump from {last} to {first}, so they may run over a new year, and the latest could "
            f"be {last} or {numbers[-1]}. Write each with its year, as in '2026-{first:02}', or as a date."
        )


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
