"""Lists that were made for some of the users, but are filed under the ids of others.

Such lists still follow popularity, so they are well above chance. What gives them away is that each suits
some users far better than the rest, and its own user is not among those.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse

from recreport.data import Codes, Floats, Interactions, Lists
from recreport.evidence.chance import over_other_users, suits_neighbours, top_lists
from recreport.evidence.trials import Trial
from recreport.support import ragged

_LEAST_LISTS, _LEAST_COHERENCE, _STANDARD_ERRORS = 50, 0.05, 4
_ALIKE = 0.75, 1.2
"""Multiples of the matches that a list would have with any other user."""


def misfiled_systems(trial: Trial, suspects: list[str]) -> list[str]:
    """Return those of the suspects whose lists follow tastes, but not those of their own users."""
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
    first, second = _matches(trial, train, lists)
    matches = first + second
    # A model lists far more of its own user's history than of another's, or else none of it.
    of_history = np.trace(matches) / max(np.trace(_expected(matches)), 1)
    if not (_ALIKE[0] < of_history < _ALIKE[1] and _is_coherent(first, second)):
        return False
    return over_other_users(trial, run).low < _ALIKE[1]


def _matches(trial: Trial, train: Interactions, lists: Lists) -> tuple[Floats, Floats]:
    """For the odd ranks and the even, how many items each list shares with each list's user's history."""
    owner, offsets = trial.truth.user[lists.request], train.user_offsets(len(trial.corpus.user_ids))
    sizes, shape = offsets[owner + 1] - offsets[owner], (len(lists), len(trial.corpus.item_ids))

    def matrix(row: Codes, item: Codes) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(row)), (row, item)), shape=shape)

    each = np.arange(len(lists))
    tastes = matrix(each.repeat(sizes), train.item[ragged.spans(offsets[owner], sizes)]).T.tocsr()
    row, is_odd = each.repeat(np.diff(lists.offsets)), ragged.position_of(lists.offsets) % 2 == 1
    is_known = (lists.item >= 0) & (lists.item < shape[1])
    first, second = (
        (matrix(row[half], lists.item[half]) @ tastes).toarray()
        for half in (is_known & is_odd, is_known & ~is_odd)
    )
    return first, second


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
