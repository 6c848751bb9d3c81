"""Score each request twice, on two random halves of its relevant items, which share no luck."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport.data import Floats, Truth
from recreport.evidence.trials import Trial
from recreport.metrics import Hits, Metric, Run
from recreport.support.ragged import offsets_of, position_of, row_of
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
        halves = [(keep, _narrowed_truth(truth, keep)) for keep in (in_first | lone, ~in_first)]
        for system, run in trial.runs.items():
            values = [metric.score(_narrowed_run(run, keep), half) for keep, half in halves]
            scored[system].append(np.where(sizes > 1, values, np.nan))
    return {system: np.hstack(parts) for system, parts in scored.items()}


def _narrowed_truth(truth: Truth, keep: NDArray[np.bool_]) -> Truth:
    offsets = offsets_of(keep)[truth.offsets]
    return replace(truth, offsets=offsets, item=truth.item[keep], grade=truth.grade[keep])


def _narrowed_run(run: Run, keep: NDArray[np.bool_]) -> Run:
    hits, kept = run.hits, keep[run.hits.entry]
    entry = (np.cumsum(keep) - 1)[hits.entry[kept]]
    return replace(run, hits=Hits(hits.list[kept], hits.rank[kept], hits.grade[kept], entry))
