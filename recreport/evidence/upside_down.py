"""Lists that were saved with their best item last, as the tail of an `argsort` is."""

from dataclasses import replace

import numpy as np

from recreport.evidence.training_order import falls_in_popularity, falls_in_rating
from recreport.evidence.trials import Trial
from recreport.metrics import Run

_LEAST_LENGTH, _MOST_SEEN = 5, 0.1


def hits_by_half(run: Run) -> tuple[int, int]:
    """Return how many hits lie in the upper half of their lists, and how many in the lower."""
    side = 2 * run.hits.rank - (run.length[run.hits.list] + 1)
    return int((side < 0).sum()), int((side > 0).sum())


def looks_reversed(trial: Trial, run: Run) -> bool:
    upper, lower = hits_by_half(run)
    # Four standard errors, so that a random ranking is never taken for a reversed one.
    if lower - upper <= max(4 * np.sqrt(upper + lower), 0.2 * (upper + lower)):
        return False
    # The most popular or best rated first is the right way up, even where the test items are other ones.
    lists = run.sample
    return lists is None or not (falls_in_popularity(trial, lists) or falls_in_rating(trial, lists))


def reversed_systems(trial: Trial) -> list[str]:
    """Return the systems whose lists look reversed, and would be competitive the other way up.

    A rating predictor also does worst at the top, where it puts obscure items, but finds little anywhere.
    """
    halves = {system: hits_by_half(run) for system, run in trial.runs.items()}
    best = max(upper for upper, _ in halves.values())
    return [
        system
        for system, run in trial.runs.items()
        if halves[system][1] > best / 3 and looks_reversed(trial, run) and not _has_another_cause(run)
    ]


def _has_another_cause(run: Run) -> bool:
    """One pinned slot can fill the upper half of a short list, and training items that of any list."""
    return bool(run.length.max() < _LEAST_LENGTH or run.counts["seen_items"] > _MOST_SEEN * run.length.sum())


def turned_over(trial: Trial, systems: list[str]) -> Trial:
    """Return the trial with the hits of these systems counted from the end of each list."""

    def turn(run: Run) -> Run:
        old = run.hits
        order = np.lexsort((-old.rank, old.list))
        rank = (run.length[old.list] + 1 - old.rank).astype(old.rank.dtype)
        return replace(
            run, hits=replace(old, rank=rank[order], grade=old.grade[order], entry=old.entry[order])
        )

    return replace(trial, runs=trial.runs | {system: turn(trial.runs[system]) for system in systems})
