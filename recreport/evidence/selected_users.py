"""A truth that keeps only the users for whom one system found something, as an inner join leaves it."""

from collections.abc import Sequence

import numpy as np

from recreport.evidence.trials import Trial
from recreport.metrics import Run

_LEAST_USERS = 20
_LEAST_SHARE = 0.05
_USUAL_MISSES = 0.25


def systems_that_chose_users(trial: Trial) -> list[str]:
    """Return the systems that never miss, though they often nearly do, where another system often misses."""
    if not any((_hits(run) == 0).mean() >= _LEAST_SHARE for run in trial.runs.values() if len(run.length)):
        return []
    return [system for system, run in trial.runs.items() if _lacks_misses(trial, run)]


def systems_that_chose_in_a_period(trials: Sequence[Trial]) -> list[str]:
    """Return the systems that never miss in one period, which lacks about the users they miss in another."""
    found = []
    for system in dict.fromkeys(name for trial in trials for name in trial.runs):
        hits = [_hits(one.runs[system]) > 0 for one in trials if one.scenario.period and system in one.runs]
        flawless = [len(own) for own in hits if len(own) >= _LEAST_USERS and own.all()]
        usual = [own for own in hits if len(own) and own.mean() <= 1 - _USUAL_MISSES]
        # So many misses must be due that their absence is no luck.
        if any(
            size <= (len(own) + own.sum()) / 2 and size * -np.log(max(own.mean(), 0.01)) >= _LEAST_USERS
            for size in flawless
            for own in usual
        ):
            found.append(system)
    return found


def _hits(run: Run) -> np.ndarray:
    return np.bincount(run.hits.list, minlength=len(run.length))


def _lacks_misses(trial: Trial, run: Run) -> bool:
    hits = _hits(run)
    if len(hits) < _LEAST_USERS or not hits.all():
        return False
    relevant = np.diff(trial.truth.offsets)[run.request]
    # Users who differ in how easy they are would leave still more lists empty-handed.
    due = ((1 - hits.sum() / relevant.sum()) ** relevant).sum()
    # An item that is sure to be relevant, such as the next episode, would stand near the top.
    is_narrow = (hits[run.hits.list] == 1) & (2 * run.hits.rank > run.length[run.hits.list] + 1)
    # Lists that were given one relevant item each never have a second.
    signs = due, is_narrow.sum(), (hits > 1).sum()
    return bool(min(signs) >= max(_LEAST_USERS, _LEAST_SHARE * len(hits)))
