"""An online experiment's log as observations, with a row for each user in each arm."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recreport.data import Codes, Floats
from recreport.evidence.directions import directed, known_direction
from recreport.evidence.observations import Observations
from recreport.groups import Grouping
from recreport.online.logs import Log
from recreport.results import Measure
from recreport.stats import Design
from recreport.study import Study
from recreport.support.arrays import quotient


class Totals(NamedTuple):
    """An outcome is the ratio of these two columns' totals."""

    measure: Measure
    top: Floats
    bottom: Floats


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


def unit_of(log: Log) -> str:
    """Return what one observation of this log is."""
    return "row" if log.user is None else "user" if log.day is None else "user-day"


def observe(log: Log, baseline: str, study: Study, by: Grouping | None = None) -> OnlineExperiment:
    """Return the log's outcomes for each unit in each arm.

    With `by`, which has a code for each row of the log, ratios hold within each of its groups.
    """
    group = np.zeros(len(log.arm), np.int64) if by is None else by.codes.astype(np.int64)
    cell = key = group * len(log.arms) + log.arm
    for codes in (np.arange(len(key)) if log.user is None else log.user, log.day):
        key = key if codes is None else key * (int(codes.max()) + 1) + codes.astype(np.int64)
    _, member, unit = np.unique(key, return_index=True, return_inverse=True)
    cell, arm = cell[member], log.arm[member]
    outcomes = [_totals(log, name, unit) for name in log.outcomes]

    measures = [
        _directed(outcome.measure, name, log, study)
        for name, outcome in zip(log.outcomes, outcomes, strict=True)
    ]

    def observations(columns: list[Floats]) -> Observations:
        return Observations(
            unit_of(log),
            measures,
            log.arms,
            {
                (name, outcome.measure.name): np.where(arm == at, column, np.nan)
                for outcome, column in zip(outcomes, columns, strict=True)
                for at, name in enumerate(log.arms)
            },
            Design(study.confidence, log.user, log.day, is_over_time=log.over_time).take(member),
            baseline,
            paired=False,
            all_pairs=study.comparisons == "all",
            groupings=[Grouping(by.name, by.labels, group[member])] if by else [],
        )

    own = [quotient(top, bottom) for _, top, bottom in outcomes]
    pooled, weights = list(own), {}
    for at, (measure, top, bottom) in enumerate(outcomes):
        if (bottom[bottom > 0] != bottom.max()).any():
            pooled[at], weights[measure.name] = linearise(top, bottom, cell)
    denominators = {outcome.measure.name: outcome.bottom for outcome in outcomes}
    return OnlineExperiment(
        replace(observations(pooled), weights=weights), observations(own), denominators, unit, member
    )


def _directed(measure: Measure, outcome: str, log: Log, study: Study) -> Measure:
    """The log's own settings come first, then the top of the study, then what is known of the name."""
    if outcome in log.directions:
        return replace(measure, higher_is_better=log.directions[outcome])
    return directed(replace(measure, higher_is_better=known_direction(outcome)), study)


def _totals(log: Log, name: str, unit: Codes) -> Totals:
    values, per = log.outcomes[name], unit_of(log)
    top, rows = (np.bincount(unit, column) for column in (np.nan_to_num(values), ~np.isnan(values)))
    # A unit with nothing but missing values has no weight, and so is left out.
    once = np.sign(rows)
    low = -math.inf if (values < 0).any() else 0.0
    flags = low == 0 and not (values > 1).any()
    if name == "click" and (flags or log.impressions is not None):
        shown = rows if log.impressions is None else np.bincount(unit, log.impressions * ~np.isnan(values))
        return Totals(Measure("online:click-through", "Click-through"), top, shown)
    if name == "conversion":
        return Totals(Measure("online:conversion", "Conversion"), np.sign(top), once)
    if name in ("click", "revenue"):
        noun = "clicks" if name == "click" else name
        return Totals(Measure(f"online:{noun}", f"{noun.capitalize()} per {per}", (low, math.inf)), top, once)
    return Totals(Measure(f"online:{name}", name, (low, 1.0 if flags else math.inf)), top, rows)


def linearise(top: Floats, bottom: Floats, cell: Codes) -> tuple[Floats, Floats]:
    """Return rows whose mean in each cell is the ratio of its totals, and has that ratio's error.

    Their weights come too: each row's `bottom` over the mean of its cell's. A row with none is NaN.
    """
    counted = bottom > 0
    tops, bottoms, rows = (np.bincount(cell, column)[cell] for column in (top, bottom, counted))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = tops / bottoms
        values = np.where(counted, ratio + (top - ratio * bottom) * rows / bottoms, np.nan)
        return values, bottom * rows / bottoms
