"""Lists that know the test items too well, as those of a model that was trained on them do."""

import numpy as np

from recreport.evidence.trials import Trial
from recreport.metrics import Run

_LEAST_USERS, _LEAST_ITEMS = 30, 100
_NEARLY_ALL = 0.9
_SEVERAL = 3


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
    shares = {system: _share_on_top(trial, run) for system, run in trial.runs.items()}
    # Where every system does well, the task is easy.
    rivals = [share for share in shares.values() if share < _NEARLY_ALL]
    if not rivals or max(rivals) >= _NEARLY_ALL / 2:
        return []
    return [system for system, share in shares.items() if share >= _NEARLY_ALL]


def _share_on_top(trial: Trial, run: Run) -> float:
    """R-precision, pooled over the lists."""
    relevant = np.diff(trial.truth.offsets)[run.request]
    on_top = np.count_nonzero(run.hits.rank <= relevant[run.hits.list])
    return float(on_top / max(np.minimum(relevant, run.length).sum(), 1))
