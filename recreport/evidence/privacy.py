"""Decide what is published of each measure, so that no combination of means describes a few people.

Breakdowns are admitted one at a time, each checked together with all before it. One that leaks has its
blanks aligned or its groups pooled, or is withheld. The decisions are made once, before any analysis,
so they do not depend on which sections are computed.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from recreport.data import Codes, Scenario
from recreport.data.scenario import Dimension
from recreport.evidence.disclosure import PERIODS, RUNS, USER_MEANS, Breakdown, Disclosure, within_runs
from recreport.evidence.leaks import aligned, blanked, leaked_rows
from recreport.evidence.observations import Observations
from recreport.evidence.period_order import refuse_misordered
from recreport.groups import Grouping, coarsened, pooled_around
from recreport.groups.pooling import Flags
from recreport.results import Measure
from recreport.stats.design import crossed
from recreport.support.arrays import group_rows

MOST_SET_ASIDE = 0.2
"""The share of a system's values that may be left out to save a breakdown. Past it, groups are pooled."""
_OVERALL = Breakdown()


def protect(
    observations: Observations, least: int, planned: Collection[str] = (), of_people: bool = True
) -> Observations:
    """The observations with their blanks aligned, their groupings pooled and their `disclosure` filled in.

    `planned` names the groupings that the study asks for. Where the rows are not `of_people`, groups and
    periods still hold `least` units, but nothing is hidden from subtraction.
    """
    ledger = _Ledger(observations, least if of_people else 1)
    periods = _admit_periods(ledger, least)
    groupings = [ledger.admit_pooled(grouping) for grouping in observations.groupings]
    runs = _scenario_codes(observations, "repetition", "seed")[1]
    optional = [Breakdown(RUNS, runs)] if runs is not None else []
    if observations.unit == "request" or observations.design.users is not None:
        optional.append(Breakdown(USER_MEANS, by_user=True, has_differences=False))
    for breakdown in optional:
        ledger.admit(breakdown)
    shared = ledger.breakdowns[1:]

    named = [grouping for grouping in groupings if grouping.name in planned]
    simple = [[one for one in some if " & " not in one.name] for some in (named, groupings)]
    followed = [
        _admit_within_periods(ledger, one, least) for one in simple[0] or simple[1] if len(periods) > 1
    ]
    if runs is not None:
        for grouping in named:
            ledger.admit(Breakdown(within_runs(grouping.name), crossed(runs, grouping.codes)))

    protected, withheld = _admit_secondary(observations, ledger, shared)
    pooled = [new.name for old, new in zip(observations.groupings, groupings, strict=True) if new is not old]
    disclosure = Disclosure(
        ledger.least,
        ledger.breakdowns,
        periods,
        followed,
        [PERIODS] * any(len(names) > 1 for names in periods) + pooled,
        withheld,
        _count_set_aside(observations, protected),
        {key: old for key, old in observations.values.items() if protected.values[key] is not old},
    )
    return replace(protected, groupings=groupings, disclosure=disclosure, of_people=of_people)


class _Ledger:
    """The breakdowns of one measure that are admitted so far, and the observations as aligned for them."""

    def __init__(self, observations: Observations, least: int, measure: Measure | None = None) -> None:
        self.measure, self.least = measure or observations.primary, least
        self.breakdowns = [_OVERALL]
        self.withheld: list[str] = []
        self.observations = observations
        # A measure with too few people is never published, so its values stay as they are.
        self._is_refused = observations.has_fewer(least, self.measure)
        if not self._is_refused:
            self.observations, remaining = aligned(observations, self.measure, self.breakdowns, least)
            self._is_refused = len(remaining) > 0
        self._counts = self._count_values(self.observations)

    def _count_values(self, observations: Observations) -> Codes:
        return np.array([np.count_nonzero(~np.isnan(own)) for own in observations.of(self.measure).values()])

    def _is_affordable(self, candidate: Observations) -> bool:
        return bool((self._count_values(candidate) >= (1 - MOST_SET_ASIDE) * self._counts).all())

    def leak(self, breakdown: Breakdown, may_align: bool = False) -> Codes:
        """Admit a breakdown if it is safe, or a little alignment makes it so. Else return leaked rows."""
        arguments = (self.observations, self.measure, [*self.breakdowns, breakdown], self.least)
        rows = np.zeros(0, np.intp) if self._is_refused else leaked_rows(*arguments)
        if len(rows) and may_align and self.observations.has_blanks(self.measure):
            candidate, remaining = aligned(*arguments, is_affordable=self._is_affordable)
            if len(remaining):
                return remaining
            self.observations, rows = candidate, remaining
        if not len(rows):
            self.breakdowns.append(breakdown)
        return rows

    def admit(self, breakdown: Breakdown) -> None:
        """Admit a breakdown as it is, or withhold it."""
        if len(self.leak(breakdown)):
            self.withheld.append(breakdown.name)

    def admit_pooled(
        self, grouping: Grouping, describe: Callable[[Grouping], Breakdown] | None = None
    ) -> Grouping:
        """Pool a grouping until it is admitted. `describe` gives its breakdown, if that is a finer one."""
        others = [one.codes for one in self.breakdowns if one.codes is not None]
        while len(grouping) > 1:
            breakdown = describe(grouping) if describe else Breakdown(grouping.name, grouping.codes)
            if not len(rows := self.leak(breakdown, may_align=describe is None)):
                return grouping
            grouping = pooled_around(grouping, rows, others)
        return grouping


def _scenario_codes(
    observations: Observations, *dimensions: Dimension
) -> tuple[list[Scenario], Codes | None]:
    """The distinct scenarios along these dimensions, and each row's index if there are several."""
    parts = [scenario.only(*dimensions) for scenario in observations.scenarios]
    index = {part: at for at, part in enumerate(dict.fromkeys(parts))}
    if observations.scenario is None or len(index) < 2:
        return list(index), None
    return list(index), np.array([index[part] for part in parts])[observations.scenario]


def _admit_periods(ledger: _Ledger, least: int) -> list[list[str]]:
    """Join each period that is small or leaks to the next, or the last to the one before."""
    periods, period = _scenario_codes(ledger.observations, "period")
    if period is None:
        return []
    names = [scenario.period for scenario in periods]
    refuse_misordered(names)
    starts = _starts_of_large_spans(ledger.observations, group_rows(period, len(periods)), least)
    while len(starts) > 1:
        span = np.searchsorted(starts, period, "right") - 1
        if not len(rows := ledger.leak(Breakdown(PERIODS, span), may_align=True)):
            break
        starts = np.delete(starts, np.minimum(np.unique(span[rows]) + 1, len(starts) - 1))
    return [names[start:stop] for start, stop in zip(starts, [*starts[1:], len(names)], strict=True)]


def _starts_of_large_spans(observations: Observations, periods: list[Codes], least: int) -> Codes:
    """The first period of each run of periods in which every estimate rests on `least` people."""
    coverage = observations.coverage(observations.primary)

    def is_small(start: int, stop: int) -> bool:
        rows = np.concatenate(periods[start:stop])
        design = observations.design.take(rows)
        return any(0 < design.users_among(known[rows]) < least for known in coverage)

    starts = [0]
    for at in range(1, len(periods)):
        if not is_small(starts[-1], at):
            starts.append(at)
    while len(starts) > 1 and is_small(starts[-1], len(periods)):
        starts.pop()
    return np.array(starts)


def _admit_within_periods(ledger: _Ledger, grouping: Grouping, least: int) -> Grouping:
    """The grouping, pooled further so that its gaps may be given in every period."""
    observations = ledger.observations
    (span,) = (one.codes for one in ledger.breakdowns if one.name == PERIODS and one.codes is not None)
    spans = group_rows(span, int(span.max()) + 1)
    parts = [rows[known[rows]] for known in observations.coverage(ledger.measure) for rows in spans]
    large = coarsened(grouping, observations.design.user, least, parts)
    return ledger.admit_pooled(large, partial(_within_periods, span))


def _within_periods(span: Codes, grouping: Grouping) -> Breakdown:
    return Breakdown(
        f"{grouping.name} within {PERIODS}", crossed(span, grouping.codes), has_differences=False
    )


def _admit_secondary(
    unaligned: Observations, primary: _Ledger, shared: Sequence[Breakdown]
) -> tuple[Observations, list[tuple[str, str]]]:
    """Align the other measures. Returns the observations, and every measure's withheld breakdowns.

    Groups are sized for the primary measure, so another whose blanks leak does without the breakdown.
    """
    observations = primary.observations
    withheld = [(primary.measure.name, name) for name in primary.withheld]
    blanks = _blanks(unaligned, primary.measure)
    set_aside = np.flatnonzero((blanks != _blanks(observations, primary.measure)).any(axis=0))
    for measure in observations.measures[1:]:
        names = [name for name in primary.withheld if name in (RUNS, USER_MEANS)]
        if np.array_equal(_blanks(unaligned, measure), blanks):
            # The same people are behind both measures, so the same decisions serve.
            observations = blanked(observations, measure, set_aside)
        else:
            ledger = _Ledger(observations, primary.least, measure)
            for breakdown in shared:
                ledger.admit(breakdown)
            observations, names = ledger.observations, names + ledger.withheld
        withheld += [(measure.name, name) for name in names]
    return observations, withheld


def _blanks(observations: Observations, measure: Measure) -> Flags:
    """Which rows are blank for each system, all of them where it lacks the measure."""
    blank = {system: np.isnan(values) for system, values in observations.of(measure).items()}
    return np.array([blank.get(system, np.ones(len(observations), bool)) for system in observations.systems])


def _count_set_aside(before: Observations, after: Observations) -> dict[str, int]:
    changed = {key[1] for key, values in before.values.items() if after.values[key] is not values}
    return {
        measure.name: before.design.users_among(
            (_blanks(before, measure) != _blanks(after, measure)).any(axis=0)
        )
        for measure in before.measures
        if measure.name in changed
    }
