"""The few people whom one measure's published means give away, and how to align its blanks so none is."""

from collections.abc import Callable, Sequence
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
    """Rows of under `least` people that these breakdowns' means isolate; empty if there are none."""
    if least < 2:
        return np.zeros(0, np.intp)
    for contrasts in _linked_contrasts(observations, measure):
        totals = [
            _totals(observations, breakdown, signs, known)
            for signs, known in contrasts.items()
            for breakdown in breakdowns
            if breakdown.has_differences or -1 not in signs
        ]
        if len(rows := isolated_rows(totals, observations.design.users, least)):
            return rows
    return np.zeros(0, np.intp)


def _linked_contrasts(observations: Observations, measure: Measure) -> list[dict[tuple[int, ...], Flags]]:
    """The sets of estimates that can cancel each other: each estimate's signs for the systems, and its rows.

    Only a paired difference between systems with unlike blanks says more than their two means do. Without
    one, each system stands alone.
    """
    known = {system: ~np.isnan(values) for system, values in observations.of(measure).items()}
    known = {system: rows for system, rows in known.items() if rows.any()}
    unlike = [
        (system, versus)
        for system, versus in observations.pairs
        if observations.paired and {system, versus} <= known.keys() and (known[system] != known[versus]).any()
    ]
    if not unlike:
        return [{(1,): rows} for rows in {rows.tobytes(): rows for rows in known.values()}.values()]

    def signs(system: str, versus: str | None = None) -> tuple[int, ...]:
        return tuple((name == system) - (name == versus) for name in known)

    means = {signs(system): rows for system, rows in known.items()}
    return [means | {signs(system, versus): known[system] & known[versus] for system, versus in unlike}]


def _totals(observations: Observations, breakdown: Breakdown, signs: tuple[int, ...], known: Flags) -> Totals:
    users, weights = observations.design.users, breakdown.weights
    if breakdown.by_user and users is not None:
        counts = np.bincount(users, known)
        weights = quotient(np.ones(len(counts)), counts, 0.0)[users]
    return Totals(breakdown.codes, None if known.all() else known, weights, signs)


def aligned(
    observations: Observations,
    measure: Measure,
    breakdowns: Sequence[Breakdown],
    least: int,
    is_affordable: Callable[[Observations], bool] = lambda _: True,
) -> tuple[Observations, Codes]:
    """Blank, for every system, the leaked rows that only some systems have a value for.

    Returns the observations, and the rows that still leak, since blanks are not their cause or since
    the next step was not affordable.
    """
    while len(rows := leaked_rows(observations, measure, breakdowns, least)) and observations.paired:
        columns = [values for values in observations.of(measure).values() if not np.isnan(values).all()]
        blank = np.isnan([values[rows] for values in columns])
        if not len(unpaired := rows[blank.any(axis=0) & ~blank.all(axis=0)]):
            break
        if not is_affordable(candidate := blanked(observations, measure, unpaired)):
            break
        observations = candidate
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
