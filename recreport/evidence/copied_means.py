"""One system's row of a table of means that was pasted under a second data set or system."""

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np

from recreport.data import Floats
from recreport.errors import UserError
from recreport.evidence.chance import is_named_random

_FOR_ONE, _FOR_SEVERAL = 0.001, 0.1
"""Bounds on the chance over a whole table. For several values, the chance itself is far smaller."""
_MOST_DIGITS = 12
_FEWEST_SHARED = 3
"""Rivals lie close together, so one or two of their means may well agree."""
_SPREAD, _SPREAD_GIVEN_ONE = 0.3, 0.03
"""The least share of a value over which it ranges between data sets, before and after one value agrees."""
_LEAST_TOTAL, _COARSE = 15, 500
"""A sum of few hits, or of whole hits over a cutoff and a number of seeds, may recur by chance."""


def is_copied_mean(mean: float, other: float, users: int) -> bool:
    """Whether two means of so many users' scores agree in every digit, where chance would not do that."""
    total = mean * users
    if total < _LEAST_TOTAL or not np.isclose(mean, other, 1e-12, 0):
        return False
    return not np.isclose(float(Fraction(total).limit_denominator(_COARSE)), total, 1e-13, 0)


def refuse_copied_means(datasets: Sequence[str], values: Mapping[tuple[str, str], Floats]) -> None:
    """Stop where a system has the same means on two data sets, to more digits than chance allows.

    `values` are by system and measure, with a value for each data set in each run.
    """
    # Among sampled candidates, chance is the same on every data set.
    systems = [name for name in dict.fromkeys(name for name, _ in values) if not is_named_random(name)]
    pairs = len(systems) * comb(len(datasets), 2)
    for system in systems:
        own = np.concatenate([column for (name, _), column in values.items() if name == system])
        by_dataset = dict(zip(datasets, own.reshape(-1, len(datasets)).T, strict=True))
        for (first, x), (second, y) in combinations(by_dataset.items(), 2):
            both = ~np.isnan(x + y)
            limit = _FOR_SEVERAL if len(np.unique(x[x + y > 0])) > 1 else _FOR_ONE
            if (x == y)[both].all() and pairs * _chance_of_agreeing(x[both]) < limit:
                raise UserError(
                    f"{system} has the same means on {first} as on {second}, so one set seems to be a copy. "
                    "Correct it or leave it blank. If both are right, give them more digits."
                )


def refuse_copied_systems(values: Mapping[tuple[str, str], Floats], own: Collection[str]) -> None:
    """Stop where two baselines agree in every mean. The method's `own` variants may repeat any row."""
    rivals = [name for name in dict.fromkeys(name for name, _ in values) if name not in own]
    for first, second in combinations(rivals, 2):
        shared = [measure for name, measure in values if name == first and (second, measure) in values]
        x, y = (np.ravel([values[name, measure] for measure in shared]) for name in (first, second))
        both = ~np.isnan(x + y)
        is_alike = (x == y)[both].all() and len(np.unique(x[both])) >= _FEWEST_SHARED
        if is_alike and comb(len(rivals), 2) * _chance_of_agreeing(x[both]) < _FOR_ONE:
            raise UserError(
                f"{first} and {second} have the same means everywhere, so one set seems to be a copy. "
                "Correct it or remove it. If both are right, set `accept: {identical-systems: REASON}`."
            )


def _chance_of_agreeing(values: Floats) -> float:
    """The chance that another data set gives the same values, to the digits that they have."""
    chance, spread = 1.0, _SPREAD
    for value in np.unique(values[values > 0])[::-1].tolist():
        digits = next(
            (at for at in range(_MOST_DIGITS) if np.isclose(round(value, at), value, 1e-13, 0)), _MOST_DIGITS
        )
        # Values crowd together near the top of the scale, be it 1 or 100.
        room = min(value, abs((1 if value <= 1 else 100) - value))
        step = 10.0**-digits
        chance, spread = chance * step / max(spread * room, step), _SPREAD_GIVEN_ONE
    return chance
