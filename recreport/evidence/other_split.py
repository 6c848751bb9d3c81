"""Lists of a model that was trained on another split, and so hides many of this split's test items as seen.

Where two systems agree on what suits a user, they agree at least as often on the items that prove relevant.
Such lists agree with another system's on everything else.
"""

import numpy as np
from scipy.special import gammaincinv

from recreport.data import Codes
from recreport.data.lists import find_items
from recreport.evidence.chance import over_other_users, top_lists
from recreport.evidence.trials import Trial
from recreport.metrics import Run

_MOST_FOUND, _TAIL = 0.6, 0.001
"""The share of the due test items that the lists must clearly fall short of, and the chance allowed."""
_LEAST_AGREEMENT = 0.15
_PERSONAL = 1.5
_WITNESSES = 3


def systems_hiding_tests(trial: Trial, suspects: list[str]) -> list[str]:
    """Return those of the suspects that pass over relevant items which one of the best systems lists."""
    best = sorted(trial.runs, key=lambda name: -np.count_nonzero(trial.runs[name].hits.rank <= 10))
    witnesses = {name: _entries(trial, trial.runs[name]) for name in best[:_WITNESSES]}
    found = []
    for system in (name for name in suspects if _could_hide(trial, trial.runs[name])):
        own, _ = _entries(trial, trial.runs[system])
        if any(_hides(own, *entries) for name, entries in witnesses.items() if name != system):
            found.append(system)
    return found


def _could_hide(trial: Trial, run: Run) -> bool:
    """Some of another split's test rows are training rows here, which such a model is free to list."""
    if trial.train is not None:
        return bool(run.counts["seen_items"] or run.counts["seen_items_dropped"])
    # Two sound models that keep seen items agree most on those, and nothing here tells them from misses.
    return over_other_users(trial, run).low < _PERSONAL


def _entries(trial: Trial, run: Run) -> tuple[Codes, Codes]:
    """A key of request and item for each unseen entry at the top of the lists, and 1 where it is a hit."""
    lists, truth = top_lists(trial, run), trial.truth
    is_kept = (lists.item >= 0) & (lists.item < len(trial.corpus.item_ids))
    if trial.train is not None:
        offsets, user = trial.train.user_offsets(len(trial.corpus.user_ids)), truth.user[lists.request]
        is_kept[find_items(lists, trial.train.item, offsets[user], np.diff(offsets)[user])[0]] = False
    is_hit, sizes = np.zeros(len(lists.item), int), np.diff(truth.offsets)[lists.request]
    is_hit[find_items(lists, truth.item, truth.offsets[lists.request], sizes)[0]] = 1
    keys = np.repeat(lists.request, np.diff(lists.offsets)).astype(np.int64) << 32 | lists.item
    return keys[is_kept], is_hit[is_kept]


def _hides(own: Codes, theirs: Codes, is_hit: Codes) -> bool:
    """Each item is compared with itself, since a system may shun niche items that another gets right."""
    among = np.isin(theirs >> 32, own >> 32)
    theirs, is_hit = theirs[among], is_hit[among]
    if not is_hit.any():
        return False
    item = np.unique(theirs & 0xFFFFFFFF, return_inverse=True)[1]
    is_shared = np.isin(theirs, own)
    due = (np.bincount(item, is_shared) * np.bincount(item, is_hit) / np.bincount(item)).sum()
    most = gammaincinv(is_hit[is_shared].sum() + 1, 1 - _TAIL)
    return bool(due > _LEAST_AGREEMENT * is_hit.sum() and most < _MOST_FOUND * due)
