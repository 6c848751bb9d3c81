"""Score each request twice, on two random halves of its relevant items, which share no luck."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.evidence.measuring import with_only
from recreport.evidence.trials import Trial
from recreport.metrics import Metric
from recreport.support.cores import over_columns
from recreport.support.ragged import blocks_of, position_of, row_of
from recreport.support.seeds import generator

_SHUFFLED_AT_ONCE = 2**15


def scores_on_halves(trials: Sequence[Trial], metric: Metric, seed: int) -> dict[str, Floats]:
    """For each system, two rows of scores. A request with one relevant item has NaN in both."""
    scored: dict[str, list[Floats]] = {system: [] for system in trials[0].runs}
    for trial in trials:
        truth = trial.truth
        sizes = np.diff(truth.offsets)
        in_first = _random_half(truth.offsets, generator(seed, "halves", trial.scenario.label))
        # A lone item goes into both halves, since a metric needs one; its scores are dropped below.
        lone = np.repeat(sizes == 1, sizes)
        halves = list(
            over_columns(partial(_score_half, trial, metric), (in_first | lone, ~in_first), len(truth))
        )
        for system in trial.runs:
            scored[system].append(np.where(sizes > 1, [half[system] for half in halves], np.nan))
    return {system: np.hstack(parts) for system, parts in scored.items()}


def _random_half(offsets: Codes, random: np.random.Generator) -> NDArray[np.bool_]:
    """Mark half of each row's entries, rounded down."""
    chosen = np.empty(offsets[-1], bool)
    for first, stop in blocks_of(offsets, _SHUFFLED_AT_ONCE):
        own = offsets[first : stop + 1] - offsets[first]
        shuffled = np.argsort(row_of(own) + random.random(own[-1]) / 2)
        chosen[offsets[first] + shuffled] = position_of(own) % 2 == 1
    return chosen


def _score_half(trial: Trial, metric: Metric, kept: NDArray[np.bool_]) -> dict[str, Floats]:
    truth, narrow = with_only(trial.truth, kept)
    return {system: metric.score(narrow(run), truth) for system, run in trial.runs.items()}
