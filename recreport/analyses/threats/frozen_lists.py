"""Lists that every period repeats, as when a job stopped and its last output was exported again."""

from collections.abc import Sequence

import numpy as np

from recreport.analyses.threats.shared_lists import heads_of
from recreport.data import Codes
from recreport.evidence.trials import Trial
from recreport.inputs.schemas import RUN
from recreport.inputs.table import open_with_roles

_LEAST_USERS, _NEARLY_ALL, _HITS_LEFT = 20, 0.99, 0.8


def frozen_systems(trials: Sequence[Trial]) -> list[str]:
    """Return the systems whose personal lists stood still and lost hits, while another's were renewed."""
    last = trials[-1]
    earlier = [trial for trial in trials if trial.scenario.period != last.scenario.period]
    frozen = {
        system
        for trial in earlier
        for system in last.runs
        if _hit_rate(last, system) < _HITS_LEFT * _hit_rate(trial, system)
        and _share_unchanged(trial, last, system) >= _NEARLY_ALL
        and any(_share_unchanged(trial, last, other) < 0.5 for other in last.runs)
    }
    # One file without periods is meant to serve them all.
    return [
        system
        for system, source in last.sources.items()
        if system in frozen and "period" in open_with_roles(source, RUN)[1]
    ]


def _hit_rate(trial: Trial, system: str) -> float:
    return len(trial.runs[system].hits.entry) / max(int(trial.truth.offsets[-1]), 1)


def _share_unchanged(before: Trial, after: Trial, system: str) -> float:
    """NaN if too few users were sampled in both periods, or if their lists are not personal."""
    (users, old), (later, new) = _sampled(before, system), _sampled(after, system)
    both, then, now = np.intersect1d(users, later, return_indices=True)
    if len(both) < _LEAST_USERS or 2 * len(np.unique(new[now], axis=0)) < len(both):
        return np.nan
    return float((old[then] == new[now]).all(axis=1).mean())


def _sampled(trial: Trial, system: str) -> tuple[Codes, Codes]:
    if not (sample := trial.runs[system].sample):
        return np.empty(0, int), np.empty(0, int)
    return trial.truth.user[sample.request], heads_of(trial, sample)
