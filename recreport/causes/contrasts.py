"""The differences that a report explains: between two systems, or between two periods."""

from dataclasses import dataclass, replace

import numpy as np

from recreport import stats
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.evidence.periods import Period, both_periods, periods_of
from recreport.evidence.trials import Trial
from recreport.results import Claim, Results, Row


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two things compared."""

    system: str
    values: Floats
    """The primary measure in each of the contrast's rows, and NaN in those that this side lacks."""
    period: str = ""

    @property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))

    def blanked(self, column: Floats) -> Floats:
        """Return a column with NaN in the rows that this side lacks."""
        return np.where(np.isnan(self.values), np.nan, column)


@dataclass(frozen=True, eq=False)
class Contrast:
    """The mean of `new` minus that of `old`."""

    total: Claim
    """The report's own claim on this difference."""
    new: Side
    old: Side
    observations: Observations
    """The rows of both sides, with the groupings that may be published for them."""
    trials: list[Trial]
    """The trials whose requests are those rows, end to end. Empty where the study has no lists."""
    paired: bool

    @property
    def keys(self) -> dict[str, str]:
        row = self.total.estimate
        return {"system": row.system, "versus": row.versus, "scenario": row.scenario}

    @property
    def difference(self) -> float:
        return self.total.estimate.value

    @property
    def design(self) -> stats.Design:
        return self.observations.design_of(self.observations.primary)

    def compare(self, new: Floats, old: Floats, bounds: stats.Bounds) -> stats.Estimate:
        """Return the difference in the means of two other columns, on the same rows as this one."""
        columns = self.new.blanked(new), self.old.blanked(old)
        return stats.mean_contrast(*columns, self.design, bounds, paired=self.paired).estimate(
            self.design.alpha
        )


def contrasts_of(evidence: Evidence, results: Results) -> list[Contrast]:
    """Return the differences that page one states, given the results of the means and of monitoring.

    That is the leading candidate against the baseline. With periods it is so in the latest one, and that
    system, or the only one, is also set against itself in the period before.
    """
    observations, about = evidence.observed, results.study
    periods = periods_of(observations)
    system = about.lead or about.baseline

    def total(statistic: str, **keys: str) -> Row | None:
        row = results.rows.get(None, measure=about.primary, statistic=statistic, system=system, **keys)
        return row if row and np.isfinite(row.value) else None

    change = total("mean-change", scenario=periods[-1].label_against(periods[-2])) if periods[1:] else None
    latest = total("mean-difference", versus=about.baseline, scenario=periods[-1].label) if periods else None
    contrasts = []
    if difference := latest or total("mean-difference", versus=about.baseline):
        contrasts.append(_of_systems(evidence, results.claim(difference), periods[-1] if latest else None))
    if change:
        contrasts.append(_of_periods(evidence, results.claim(change), *periods[-2:]))
    return contrasts


def _of_systems(evidence: Evidence, total: Claim, period: Period | None) -> Contrast:
    observations, trials = evidence.observed, evidence.trials
    if period:
        followed = observations.disclosure.period_groupings
        observations = replace(observations, groupings=followed).take(period.rows)
        trials = trials and [trials[index] for index in period.scenarios]
    names = total.estimate.system, total.estimate.versus
    columns = [observations.of(observations.primary)[name] for name in names]
    if observations.paired:
        columns = [np.where(np.isnan(columns[0] - columns[1]), np.nan, column) for column in columns]
    new, old = (
        Side(name, own, period.name if period else "") for name, own in zip(names, columns, strict=True)
    )
    return Contrast(total, new, old, observations, trials, observations.paired)


def _of_periods(evidence: Evidence, total: Claim, before: Period, after: Period) -> Contrast:
    both, later = both_periods(evidence.observed, before, after)
    system = total.estimate.system
    values = both.of(both.primary)[system]
    new = Side(system, np.where(later, values, np.nan), after.name)
    old = Side(system, np.where(later, np.nan, values), before.name)
    trials = evidence.trials and [evidence.trials[index] for index in before.scenarios + after.scenarios]
    return Contrast(total, new, old, both, trials, paired=False)
