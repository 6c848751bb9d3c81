"""A run that a table of means lists twice, under different seeds."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb, factorial, prod

import numpy as np

from recreport.data import Floats
from recreport.errors import UserError

_BY_CHANCE = 0.02
"""A bound on the chance, over a whole table, that runs agree as these do."""
_LEAST_RANGE, _MOST_RANGE = 0.015, 0.15
"""As shares of a mean. Runs that differ less may be nearly fixed, and runs that differ more have few hits."""
_MOST_USERS, _MOST_DIGITS = 20_000, 8
_BY_RANK = re.compile(r"(?i)dcg|rr|recip_rank|ap|rbp")
_TOGETHER, _MOST_KINDS = 4, 3
"""How much likelier runs agree on a further kind of metric. A few kinds all but fix the rest."""


def refuse_copied_runs(
    datasets: Sequence[str],
    runs: Sequence[str],
    values: Mapping[tuple[str, str], Floats],
    splits: Sequence[str] = (),
) -> None:
    """Stop where two runs of a system agree beyond chance while others differ, since that hides the spread.

    `values` are by system and measure, with a value for each data set in each run.
    `splits` names the split of each run.
    """
    if len(runs) < 3 or not values:
        return
    systems, measures = (list(dict.fromkeys(part)) for part in zip(*values, strict=True))
    grid = np.array([[values[system, name] for name in measures] for system in systems])
    grid = grid.reshape(len(systems), len(measures), len(runs), len(datasets))
    if len(set(splits)) > 1:
        # A system with nothing random in it agrees within every split.
        leader = [splits.index(split) for split in splits]
        for own in (own for own in grid if not (np.abs(own - own[:, leader]) > 0).any()):
            own[:, np.not_equal(leader, range(len(runs)))] = np.nan

    def refusal(system: str, first: int, second: int, on: int) -> UserError:
        return UserError(
            f"{system} has the same means for {runs[first]} as for {runs[second]} on {datasets[on]}, while "
            "its other runs differ, so one seems to be a copy. Give each run once. If both are right, set "
            "`accept: {copied-runs: REASON}`."
        )

    kinds = np.array([_kind(name) for name in measures])
    pairs, steps = comb(len(runs), 2), None
    for first, second in combinations(range(len(runs)), 2):
        found = []
        for system, own in zip(systems, grid, strict=True):
            x, y = own[:, first], own[:, second]
            agrees = (x == y).any(axis=0)
            # A system that seeds seldom move agrees on some data sets and not on others.
            if not agrees.any() or (np.abs(x - y) > 0).any():
                continue
            if steps is None:
                steps = np.apply_along_axis(_step, 0, grid.swapaxes(1, 2).reshape(-1, *x.shape))
            chances = np.ones(x.shape)
            for at, on in np.argwhere(x == y):
                chances[at, on] = _chance(own[at, :, on], x[at, on], steps[at, on])
            # Metrics of one kind move together, so only the most telling one counts on each data set.
            best = np.sort([chances[kinds == kind].min(axis=0) for kind in set(kinds)], axis=0)
            further = np.minimum(_TOGETHER * best[1:_MOST_KINDS], 1)
            found.append((best[0].prod() * further.prod(), system, int(agrees.argmax())))
        # A seed's rows are often pasted for several systems at once.
        chance = 1.0
        for count, (own_chance, _, _) in enumerate(found := sorted(found), 1):
            chance *= own_chance
            if chance * pairs * comb(len(systems), count) < _BY_CHANCE:
                _, system, on = found[0]
                raise refusal(system, first, second, on)
    for on in range(len(datasets)):
        patterns = [_repeats(own[:, :, on]) for own in grid]
        for pattern, count in Counter(filter(None, patterns)).items():
            if comb(len(systems), count) * len(datasets) / _BY_CHANCE < _orders(pattern) ** (count - 1):
                second = next(at for at, first in enumerate(pattern) if first != at)
                raise refusal(systems[patterns.index(pattern)], pattern[second], second, on)


def _repeats(means: Floats) -> tuple[int, ...]:
    """For each run, the first with the same means. Nothing if all runs agree, or none."""
    rows = [tuple(row) for row in means[~np.isnan(means).all(axis=1)].T.tolist()]
    pattern = tuple(
        next((at for at, other in enumerate(rows) if other == row), own) for own, row in enumerate(rows)
    )
    return pattern if 1 < len(set(pattern)) < len(pattern) else ()


def _orders(pattern: tuple[int, ...]) -> int:
    """In how many ways as many runs could agree. If they do so by chance, each way is as likely."""
    sizes = Counter(pattern).values()
    return factorial(len(pattern)) // prod(map(factorial, [*sizes, *Counter(sizes).values()]))


def _kind(metric: str) -> str:
    """A metric's cutoff, and whether it weighs ranks or only counts hits. At a cutoff of 1, all do that."""
    cutoff = found[0] if (found := re.search(r"\d+$", metric)) else ""
    return cutoff + " by rank" * (cutoff != "1" and bool(_BY_RANK.search(metric)))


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
