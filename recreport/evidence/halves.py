"""Score each request twice, on two random halves of its relevant items, which share no luck."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from recreport.data import Floats
from recreport.evidence.measuring import with_only
from recreport.evidence.trials import Trial
from recreport.metrics import Metric
from recreport.support.cores import over_columns
from recreport.support.ragged import position_of, row_of
from recreport.support.seeds import generator


def scores_on_halves(trials: Sequence[Trial], metric: Metric, seed: int) -> dict[str, Floats]:
    """For each system, two rows of scores. A request with one relevant item has NaN in both."""
    scored: dict[str, list[Floats]] = {system: [] for system in trials[0].runs}
    for trial in trials:
        truth = trial.truth
        request, sizes = row_of(truth.offsets), np.diff(truth.offsets)
        shuffled = np.argsort(
            request + generator(seed, "halves", trial.scenario.label).random(len(request)) / 2
        )
        in_first = np.empty(len(request), bool)
        in_first[shuffled] = position_of(truth.offsets) % 2 == 1
        # A lone item goes into both halves, since a metric needs one; its scores are dropped below.
        lone = sizes[request] == 1
        halves = list(
            over_columns(partial(_score_half, trial, metric), (in_first | lone, ~in_first), len(truth))
        )
        for system in trial.runs:
            scored[system].append(np.where(sizes > 1, [half[system] for half in halves], np.nan))
    return {system: np.hstack(parts) for system, parts in scored.items()}


def _score_half(trial: Trial, metric: Metric, kept: NDArray[np.bool_]) -> dict[str, Floats]:
    truth, narrow = with_only(trial.truth, kept)
    return {system: metric.score(narrow(run), truth) for system, run in trial.runs.items()}
