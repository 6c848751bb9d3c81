"""Runs that were exported to different depths, so that the deeper one has more chances of a hit."""

from dataclasses import replace

import numpy as np

from recreport.evidence.trials import Trial
from recreport.metrics import Metric

_LEAST_UNSEEN_WEIGHT = 0.01


def cut_depths(trial: Trial) -> dict[str, int]:
    """Return the longest list of each system whose lists all stop before most of another's do."""
    lengths = {system: run.length for system, run in trial.runs.items() if run.length.any()}
    usual = max((float(np.median(own)) for own in lengths.values()), default=0)
    return {system: int(own.max()) for system, own in lengths.items() if own.max() < usual}


def looks_past(metric: Metric, depth: int) -> bool:
    """Return whether the ranks below `depth` count for much in a metric."""
    # RBP hardly looks past the first few dozen ranks, so lists need not be equally long for it.
    patience = float(metric.settings.get("patience") or 1)
    return (metric.cutoff is None or metric.cutoff > depth) and patience**depth > _LEAST_UNSEEN_WEIGHT


def cut_alike(trial: Trial) -> Trial:
    """Return the trial with every list cut where the shallowest system's are."""
    if not (depths := cut_depths(trial)):
        return trial
    depth = min(depths.values())
    runs = {
        system: replace(run, length=np.minimum(run.length, depth), hits=run.hits.take(run.hits.rank <= depth))
        for system, run in trial.runs.items()
    }
    return replace(trial, runs=runs)
