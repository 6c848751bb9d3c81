"""Periods whose truth holds fewer relevant items for each user, as when it is only partly loaded.

Most ranking metrics move with that number, so a mean changes although the lists are as good as before.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.evidence.periods import Period, steps_of
from recreport.evidence.trials import Trial
from recreport.support.arrays import quotient
from recreport.support.ragged import offsets_of, position_of, row_of

# A truth counts as thinner if it lacks this share of the other's items, by so many standard errors.
_LEAST_SHORTFALL, _LEAST_Z = 0.1, 3.3
_LEAST_SHARED_USERS = 30


class UnevenStep(NamedTuple):
    label: str
    thinner: Period
    fuller: Period
    shortfall: float
    """The share of the fuller period's relevant items for each request that the thinner one lacks."""


def uneven_steps(trials: Sequence[Trial], periods: list[Period]) -> list[UnevenStep]:
    """Return the steps between periods over which the truth clearly thins or fills."""
    sizes, user = _sizes(trials), np.concatenate([trial.truth.user for trial in trials])
    found = []
    for before, after in steps_of(periods):
        then, now = (
            _by_user(sizes[one.rows], user[one.rows], int(user.max()) + 1) for one in (before, after)
        )
        # Newcomers with fewer items are a change in the mix of users, which has its own analysis.
        if np.count_nonzero(shared := ~np.isnan(now - then)) >= _LEAST_SHARED_USERS:
            then, now = then[shared], now[shared]
            variance = np.var(now - then) / len(now)
        else:
            then, now = then[~np.isnan(then)], now[~np.isnan(now)]
            variance = np.var(then) / len(then) + np.var(now) / len(now)
        less, more = sorted([float(then.mean()), float(now.mean())])
        if more - less > max(_LEAST_SHORTFALL * more, _LEAST_Z * np.sqrt(variance)):
            thinner, fuller = (after, before) if now.mean() < then.mean() else (before, after)
            found.append(UnevenStep(after.label_against(before), thinner, fuller, 1 - less / more))
    return found


def thinned(
    trials: Sequence[Trial], periods: list[Period], rng: np.random.Generator
) -> list[NDArray[np.bool_]]:
    """Mark each trial's relevant pairs at random, so that these periods keep as many as the thinnest has."""
    sizes = _sizes(trials)
    target, allowed = min((sizes[period.rows] for period in periods), key=np.mean), sizes.copy()
    for period in periods:
        rows = period.rows[np.lexsort((rng.random(len(period.rows)), sizes[period.rows]))]
        allowed[rows] = np.sort(target)[np.arange(len(rows)) * len(target) // len(rows)]
    offsets = offsets_of(sizes)
    request = row_of(offsets)
    kept = np.empty(len(request), bool)
    kept[np.lexsort((rng.random(len(request)), request))] = position_of(offsets) < allowed[request]
    return np.split(kept, np.cumsum([len(trial.truth.item) for trial in trials])[:-1])


def _sizes(trials: Sequence[Trial]) -> Codes:
    return np.concatenate([np.diff(trial.truth.offsets) for trial in trials])


def _by_user(sizes: Codes, user: Codes, users: int) -> Floats:
    """Each user's mean size, or NaN for one who is absent."""
    return quotient(np.bincount(user, sizes, users), np.bincount(user, minlength=users))
