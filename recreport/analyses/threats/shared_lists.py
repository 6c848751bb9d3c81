"""One list that a personalised system gives to many users, as it does when it falls back."""

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Lists
from recreport.data.lists import take_lists
from recreport.evidence.trials import Trial
from recreport.support.ragged import position_of, row_of

_DEPTH, _LEAST_KNOWN = 10, 3
_LEAST_USERS, _LEAST_SHARE = 10, 0.05


def unmarked_fallbacks(trial: Trial, system: str) -> NDArray[np.bool_]:
    """Return the requests that got such a list. The whole run is read again only if its sample shows one."""
    is_found = np.zeros(len(trial.truth), bool)
    if (shared := _shared_list(trial, system)) is not None:
        for lists in trial.read(system):
            is_found[lists.request[(heads_of(trial, lists) == shared).all(axis=1)]] = True
    return is_found


def heads_of(trial: Trial, lists: Lists) -> Codes:
    """A row of each list's first items, with -1 for a gap or an unknown one."""
    top = take_lists(lists, np.arange(len(lists)), _DEPTH)
    heads = np.full((len(lists), _DEPTH), -1)
    is_known = top.item < len(trial.corpus.item_ids)
    heads[row_of(top.offsets), position_of(top.offsets)] = np.where(is_known, top.item, -1)
    return heads


def _kinds(heads: Codes) -> tuple[Codes, Codes]:
    """A code for each distinct row, and how many rows have each."""
    _, kind, counts = np.unique(heads, axis=0, return_inverse=True, return_counts=True)
    return kind.ravel(), counts


def _shared_list(trial: Trial, system: str) -> Codes | None:
    sample = trial.runs[system].sample
    if not sample or trial.runs[system].is_stochastic:
        return None
    kind, counts = _kinds(heads := heads_of(trial, sample))
    is_shared, least = kind == counts.argmax(), max(_LEAST_USERS, _LEAST_SHARE * len(sample))
    shared, rest = heads[is_shared][0], heads[~is_shared]
    if min(int(counts.max()), len(rest)) < least or np.count_nonzero(shared >= 0) < _LEAST_KNOWN:
        return None
    # Lists by segment recur too, and a ranking by popularity only loses the items that a user has seen.
    overlap = np.isin(rest, shared[shared >= 0]).sum() / max(int((rest >= 0).sum()), 1)
    if np.mean(counts[kind[~is_shared]] == 1) < 0.5 or overlap > 0.5:
        return None
    user = trial.truth.user[sample.request]
    if trial.train is not None:
        # For users with little history, one list may be the system's own answer.
        history = np.diff(trial.train.user_offsets(len(trial.corpus.user_ids)))[user]
        is_shared &= history >= max(np.quantile(history[~is_shared], 0.25), 1)
    for name, run in trial.runs.items():
        if name != system and run.sample:
            kind, counts = _kinds(heads_of(trial, run.sample))
            is_told_apart = np.isin(sample.request, run.sample.request[counts[kind] == 1])
            if len(np.unique(user[is_shared & is_told_apart])) >= least:
                return np.asarray(shared)
    return None
