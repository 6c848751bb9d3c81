"""The few people whom one measure's published means give away, and how to align its blanks so none is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recreport.data import Codes
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.observations import Observations
from recreport.groups import Totals, isolated_rows
from recreport.groups.pooling import Flags
from recreport.results import Measure
from recreport.support.arrays import quotient


def leaked_rows(
    observations: Observations, measure: Measure, breakdowns: Sequence[Breakdown], least: int
) -> Codes:
    """Rows of under `least` people that these breakdowns' means isolate; empty if there are none.

    A paired difference ties two systems' totals together, so paired systems are checked as if they had
    one column of values. Unpaired ones are checked one by one.
    """
    if least < 2:
        return np.zeros(0, np.intp)
    bases = {rows.tobytes(): rows for rows in observations.bases(measure).values() if rows.any()}
    own = {(~np.isnan(values)).tobytes() for values in observations.of(measure).values()}
    for keys in [list(bases)] if observations.paired else [[key] for key in bases]:
        totals = [
            _totals(observations, breakdown, bases[key])
            for key in keys
            for breakdown in breakdowns
            if breakdown.has_differences or key in own
        ]
        if len(rows := isolated_rows(totals, observations.design.users, least)):
            return rows
    return np.zeros(0, np.intp)


def _totals(observations: Observations, breakdown: Breakdown, known: Flags) -> Totals:
    users, weights = observations.design.users, breakdown.weights
    if breakdown.by_user and users is not None:
        counts = np.bincount(users, known)
        weights = quotient(np.ones(len(counts)), counts, 0.0)[users]
    return Totals(breakdown.codes, None if known.all() else known, weights)


def aligned(
    observations: Observations, measure: Measure, breakdowns: Sequence[Breakdown], least: int
) -> tuple[Observations, Codes]:
    """Blank, for every system, the leaked rows that only some systems have a value for.

    Returns the observations, and the rows that still leak because their blanks are not the cause.
    """
    while len(rows := leaked_rows(observations, measure, breakdowns, least)) and observations.paired:
        columns = [values for values in observations.of(measure).values() if not np.isnan(values).all()]
        blank = np.isnan([values[rows] for values in columns])
        if not len(unpaired := rows[blank.any(axis=0) & ~blank.all(axis=0)]):
            break
        observations = blanked(observations, measure, unpaired)
    return observations, rows


def blanked(observations: Observations, measure: Measure, rows: Codes) -> Observations:
    """The observations with no system's value of this measure in these rows."""
    if not len(rows):
        return observations
    columns = {(system, measure.name): values.copy() for system, values in observations.of(measure).items()}
    for values in columns.values():
        values[rows] = np.nan
    return replace(observations, values=observations.values | columns)


def would_leak(observations: Observations, measure: Measure, further: Sequence[Breakdown]) -> bool:
    """Whether further breakdowns of protected observations, with those admitted, isolate a few people."""
    disclosure = observations.disclosure
    admitted = [one for one in disclosure.breakdowns if (measure.name, one.name) not in disclosure.withheld]
    return len(leaked_rows(observations, measure, [*admitted, *further], disclosure.least)) > 0
