"""Keep groups' percentiles from naming one person's value.

A percentile, or an end of its interval, is often exactly somebody's value. If the same number appears for
several groups, that person is in all of them, and few others may be.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from recreport.data import Floats
from recreport.evidence.observations import Observations
from recreport.groups.pooling import Flags
from recreport.results import Records, Results, Row
from recreport.stats.tails import crowded_range

_PERCENTILE = re.compile(r"median|p[\d.]+")


def unmatch_quantiles(results: Results, observations: Observations) -> bool:
    """Change the primary measure's percentiles by group until none points at a few people.

    An interval's end moves outward to the group's next value, so it stays valid. Estimates that still match
    are left blank. Returns whether any changed.
    """
    if (least := observations.disclosure.least) < 2 or len(observations.groupings) < 2:
        return False
    groups = {label: (one.codes, at) for one in observations.groupings for at, label in enumerate(one.labels)}
    measure, rows = observations.primary, results.rows.all()
    places = defaultdict(list)
    for at, row in enumerate(rows):
        is_percentile = _PERCENTILE.fullmatch(row.statistic) and not row.scenario
        if is_percentile and row.measure == measure.name and row.group in groups:
            places[row.system].append(at)

    def members(label: str) -> Flags:
        codes, code = groups[label]
        return np.asarray(codes == code)

    def names_a_few(number: float, labels: set[str], values: Floats) -> bool:
        holds = values == number
        # A value that many share, such as 0, points at none of them.
        for holder in np.flatnonzero(holds) if observations.design.users_among(holds) < least else ():
            theirs = [rows for rows in map(members, labels) if rows[holder]]
            if theirs and observations.design.users_among(np.all(theirs, axis=0) & ~np.isnan(values)) < least:
                return True
        return False

    has_changed = False
    for system, own in places.items():
        values = observations.values[system, measure.name]
        while named := [
            number
            for number, labels in _repeated([rows[at] for at in own], measure.bounds)
            if names_a_few(number, labels, values)
        ]:
            has_changed = True
            if ends := [at for at in own if _open_ends(rows[at], measure.bounds).intersection(named)]:
                for at in ends:
                    theirs = np.where(members(rows[at].group), values, np.nan)
                    low, high = crowded_range(theirs, observations.design, least)
                    crowded = theirs[(low <= theirs) & (theirs <= high)]
                    rows[at] = _widened(rows[at], named, crowded, measure.bounds)
            else:
                for at in (at for at in own if rows[at].value in named):
                    rows[at] = rows[at]._replace(value=math.nan)
    if has_changed:
        results.rows = Records(rows)
    return has_changed


def _open_ends(row: Row, bounds: tuple[float, float]) -> set[float]:
    """The ends of an interval that may be somebody's value, which a bound of the measure is not."""
    return {end for end, bound in zip((row.low, row.high), bounds, strict=True) if end != bound}


def _repeated(rows: list[Row], bounds: tuple[float, float]) -> Iterator[tuple[float, set[str]]]:
    """Each number that is given for several groups, with their labels."""
    labels = defaultdict(set)
    for row in rows:
        for number in (row.value, *_open_ends(row, bounds)):
            labels[number].add(row.group)
    return ((number, groups) for number, groups in labels.items() if len(groups) > 1)


def _widened(row: Row, named: list[float], values: Floats, bounds: tuple[float, float]) -> Row:
    """The row with each end that is among `named` moved outward, to the next of its group's `values`."""
    low = values[values < row.low].max(initial=bounds[0]) if row.low in named else row.low
    high = values[values > row.high].min(initial=bounds[1]) if row.high in named else row.high
    return row._replace(low=float(low), high=float(high))
