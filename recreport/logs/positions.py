"""Whether a log's responses fit its positions. Weights for position magnify any that do not."""

import numpy as np

from recreport.logs.impressions import Impressions
from recreport.logs.weighting import Correction
from recreport.support.arrays import distinct_values

THREAT = "position-bias"
FINDING = (
    "lower positions get far more responses than their chances of being looked at allow, "
    "as when positions are reversed or only number the rows"
)
REMEDY = 'Give the position at which each item was shown, counted from the top, and check "examination".'
RETRACK = "Check how responses are logged there. If nobody sees that position, leave it out with `where`."
_STEEPEST_FALL = 10
_ALARM = 0.001
_MOST_RISE = 2
_STANDARD_ERRORS = 3.1


def appeal_rises(log: Impressions, correction: Correction) -> bool:
    """Whether requests' lower halves clearly have over twice the responses for each look of their upper ones.

    Even a random order has them level. Where examination is only assumed, it may be the same everywhere.
    """
    requests = log.requests
    rows = np.flatnonzero(next(iter(log.outcomes.values())) > 0)
    request = np.searchsorted(requests.offsets, rows, "right") - 1
    side = np.sign(2 * (rows - requests.offsets[request]) + 1 - requests.sizes[request])
    looked = 1.0 if correction.kind == "assumed" else correction.attention(log, rows)
    excess = np.where(side < 0, -_MOST_RISE, side) / looked
    by_user = np.bincount(requests.user[request], excess)
    return bool(by_user.sum() > _STANDARD_ERRORS * np.sqrt(by_user @ by_user))


def sign_of_dead_position(log: Impressions, correction: Correction) -> str | None:
    """Return, as a clause, that a position has no response although the one beside it has many.

    Weights would credit any system that moves items out of it. Only items that get responses elsewhere
    count, since a pinned one may well get none.
    """
    rows = np.flatnonzero(next(iter(log.outcomes.values())) > 0)
    is_heard = np.bincount(log.position[rows], minlength=log.depth) > 0
    if is_heard.all() or not len(rows) or correction.kind == "placement":
        return None
    # One keen user's responses count once.
    user = log.requests.user[np.searchsorted(log.requests.offsets, rows, "right") - 1].astype(np.int64)
    users = np.bincount(
        distinct_values(user * log.depth + log.position[rows]) % log.depth, minlength=log.depth
    )
    is_liked = np.isin(log.item, log.item[rows])
    looks = np.bincount(log.position, correction.attention(log) * is_liked, log.depth)
    rate = np.pad(np.divide(users, looks, out=np.zeros(log.depth), where=looks > 0), 1)
    due = looks * np.maximum(rate[:-2], rate[2:]) / _STEEPEST_FALL
    if not (is_dead := ~is_heard & (due > -np.log(_ALARM))).any():
        return None
    return (
        f"position {is_dead.argmax() + 1} from the top never gets a response, although the one beside it "
        "gets many, as when tracking fails there or responses are joined to the wrong position"
    )
