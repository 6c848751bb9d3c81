"""Runs that were exported to different depths, so that the deeper one has more chances of a hit."""

from dataclasses import replace

import numpy as np

from recreport.evidence.trials import Trial
from recreport.metrics import Metric, Run

_LEAST_UNSEEN_WEIGHT = 0.01
_LEAST_CUT, _LEAST_CUT_SHARE, _MOST_OTHERS = 10, 0.05, 0.1


def cut_depths(trial: Trial) -> dict[str, int]:
    """Return the longest list of each system whose lists all stop before most of another's do."""
    lengths = {system: run.length for system, run in trial.runs.items() if run.length.any()}
    usual = max((float(np.median(own)) for own in lengths.values()), default=0)
    return {system: int(own.max()) for system, own in lengths.items() if own.max() < usual}


def partial_cut_depths(trial: Trial) -> dict[str, int]:
    """Return the rank at which many of a system's lists stop, where another's for the same users go on."""
    depths = {}
    for system, run in trial.runs.items():
        if (depth := _piled_length(run)) is None:
            continue
        is_cut = np.zeros(run.request_count, bool)
        is_cut[run.request[run.length == depth]] = True
        beside = (other.length[is_cut[other.request]] for other in trial.runs.values())
        if any(2 * np.count_nonzero(lengths > depth) > is_cut.sum() for lengths in beside):
            depths[system] = depth
    return depths


def thinned_depths(trial: Trial) -> dict[str, int]:
    """Return the length of the short lists of each system whose ranks, unlike another's, show lost rows."""
    runs = {system: run for system, run in trial.runs.items() if len(run.length)}
    shares = {system: run.counts["lists_skipping_ranks"] / len(run.length) for system, run in runs.items()}
    least = max(_LEAST_CUT_SHARE, 2 * min(shares.values(), default=0))
    depths = {
        system: int(np.quantile(run.length, _LEAST_CUT_SHARE))
        for system, run in runs.items()
        if shares[system] >= least
    }
    usual = max((float(np.median(run.length)) for run in runs.values()), default=0)
    return {system: depth for system, depth in depths.items() if depth < usual}


def _piled_length(run: Run) -> int | None:
    """The one length of nearly all the shorter lists. Those that ran out of items have many lengths."""
    if not len(run.length) or run.length.min() == run.length.max():
        return None
    counts = np.bincount(run.length)[:-1]
    depth = int(counts.argmax())
    # Dropping a seen item or a repeat shortens a list a little.
    if not 0 < depth < min(0.75 * len(counts), len(counts) - 1):
        return None
    is_many = counts[depth] >= max(_LEAST_CUT, _LEAST_CUT_SHARE * len(run.length))
    return depth if is_many and counts[depth] >= (1 - _MOST_OTHERS) * counts.sum() else None


def looks_past(metric: Metric, depth: int) -> bool:
    """Return whether the ranks below `depth` count for much in a metric."""
    # RBP hardly looks past the first few dozen ranks, so lists need not be equally long for it.
    patience = float(metric.settings.get("patience") or 1)
    return (metric.cutoff is None or metric.cutoff > depth) and patience**depth > _LEAST_UNSEEN_WEIGHT


def cut_alike(trial: Trial, less: int = 0) -> Trial:
    """Return the trial with each request's lists cut where the shallowest cut one is, or `less` above."""
    whole, partial = cut_depths(trial), partial_cut_depths(trial)
    if not (whole or partial):
        return trial
    limits = np.full(len(trial.truth), min(whole.values(), default=np.iinfo(np.int32).max), np.int32)
    for system, depth in partial.items():
        cut = trial.runs[system].request[trial.runs[system].length == depth]
        limits[cut] = np.minimum(limits[cut], depth)

    def cut_short(run: Run) -> Run:
        limit = np.maximum(limits[run.request] - less, 1)
        hits = run.hits.take(run.hits.rank <= limit[run.hits.list])
        return replace(run, length=np.minimum(run.length, limit), hits=hits)

    return replace(trial, runs={system: cut_short(run) for system, run in trial.runs.items()})
