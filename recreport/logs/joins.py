"""Signs that responses were joined to a log by user and item, so that every showing got the credit."""

import numpy as np

from recreport.logs.impressions import Impressions

THREAT = "shared-responses"
FINDING = "an item that a user saw several times has a response on every showing or on none"
REMEDY = "Join responses to impressions by request, so that each stands on the one row that earned it."
_MOST_ROWS = 1_000_000
_LEAST_PAIRS, _NEARLY_ALL = 20, 0.95


def shares_responses(log: Impressions) -> bool:
    """Whether responses recur even where the item moved, although people overlook some positions."""
    requests = log.requests
    # The sample takes whole users, since rows alone would part an item's showings.
    is_taken = requests.user % (len(log) // _MOST_ROWS + 1) == 0
    rows = np.flatnonzero(requests.spread(is_taken))
    user = np.repeat(requests.user[is_taken].astype(np.int64), requests.sizes[is_taken])
    pair = user << 32 | log.item[rows]
    order = np.argsort(pair, kind="stable")
    pair, rows = pair[order], rows[order]
    position, responded = log.position[rows], next(iter(log.outcomes.values()))[rows] != 0
    has_moved = (pair[1:] == pair[:-1]) & (position[1:] != position[:-1])
    either = np.count_nonzero(has_moved & (responded[1:] | responded[:-1]))
    both = np.count_nonzero(has_moved & responded[1:] & responded[:-1])
    return bool(either >= _LEAST_PAIRS and both >= _NEARLY_ALL * either)
