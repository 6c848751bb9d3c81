"""Lists that know the test items too well, as those of a model that was trained on them do."""

import numpy as np

from recreport.evidence.trials import Trial
from recreport.metrics import Run

_LEAST_USERS, _LEAST_ITEMS = 30, 100
_NEARLY_ALL = 0.9
_SEVERAL = 3
_NEARLY_ALWAYS, _SPARSE = 0.95, 0.05
_LEAST_PERFECT, _LEAST_PERFECT_SHARE, _FAR_MORE = 20, 0.05, 10


def clairvoyant_systems(trial: Trial) -> list[str]:
    """Return the systems whose lists open with nearly all the test items, where another's have under half.

    Replays can be foreseen that well, so a training set must show the items to be new to users.
    Without one, users must have several test items: one, such as a next episode, may be easy to foresee.
    """
    truth = trial.truth
    if trial.train is None and len(truth.item) < _SEVERAL * len(truth):
        return []
    if truth.audit["truth_in_train"] > (1 - _NEARLY_ALL) * len(truth.item):
        return []
    if len(truth) < _LEAST_USERS or trial.corpus.catalogue_size < _LEAST_ITEMS:
        return []
    return _foresee_everyone(trial) or _foresee_some(trial) or _foresee_first(trial)


def _foresee_everyone(trial: Trial) -> list[str]:
    return _far_ahead({system: _share_on_top(trial, run) for system, run in trial.runs.items()}, _NEARLY_ALL)


def _foresee_first(trial: Trial) -> list[str]:
    """A leak of some of each user's rows makes few lists perfect, but puts a test item first in them all."""
    # Where users like much of the catalogue, a good model's first item is seldom wrong.
    if (
        trial.train is None
        or len(trial.truth.item) > _SPARSE * len(trial.truth) * trial.corpus.catalogue_size
    ):
        return []
    shares = {
        system: int((run.hits.rank == 1).sum()) / max(int((run.length > 0).sum()), _LEAST_USERS)
        for system, run in trial.runs.items()
    }
    return _far_ahead(shares, _NEARLY_ALWAYS)


def _far_ahead(shares: dict[str, float], least: float) -> list[str]:
    # Where every system does well, the task is easy.
    rivals = [share for share in shares.values() if share < _NEARLY_ALL]
    if not rivals or max(rivals) >= _NEARLY_ALL / 2:
        return []
    return [system for system, share in shares.items() if share >= least]


def _foresee_some(trial: Trial) -> list[str]:
    """A leak of some users' rows makes their lists perfect. Skill would also make many nearly perfect."""
    if trial.train is None:
        return []
    counts = {system: _perfect_lists(trial, run) for system, run in trial.runs.items()}
    fewest = min((perfect for perfect, _ in counts.values()), default=0)
    # Each replay could account for a part of a perfect list.
    least = max(_LEAST_PERFECT, _LEAST_PERFECT_SHARE * len(trial.truth), trial.truth.audit["truth_in_train"])
    return [
        system
        for system, (perfect, near) in counts.items()
        if perfect >= max(least, _FAR_MORE * fewest, _FAR_MORE * near / 2)
    ]


def _perfect_lists(trial: Trial, run: Run) -> tuple[int, int]:
    """How many lists open with all of several test items, and how many with most but not all."""
    relevant = np.diff(trial.truth.offsets)[run.request]
    on_top = np.bincount(run.hits.list[run.hits.rank <= relevant[run.hits.list]], minlength=len(relevant))
    possible = np.minimum(relevant, run.length)
    is_good = (possible >= _SEVERAL) & (2 * on_top > possible)
    return int((is_good & (on_top == possible)).sum()), int((is_good & (on_top < possible)).sum())


def _share_on_top(trial: Trial, run: Run) -> float:
    """R-precision, pooled over the lists."""
    relevant = np.diff(trial.truth.offsets)[run.request]
    on_top = np.count_nonzero(run.hits.rank <= relevant[run.hits.list])
    return float(on_top / max(np.minimum(relevant, run.length).sum(), 1))
