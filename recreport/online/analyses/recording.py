"""An arm whose values were stored by another rule: capped, cut to whole numbers, or without refunds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.online.logs import Log
from recreport.pages.sample_ratio import ALARM
from recreport.stats.outages import chance_of_none
from recreport.support.arrays import distinct_values

REMEDY = "Record all arms by one rule, or say why they compare under `accept: {different-scales: REASON}`."
_LEAST_VALUES, _LEAST_WHOLE_VALUES, _PILE, _LEAST_QUARTER = 20, 5, 5, 0.1
Rows = NDArray[np.bool_]


class Recording(NamedTuple):
    finding: str
    arm: str
    outcome: str
    values: Floats
    """The outcome as it would be if every arm were stored alike."""


class _Trace(NamedTuple):
    words: str
    among: Rows
    marked: Rows
    """Of the rows `among`, those of a kind that the arm lacks."""
    alike: Floats


def recordings(log: Log) -> Iterator[Recording]:
    """Find each arm that wholly lacks a kind of value which the others often have."""
    user = np.arange(len(log.arm)) if log.user is None else log.user
    for name in (name for name in log.outcomes if name not in ("click", "conversion")):
        values = log.outcomes[name]
        for at, arm in enumerate(log.arms):
            is_own, is_used = log.arm == at, np.nan_to_num(values) != 0
            own, rest = values[is_own & is_used], values[~is_own & is_used]
            if not (len(own) and len(rest)):
                continue
            traces = [_ceiling(values, own, rest), _whole_numbers(values, own, rest)]
            # A margin or a change may well be negative in one arm alone.
            if name == "revenue" and rest.min() < 0 < own.min():
                words = "is never negative for {} and often for the rest, as when its refunds are left out"
                traces.append(_Trace(words, is_used, values < 0, np.maximum(values, 0)))
            for trace in filter(None, traces):
                if _chance_of_lack(trace, is_own, user) < ALARM / len(log.arms):
                    yield Recording(f"'{name}' {trace.words.format(arm)}", arm, name, trace.alike)


def _ceiling(values: Floats, own: Floats, rest: Floats) -> _Trace | None:
    """A dearest price is no ceiling, since other prices recur too, and few lie beyond it."""
    top = own.max()
    if np.count_nonzero(own == top) < _PILE or len(distinct_values(rest[rest > top])) < _LEAST_VALUES:
        return None
    counts = np.unique(own, return_counts=True)[1]
    if len(counts) < _LEAST_VALUES or counts[-1] < _PILE * counts[:-1].max():
        return None
    words = "piles up at a ceiling for {} that the rest often pass, as when it is capped or times out"
    return _Trace(words, values >= top, values > top, np.minimum(values, top))


def _whole_numbers(values: Floats, own: Floats, rest: Floats) -> _Trace | None:
    """Round prices against prices in .99 are a design, so the others' fractions must be of all sizes."""
    if (own % 1).any() or not len(fractions := rest[rest % 1 > 0] % 1):
        return None
    quarters = np.histogram(fractions, 4, (0, 1))[0] / len(fractions)
    is_spread = quarters.min() >= _LEAST_QUARTER and len(distinct_values(fractions.round(6))) >= _LEAST_VALUES
    if not is_spread or len(distinct_values(own)) < _LEAST_WHOLE_VALUES:
        return None
    words = "is always whole for {} but not for the rest, as when its decimals are cut off"
    return _Trace(words, np.abs(values) > 0, values % 1 > 0, np.trunc(values))


def _chance_of_lack(trace: _Trace, is_own: Rows, user: Codes) -> float:
    """Fisher's p for none of the arm's users having a marked row."""
    own, rest, marked = (
        len(distinct_values(user[trace.among & rows])) for rows in (is_own, ~is_own, trace.marked)
    )
    return chance_of_none(own, rest, marked)
