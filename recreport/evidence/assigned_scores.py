"""Imported scores as the outcomes of an experiment, in which everyone assigned to a planned arm counts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from recreport.data import ScoredUnits, Scores
from recreport.inputs.assignment import blank_is_zero, planned_arms
from recreport.inputs.attributes import take_rows
from recreport.study.base import BlankOutcomes
from recreport.support.arrays import distinct_values


def within_plan(scores: Scores, allocation: Mapping[str, float]) -> Scores:
    """Return the scores without the arms that are outside the plan, whose users the audit counts."""
    arms = planned_arms(scores.systems, allocation)
    if arms == scores.systems:
        return scores
    strays = [
        units.user[rows]
        for units in scores.scenarios.values()
        for system, rows in units.assigned.items()
        if system not in arms
    ]
    return replace(
        scores,
        systems=arms,
        scenarios={label: _in_arms(units, arms) for label, units in scores.scenarios.items()},
        audit=scores.audit + Counter(users_outside_plan=len(distinct_values(np.concatenate(strays)))),
    )


def _in_arms(units: ScoredUnits, arms: list[str]) -> ScoredUnits:
    rows = np.flatnonzero(np.any([units.assigned[arm] for arm in arms], axis=0))
    return ScoredUnits(
        units.user[rows],
        {key: values[rows] for key, values in units.values.items() if key[0] in arms},
        None if units.request_ids is None else units.request_ids.take(rows),
        None if units.request_attributes is None else take_rows(units.request_attributes, rows),
        {arm: units.assigned[arm][rows] for arm in arms},
    )


def with_blanks_read(scores: Scores, measures: Iterable[str], setting: BlankOutcomes, label: str) -> Scores:
    """Return the scores with these measures' blanks as the study reads them, and ask where it does not say.

    A user who has a row for some measures and none for another has a blank there too.
    """
    scenarios = {name: replace(units, values=dict(units.values)) for name, units in scores.scenarios.items()}
    audit = scores.audit.copy()
    del audit["blank_scores"]
    for measure in measures:
        blanks = [
            (units, (system, measure), rows & np.isnan(units.values.get((system, measure), np.nan)))
            for units in scenarios.values()
            for system, rows in units.assigned.items()
        ]
        if not (count := sum(int(blank.sum()) for *_, blank in blanks)):
            continue
        is_zero = blank_is_zero(setting, [measure], count, label)
        audit["blanks_as_zero" if is_zero else "blank_scores"] += count
        for units, key, blank in blanks if is_zero else ():
            units.values[key] = np.where(blank, 0.0, units.values.get(key, np.nan))
    return replace(scores, scenarios=scenarios, audit=audit)
