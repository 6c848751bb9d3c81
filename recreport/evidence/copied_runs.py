"""A run that a table of means lists twice, under different seeds."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb

import numpy as np

from recreport.data import Floats
from recreport.errors import UserError

_BY_CHANCE = 0.02
"""A bound on the chance, over a whole table, that runs agree as these do."""
_LEAST_RANGE, _MOST_RANGE = 0.015, 0.15
"""As shares of a mean. Runs that differ less may be nearly fixed, and runs that differ more have few hits."""
_MOST_USERS, _MOST_DIGITS = 20_000, 8


def refuse_copied_runs(
    datasets: Sequence[str], runs: Sequence[str], values: Mapping[tuple[str, str], Floats]
) -> None:
    """Stop where two runs of a system agree beyond chance while others differ, since that hides the spread.

    `values` are by system and measure, with a value for each data set in each run.
    """
    if len(runs) < 3 or not values:
        return
    systems, measures = (list(dict.fromkeys(part)) for part in zip(*values, strict=True))
    grid = np.array([[values[system, name] for name in measures] for system in systems])
    grid = grid.reshape(len(systems), len(measures), len(runs), len(datasets))
    pairs, steps = len(systems) * comb(len(runs), 2), None
    for system, own in zip(systems, grid, strict=True):
        for first, second in combinations(range(len(runs)), 2):
            x, y = own[:, first], own[:, second]
            agrees = (x == y).any(axis=0)
            # A system that seeds seldom move agrees on some data sets and not on others.
            if not agrees.any() or (np.abs(x - y) > 0).any():
                continue
            if steps is None:
                steps = np.apply_along_axis(_step, 0, grid.swapaxes(1, 2).reshape(-1, *x.shape))
            # Metrics of one run move together, so only the most telling one counts on each data set.
            chance = np.prod(
                [
                    min(
                        _chance(own[at, :, on], x[at, on], steps[at, on])
                        for at in np.flatnonzero((x == y)[:, on])
                    )
                    for on in np.flatnonzero(agrees)
                ]
            )
            if chance * pairs < _BY_CHANCE:
                raise UserError(
                    f"{system} has the same means for {runs[first]} as for {runs[second]} on "
                    f"{datasets[int(agrees.argmax())]}, while its other runs differ, so one seems to be a "
                    "copy. Give each run once. If both are right, set `accept: {copied-runs: REASON}`."
                )


def _chance(runs: Floats, value: float, step: float) -> float:
    """The chance that so many of these runs agree on a value, given how far apart the others lie."""
    distinct = np.unique(runs[~np.isnan(runs)])
    if not _LEAST_RANGE * distinct[-1] < np.ptp(distinct) < _MOST_RANGE * distinct[-1]:
        return 1.0
    one = min(1.0, step / float(np.median(np.diff(distinct)) * (len(distinct) - 1)))
    # Two distinct values alone do not show how far runs usually lie apart.
    return one ** (int((runs == value).sum()) - 1 if len(distinct) > 2 else 1)


def _step(means: Floats) -> float:
    """The coarsest grid that holds these means: that of their digits, or of hits among a few users."""
    means = np.unique(means[~np.isnan(means)])
    digits = next((at for at in range(_MOST_DIGITS) if np.allclose(means.round(at), means, 1e-13, 0)), None)
    # Single precision holds no more than about seven digits.
    last = 10.0 ** -(_MOST_DIGITS - 1 if digits is None else digits)
    scale = 100 if (means > 1).any() else 1
    users = np.arange(1, min(_MOST_USERS, scale / last))
    for mean in means / scale:
        users = users[np.abs(np.rint(mean * users) / users - mean) <= 0.51 * last / scale]
    return scale / float(users[0]) if len(users) else last
