"""An online experiment's log as observations, with a row for each user in each arm."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.evidence.directions import directed, known_direction
from recreport.evidence.observations import Observations
from recreport.groups import Grouping
from recreport.online.covariates import Covariate
from recreport.online.logs import Log
from recreport.online.totals import Cap, Linearised, Totals, linearise, totals_of, unit_of, with_caps
from recreport.results import Measure
from recreport.stats import Design
from recreport.study import Study
from recreport.support.arrays import quotient


@dataclass(frozen=True)
class OnlineExperiment:
    """A log's outcomes, added up for each unit of `unit_of`."""

    pooled: Observations
    """For means and their differences. A ratio, such as clicks over impressions, is linearised: each
    row holds the ratio plus its own pull on it, so the column has the ratio's mean and its error."""
    own: Observations
    """For distributions: each row's own ratio."""
    denominators: dict[str, Floats]
    """By measure's name, what each row's own ratio is out of."""
    unit: Codes
    """For each row of the log, its row here."""
    log_row: Codes
    """For each row here, one of its rows in the log."""
    arm: Codes
    totals: list[Totals]
    caps: dict[str, Cap]
    """By measure's name, as are the next two."""
    covariates: dict[str, Covariate]
    """With a row for each unit."""
    variance_removed: dict[str, float]

    def without(self, is_left_out: NDArray[np.bool_]) -> Observations:
        """Return `pooled` as it would be had these rows not been logged."""
        kept = ~is_left_out
        totals = [Totals(measure, top * kept, bottom * kept) for measure, top, bottom in self.totals]
        covariates = {
            name: Covariate(formula, top * kept, bottom * kept)
            for name, (formula, top, bottom) in self.covariates.items()
        }
        return self.observations_of(totals, covariates)

    def observations_of(self, totals: list[Totals], covariates: dict[str, Covariate]) -> Observations:
        """Return `pooled` as it would be with other totals for the same units."""
        columns = {
            one.measure.name: linearise(one.top, one.bottom, self.arm, covariates.get(one.measure.name))
            for one in totals
        }
        return _with_columns(self.pooled, self.arm, columns)


def observe(log: Log, baseline: str, study: Study, by: Grouping | None = None) -> OnlineExperiment:
    """Return the log's outcomes for each unit in each arm.

    With `by`, which has a code for each row of the log, ratios hold within each of its groups. Covariates
    are then not used, since they would take out the very gaps between groups that are to be shown.
    """
    caps: dict[str, Cap] = {}
    if log.caps:
        log, caps = with_caps(log, units_in(log, log.arm)[1])
    group = np.zeros(len(log.arm), np.int64) if by is None else by.codes.astype(np.int64)
    cell = group * len(log.arms) + log.arm
    member, unit = units_in(log, cell)
    cell, arm = cell[member], log.arm[member]
    outcomes = {name: totals_of(log, name, unit) for name in log.outcomes}
    totals = {outcome.measure.name: outcome for outcome in outcomes.values()}
    if len(totals) < len(outcomes):
        raise UserError("Two of the log's outcomes would have the same name. Rename the ratio or the column.")
    covariates = {
        outcomes[name].measure.name: Covariate(formula, top[member], bottom[member])
        for name, (formula, top, bottom) in (log.covariates if by is None else {}).items()
    }

    design = Design(
        study.confidence, log.user, log.day, is_over_time=log.over_time, planned_users=log.planned_users
    )
    unfilled = Observations(
        unit_of(log),
        [_directed(outcome.measure, name, log, study) for name, outcome in outcomes.items()],
        log.arms,
        {},
        design.take(member),
        baseline,
        paired=False,
        all_pairs=study.comparisons == "all",
        groupings=[Grouping(by.name, by.labels, group[member])] if by else [],
    )
    pooled = {
        name: linearise(outcome.top, outcome.bottom, cell, covariates.get(name))
        for name, outcome in totals.items()
    }
    own = {name: Linearised(quotient(top, bottom)) for name, (_, top, bottom) in totals.items()}
    return OnlineExperiment(
        _with_columns(unfilled, arm, pooled),
        _with_columns(unfilled, arm, own),
        {name: outcome.bottom for name, outcome in totals.items()},
        unit,
        member,
        arm,
        list(totals.values()),
        caps,
        covariates,
        {name: pooled[name].variance_removed for name in covariates},
    )


def units_in(log: Log, cell: Codes) -> tuple[Codes, Codes]:
    """Return one row of the log for each unit in each cell, and each row's unit."""
    key = cell.astype(np.int64)
    for codes in (np.arange(len(key)) if log.user is None else log.user, log.day):
        key = key if codes is None else key * (int(codes.max()) + 1) + codes.astype(np.int64)
    return np.unique(key, return_index=True, return_inverse=True)[1:]


def _with_columns(observations: Observations, arm: Codes, columns: dict[str, Linearised]) -> Observations:
    return replace(
        observations,
        values={
            (system, name): np.where(arm == at, column.values, np.nan)
            for name, column in columns.items()
            for at, system in enumerate(observations.systems)
        },
        weights={name: one.weights for name, one in columns.items() if one.weights is not None},
        shared_variances={name: one.shared_variance for name, one in columns.items() if one.shared_variance},
    )


def _directed(measure: Measure, outcome: str, log: Log, study: Study) -> Measure:
    """The log's own settings come first, then the top of the study, then what is known of the name."""
    if outcome in log.directions:
        return replace(measure, higher_is_better=log.directions[outcome])
    return directed(replace(measure, higher_is_better=known_direction(outcome)), study)
