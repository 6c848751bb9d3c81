"""An arm whose events were all counted twice, by a tag that fires twice or a join that repeats rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.online.logs import Log
from recreport.pages.sample_ratio import ALARM
from recreport.stats.outages import chance_of_none
from recreport.support.arrays import distinct_values

REMEDY = "Count each event once, or say why they come in pairs under `accept: {doubled-counts: REASON}`."
_MOST_ROWS, _LARGEST = 100_000, 1e15


class Doubling(NamedTuple):
    finding: str
    arm: str
    outcomes: dict[str, Floats]
    """The outcomes that it bears on, as they would be without it."""
    log: Log
    """The log with the impressions that go with those."""


def doublings(log: Log) -> Iterator[Doubling]:
    """Find each arm in which a count or an amount is always even, while in the others it is often odd."""
    columns: dict[str, Floats] = {
        name: log.outcomes[name] for name in ("click", "revenue") if name in log.outcomes
    }
    if "click" in columns and log.impressions is not None:
        columns["impressions"] = log.impressions
    for name, values in columns.items():
        rows = np.flatnonzero(values > 0)
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        if (whole := _in_whole_units(values[rows])) is None:
            continue
        # One user's counts may be alike, and so may all purchases at one price.
        witness = whole if name == "revenue" else rows if log.user is None else log.user[rows]
        for at, arm in enumerate(log.arms):
            if _chance_of_evens(whole, witness, log.arm[rows] == at) >= ALARM / len(log.arms):
                continue
            halved = np.where(log.arm == at, values / 2, values)
            finding = (
                f"'{name}' is always even for {arm} and often odd for the rest, "
                "as when events are counted twice"
            )
            if name == "impressions":
                yield Doubling(finding, arm, {"click": columns["click"]}, replace(log, impressions=halved))
            else:
                yield Doubling(finding, arm, {name: halved}, _counting_alike(log, name))


def _counting_alike(log: Log, name: str) -> Log:
    """Halved, clicks per user could pass for flags and so become a click-through."""
    is_per_user = name == "click" and log.impressions is None
    return replace(log, summed={*log.summed, name}) if is_per_user else log


def _in_whole_units(values: Floats) -> Codes | None:
    for scaled in values, 100 * values:
        if len(scaled) and scaled.max() < _LARGEST and np.allclose(scaled, scaled.round(), 0, 1e-4):
            return scaled.round().astype(np.int64)
    return None


def _chance_of_evens(values: Codes, witness: Codes, is_own: NDArray[np.bool_]) -> float:
    """Fisher's p for none of the arm's witnesses having an odd value.

    Any other common factor is by design, such as ten slots on a page or prices in round numbers.
    """
    if np.gcd.reduce(values[is_own]) != 2 or np.gcd.reduce(values[~is_own]) != 1:
        return 1.0
    own, rest, odd = (len(distinct_values(witness[rows])) for rows in (is_own, ~is_own, values % 2 == 1))
    return chance_of_none(own, rest, odd)
