"""Lists that were made for some users and items, but are filed under the ids of others.

Such lists may still follow popularity, and so be well above chance: a framework numbers items as it meets
them, and popular ones come early. What gives them away is that they vary, yet know nothing of their users.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse

from recreport.data import Codes, Floats, Interactions, Lists
from recreport.evidence.chance import over_other_users, suits_neighbours, top_lists
from recreport.evidence.training_order import favours_well_rated
from recreport.evidence.trials import Trial
from recreport.support import ragged

_LEAST_LISTS, _LEAST_COHERENCE, _STANDARD_ERRORS = 50, 0.05, 4
_FAR_BEHIND, _MUCH_SHARED = 4, 1 / 3
_ALIKE = 0.75, 1.2
"""Multiples of the matches that a list would have with any other user."""


def misfiled_systems(trial: Trial, suspects: list[str]) -> list[str]:
    """Return those of the suspects whose lists vary, but not with the tastes of their own users."""
    return [
        system
        for system in suspects
        if suits_neighbours(trial, trial.runs[system])
        # By the test items alone, a real model that keeps seen items can look misfiled.
        or (trial.train is not None and _is_misfiled(trial, trial.train, system))
    ]


def _is_misfiled(trial: Trial, train: Interactions, system: str) -> bool:
    run = trial.runs[system]
    lists = top_lists(trial, run)
    distinct = {lists.item[start:stop].tobytes() for start, stop in pairwise(lists.offsets.tolist())}
    # A few lists in rotation, such as an editor's themes, are not meant to suit their users.
    if len(distinct) < max(_LEAST_LISTS, len(lists) / 2):
        return False
    odd, even = _halves(trial, lists)
    histories = _histories(trial, train, lists).T.tocsr()
    first, second = (odd @ histories).toarray(), (even @ histories).toarray()
    matches = first + second
    # A model lists far more of its own user's history than of another's, or else none of it.
    of_history = np.trace(matches) / max(np.trace(_expected(matches)), 1)
    if not (_ALIKE[0] < of_history < _ALIKE[1] and over_other_users(trial, run).low < _ALIKE[1]):
        return False
    if _is_coherent(first, second):
        return True
    if not _is_far_behind(trial, system) or favours_well_rated(trial, lists):
        return False
    # Under other item ids, lists suit no history. Unlike random draws, they still resemble some other lists
    # more than the rest, or else share many of their items, as a popular list less each history does.
    others = (odd + even).T.tocsr()
    first, second = ((half @ others).toarray() * (1 - np.eye(len(lists))) for half in (odd, even))
    return _is_coherent(first, second) or (first + second).sum() > _MUCH_SHARED * len(lists) * others.sum()


def _is_far_behind(trial: Trial, system: str) -> bool:
    hits = {
        name: np.count_nonzero(run.hits.rank <= 10) / max(len(run.length), 1)
        for name, run in trial.runs.items()
    }
    return bool(_FAR_BEHIND * hits[system] < max(hits.values()))


def _halves(trial: Trial, lists: Lists) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The items at each list's odd ranks, and those at its even ones."""
    row, is_odd = ragged.row_of(lists.offsets), ragged.position_of(lists.offsets) % 2 == 0
    is_known = (lists.item >= 0) & (lists.item < len(trial.corpus.item_ids))
    odd, even = (
        _matrix(trial, lists, row[half], lists.item[half]) for half in (is_known & is_odd, is_known & ~is_odd)
    )
    return odd, even


def _histories(trial: Trial, train: Interactions, lists: Lists) -> sparse.csr_array:
    """The training items of each list's user."""
    owner, offsets = trial.truth.user[lists.request], train.user_offsets(len(trial.corpus.user_ids))
    sizes = offsets[owner + 1] - offsets[owner]
    items = train.item[ragged.spans(offsets[owner], sizes)]
    return _matrix(trial, lists, np.arange(len(lists)).repeat(sizes), items)


def _matrix(trial: Trial, lists: Lists, row: Codes, item: Codes) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(row)), (row, item)), shape=(len(lists), len(trial.corpus.item_ids)))


def _expected(matches: Floats) -> Floats:
    """What each list's popularity and each user's activity alone would give."""
    return np.outer(matches.sum(axis=1), matches.sum(axis=0)) / max(matches.sum(), 1)


def _is_coherent(first: Floats, second: Floats) -> bool:
    """Whether the two halves of a list suit the same users."""
    by_chance = _expected(first), _expected(second)
    excess = (first - by_chance[0]) * (second - by_chance[1])
    np.fill_diagonal(excess, 0)
    # Both the lists and the users are samples.
    error = np.sqrt(len(excess) * (excess.sum(axis=0).var() + excess.sum(axis=1).var()))
    least = max(_STANDARD_ERRORS * error, _LEAST_COHERENCE * (by_chance[0] * by_chance[1]).sum())
    return bool(excess.sum() > least)
