"""Statistics of the whole catalogue, pooled over trials, with jackknife intervals from their folds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.results import Direction
from recreport.stats.comparer import sign_test_p
from recreport.stats.error import UNKNOWN_ERROR, repeated_error
from recreport.support.arrays import distinct_of_sorted

POSITIVE = (0.0, np.inf)


class Pool:
    """Gathers each statistic's replicates over the trials, then reports its mean with an interval."""

    def __init__(self, evidence: Evidence, out: Findings) -> None:
        self._found, self._out = evidence.observed, out
        self._replicates: dict[tuple[str, ...], list[Floats]] = defaultdict(list)
        self._scales: dict[tuple[str, ...], tuple[stats.Bounds, float, bool]] = {}
        self._curves: dict[tuple[str, ...], tuple[Floats, list[Floats]]] = {}
        observations, design = self._found, self._found.design
        everyone = design.sample_size(len(observations))
        self._rows = {
            system: everyone if observations.paired else stats.sample_size(values, design)
            for system, values in observations.of(observations.primary).items()
        }
        self.alpha = design.alpha
        self._is_own = {
            system: np.array([system not in trial.slot.repeated for trial in evidence.trials])
            for system in self._rows
        }
        splits = np.unique([trial.scenario.repetition for trial in evidence.trials], return_inverse=True)[1]
        seeds = np.unique([trial.scenario.seed for trial in evidence.trials], return_inverse=True)[1]
        # With one split, every trial is a repetition, whatever tells them apart.
        repetition = splits if splits.any() else np.arange(len(splits))
        self.trials = stats.Design(repetition=repetition, seed=seeds if splits.any() else None)
        firsts = np.unique(repetition, return_index=True)[1]
        in_order = (evidence.trials[at].truth.user for at in firsts)
        visits = np.bincount(np.concatenate([distinct_of_sorted(user) for user in in_order]))
        self.overlap = (visits * (visits - 1)).sum() / (visits.sum() * max(len(firsts) - 1, 1))

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """The pairs that can be compared: not arms whose sizes differ by more than chance would make them."""
        return [
            (system, versus)
            for system, versus in self._found.pairs
            if abs(self._rows[system] - self._rows[versus])
            <= 3 * (self._rows[system] + self._rows[versus]) ** 0.5
        ]

    def sample_size(self, system: str) -> int:
        """The n of a system's rows."""
        return self._rows[system]

    def own_trials(self, *systems: str) -> np.ndarray:
        """Flag the trials in which none of these systems repeats a run because it has run out of seeds."""
        return np.all([self._is_own[system] for system in systems], axis=0)

    def over_trials(self, by_trial: Floats, within: stats.Error, system: str) -> stats.Error:
        """The error of the mean of a system's defined values, given a typical trial's own error."""
        if len(by_trial) == 1:
            return within
        known = ~np.isnan(by_trial) & self.own_trials(system)
        return repeated_error(by_trial[known], self.trials.take(known), within, self.overlap)

    def error_of_difference(
        self, ours: Floats, theirs: Floats, within: stats.Error, system: str, versus: str
    ) -> stats.Error:
        """The error of the difference between two systems' means over the trials.

        Where their runs do not pair up, each system's spread between its own adds, as in Welch's test.
        """
        if np.array_equal(self.own_trials(system), self.own_trials(versus)):
            return self.over_trials(_change(ours, theirs), within, system)
        own, other = self.over_trials(ours, within, system), self.over_trials(theirs, within, versus)
        return replace(max(own, other, key=lambda error: error.variance), factors=own.factors + other.factors)

    def add(
        self,
        measure: str,
        statistic: str,
        replicates: ArrayLike,
        bounds: stats.Bounds,
        *,
        system: str,
        versus: str = "",
        group: str = "",
        step: float = 0,
        unless_zero: bool = False,
    ) -> None:
        key = (measure, statistic, system, versus, group)
        self._replicates[key].append(np.asarray(replicates, float))
        self._scales[key] = bounds, step, unless_zero

    def curve(self, measure: str, statistic: str, x: Floats, y: Floats, system: str) -> None:
        self._curves.setdefault((measure, statistic, system), (x, []))[1].append(y)

    def report(self, compare: Sequence[str] = (), good: Direction = "lower") -> None:
        """Add the rows and curves.

        Statistics in `compare` also get each pair's difference, tested within their own family.
        `good` is the direction in which those statistics are better.
        """
        out, families, design = self._out, defaultdict(list), self._found.design
        for key, replicates in self._replicates.items():
            measure, statistic, system, versus, group = key
            bounds, step, unless_zero = self._scales[key]
            estimate = self._statistic(replicates, system, bounds, step).interval(design.alpha)
            if unless_zero and not estimate.value > 0:
                continue
            out.add(measure, statistic, estimate, system=system, versus=versus, group=group)
            for versus in (v for s, v in self.pairs if s == system and statistic in compare):
                theirs = self._replicates[measure, statistic, versus, "", group]
                changes = [_change(ours, other) for ours, other in zip(replicates, theirs, strict=True)]
                change = self._statistic(changes, system, stats.UNBOUNDED, step)
                if not np.array_equal(self.own_trials(system), self.own_trials(versus)):
                    change = self._between_uneven(replicates, theirs, _within(changes, step), system, versus)
                if change.value and change.error.standard_error == 0:
                    change = replace(change, least_p=sign_test_p(design.count_users(len(self._found))))
                keys = {"system": system, "versus": versus, "group": group}
                test = out.add_tested(
                    measure, f"{statistic}-difference", change.estimate(design.alpha), good=good, **keys
                )
                families[measure, statistic, group].append(test)
                if len(changes) > 1:
                    is_lower = _values(changes)[self.own_trials(system, versus)] < 0
                    out.add(measure, f"{statistic}-lower-in", int(is_lower.sum()), len(is_lower), **keys)
        for (measure, statistic, group), family in families.items():
            out.adjust(family, f"{statistic} of {measure}" + f" by {group}" * bool(group))
        for (measure, statistic, system), (x, ys) in self._curves.items():
            if not np.isnan(y := np.mean(list(compress(ys, self.own_trials(system))), axis=0)).all():
                out.curve(measure, statistic, x, y, system=system)

    def _statistic(
        self, replicates: list[Floats], system: str, bounds: stats.Bounds, step: float
    ) -> stats.Statistic:
        """An infinite value is stored as undefined; a row of its own says why."""
        n = self._rows[system]
        by_trial = _values(replicates)
        values = by_trial[~np.isnan(by_trial) & self.own_trials(system)]
        if not len(values) or np.isinf(values).any():
            return stats.Statistic(np.nan, UNKNOWN_ERROR, n)
        if (within := _within(list(compress(replicates, self.own_trials(system))), step)) is None:
            return stats.Statistic(float(values.mean()), UNKNOWN_ERROR, n)
        return stats.Statistic(float(values.mean()), self.over_trials(by_trial, within, system), n, bounds)

    def _between_uneven(
        self, ours: list[Floats], theirs: list[Floats], within: stats.Error | None, system: str, versus: str
    ) -> stats.Statistic:
        """The difference between the means of two systems whose numbers of seeds differ."""
        own = self._statistic(ours, system, stats.UNBOUNDED, 0)
        value = round(own.value - self._statistic(theirs, versus, stats.UNBOUNDED, 0).value, 14)
        if within is None or np.isnan(value):
            return stats.Statistic(value, UNKNOWN_ERROR, own.n)
        error = self.error_of_difference(_values(ours), _values(theirs), within, system, versus)
        return stats.Statistic(value, error, own.n)


def _values(replicates: list[Floats]) -> Floats:
    """Each trial's value for all of its users."""
    return np.array([values[0] for values in replicates])


def _change(ours: Floats, theirs: Floats) -> Floats:
    """Rounding keeps the last bits of equal statistics from passing as a difference."""
    with np.errstate(invalid="ignore"):
        return np.round(ours - theirs, 14)


def _within(replicates: list[Floats], step: float) -> stats.Error | None:
    """A typical trial's jackknife error, or None if no trial has folds."""
    left_out = [values[1:] for values in replicates if len(values) > 2 and np.isfinite(values).all()]
    if not left_out:
        return None
    variance = float(np.mean([stats.jackknife_error(folds, step).variance for folds in left_out]))
    return stats.Error(variance, len(left_out[0]) - 1)
