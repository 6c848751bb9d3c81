"""Whether a log's responses fit its positions. Weights for position magnify any that do not."""

import numpy as np

from recreport.logs.impressions import Impressions
from recreport.logs.weighting import Correction

THREAT = "position-bias"
FINDING = (
    "lower positions get far more responses than their chances of being looked at allow, "
    "as when positions are reversed or only number the rows"
)
REMEDY = 'Give the position at which each item was shown, counted from the top, and check "examination".'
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
