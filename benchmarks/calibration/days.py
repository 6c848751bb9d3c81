"""Before and after a launch: days that vary, resemble the day before, follow the week or drift."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.calibration.judging import PASS_ABOVE, PASS_BELOW, covers, sign_found
from benchmarks.calibration.runner import CANNOT_TELL, COVERAGE, FALSE_CLEAR, Cell, Outcome, Rate, Table
from recreport import stats
from recreport.analyses import breakdowns, common
from recreport.evidence.observations import Observations
from recreport.groups import Grouping
from recreport.online.evidence import observe
from recreport.online.logs import Log
from recreport.study import Study
from recreport.support.arrays import Floats

RATE, VISITS = 0.15, 1000
"""The share of a day's visits that succeed, and their number."""
STEP, LARGE_STEP = 0.04, 0.08
STEP_FOUND, LARGE_STEP_FOUND = Rate("+4 points found"), Rate("+8 points found")

_STUDY = Study.model_construct()


@dataclass(frozen=True)
class Launch:
    """A kind of log. Amounts are in the units of the rate."""

    before: int
    after: int
    autocorrelation: float = 0.0
    day_sd: float = 0.02
    weekend: float = 0.0
    trend: float = 0.0
    """The rise over the whole log."""
    by_user: bool = False
    """Whether each visit is a row of its own. Otherwise a row holds 100 impressions, which is quicker."""
    uneven: bool = False
    """Whether the days' traffic varies."""
    by_group: bool = False
    """Whether the estimate is the change in a gap. Each group has days of its own, and one gets the step."""

    @property
    def name(self) -> str:
        traits = [
            f"{self.before} and {self.after} days",
            f"AR(1) {self.autocorrelation:g}" if self.day_sd else "no day effect",
            f"weekends +{100 * self.weekend:g} points" * bool(self.weekend),
            f"trend of {100 * self.trend:g} points" * bool(self.trend),
            "a row a user" * self.by_user,
            "uneven traffic" * self.uneven,
            "change in a gap" * self.by_group,
        ]
        return "; ".join(filter(None, traits))

    def daily_rates(self, rng: np.random.Generator, step: float, trend: float) -> Floats:
        days = np.arange(self.before + self.after)
        effect = rng.normal(0, self.day_sd, len(days))
        for day in days[1:]:
            effect[day] *= (1 - self.autocorrelation**2) ** 0.5
            effect[day] += self.autocorrelation * effect[day - 1]
        weekend = self.weekend * ((days + rng.integers(7)) % 7 < 2)
        drift = trend * (days / len(days) - 0.5)
        return (RATE + effect + weekend + drift + step * (days >= self.before)).clip(0, 1)

    def observations(self, rng: np.random.Generator, step: float) -> Observations:
        """Draw a log with this true step."""
        rates = np.array([self.daily_rates(rng, step, self.trend), self.daily_rates(rng, 0, 0)])
        rows_a_day = VISITS if self.by_user else 10 * (1 + self.by_group)
        day = np.repeat(np.arange(rates.shape[1]), rows_a_day)
        group = np.arange(len(day)) % 2 * self.by_group
        if self.by_user:
            user, shown = np.arange(len(day)), None
            outcomes = {"conversion": 1.0 * (rng.random(len(day)) < rates[group, day])}
        else:
            traffic = rng.lognormal(0, 0.7 * self.uneven, rates.shape[1])
            user, shown = None, np.ceil(VISITS / 10 * traffic)[day]
            outcomes = {"click": 1.0 * rng.binomial(shown.astype(int), rates[group, day])}
        arm = (day >= self.before).astype(np.int64)
        log = Log(["before", "after"], arm, outcomes, {}, user, shown, True, day, {}, Counter(), [])
        grouping = Grouping("device", ["device=a", "device=b"], group) if self.by_group else None
        return observe(log, "before", _STUDY, grouping).pooled

    def estimate(self, rng: np.random.Generator, step: float) -> stats.Estimate:
        """Draw a log with this true step, and return what the report estimates for it."""
        pooled = self.observations(rng, step)
        if self.by_group:
            return next(breakdowns.gap_changes(pooled, pooled.primary, pooled.groupings[0].codes, 2))[1][0]
        return next(common.mean_differences(pooled, pooled.primary))[1].absolute


def judge(launch: Launch, rng: np.random.Generator) -> Outcome:
    """Judge a launch that does nothing, one whose step is on a gate's margin, and one with a large step."""
    null, stepped, large = (launch.estimate(rng, step) for step in (0.0, STEP, LARGE_STEP))
    return {
        FALSE_CLEAR: sign_found(null) != 0,
        PASS_ABOVE: stepped.low >= STEP,
        PASS_BELOW: stepped.high <= STEP,
        COVERAGE: covers(stepped, STEP),
        STEP_FOUND: sign_found(stepped) > 0,
        LARGE_STEP_FOUND: sign_found(large) > 0,
        CANNOT_TELL: null.caveat is not None,
    }


def judge_own_gap(launch: Launch, rng: np.random.Generator) -> Outcome:
    """Judge the gap between two equal groups in the period after a launch."""
    pooled = launch.observations(rng, 0.0)
    values, design = pooled.of(pooled.primary)["after"], pooled.design_of(pooled.primary)
    gap = stats.gaps(values, pooled.groupings[0].codes, 2, design, pooled.primary.bounds)[0]
    return {FALSE_CLEAR: sign_found(gap) != 0, CANNOT_TELL: gap.caveat is not None}


LAUNCHES = [
    Launch(28, 2, by_user=True),
    Launch(14, 14, 0.5, by_user=True),
    Launch(14, 14, 0.8, by_user=True),
    *(Launch(days, days, correlation) for days in (7, 28, 60) for correlation in (0, 0.5, 0.8)),
    Launch(14, 14),
    Launch(14, 14, day_sd=0),
    Launch(60, 7, 0.8),
    Launch(7, 7, 0.5, weekend=0.05),
    Launch(10, 9, weekend=0.05),
    Launch(28, 10, 0.5, weekend=0.05),
    Launch(7, 7, trend=0.08),
    Launch(28, 28, 0.5, trend=0.05),
    Launch(60, 14, 0.8, weekend=0.05, trend=0.1),
    Launch(14, 14, 0.5, uneven=True),
    Launch(14, 14, 0.8, by_group=True),
    Launch(28, 28, 0.5, trend=0.05, by_group=True),
]


def tables() -> list[Table]:
    own_gaps = [
        Cell(
            f"A gap over {days} days; AR(1) {correlation:g}",
            partial(judge_own_gap, Launch(7, days, correlation, by_group=True)),
        )
        for days in (7, 14, 28, 60)
        for correlation in (0, 0.5, 0.8)
    ]
    return [
        Table("Before and after a launch", [Cell(one.name, partial(judge, one)) for one in LAUNCHES]),
        Table("One period's own gap", own_gaps),
    ]
