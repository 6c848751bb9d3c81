"""Check that the requests which a study calls shuffled were so.

After a shuffle, an item's position has nothing to do with which item it is, or with a system's score for it.
A ranker's order that passes for a shuffle makes the appeal of its top items look like attention.
"""

from collections.abc import Iterable

import numpy as np
from scipy import special

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.logs.impressions import Impressions
from recreport.support.arrays import quotient

ALARM = 1e-6
"""The build stops on this evidence, so a true shuffle must almost never give it."""


def refuse_false_shuffle(log: Impressions, scores: Iterable[str]) -> None:
    """Stop if, within the shuffled requests, position clearly depends on the item or on one of `scores`."""
    if log.is_randomised is None or not len(rows := np.flatnonzero(log.is_randomised)):
        return
    request = log.requests.spread(np.arange(len(log.requests)))[rows]
    user = log.requests.user[request].astype(np.int64)

    def centred(values: np.ndarray) -> Floats:
        return values - quotient(np.bincount(request, values), np.bincount(request))[request]

    position = centred(log.position[rows])
    signs = {"some items keep to higher positions than others": _p_value(position, log.item[rows], user)}
    for name in scores:
        # Signs keep one extreme score from hiding the rest.
        products = position * np.sign(centred(log.columns[name][rows]))
        signs[f"'{name}' follows position"] = _p_value(products, np.zeros(len(rows), np.int64), user)
    for sign in (sign for sign, p in signs.items() if p < ALARM):
        raise UserError(
            f"The requests of {log.label} that are called randomised were not shown in random order: {sign}. "
            "Leave 'randomised' out, or mark only the shuffled requests in a column of that name."
        )


def _p_value(terms: Floats, key: Codes, user: Codes) -> float:
    """The chi-squared test that each key's terms have a mean of zero. A user's terms count as one draw."""
    users = int(user.max()) + 1
    pairs, pair = np.unique(key.astype(np.int64) * users + user, return_inverse=True)
    totals, owner = np.bincount(pair, terms), pairs // users
    sums, variances = np.bincount(owner, totals), np.bincount(owner, totals**2)
    if not (varies := variances > 0).any():
        return 1.0
    return float(special.chdtrc(varies.sum(), (sums[varies] ** 2 / variances[varies]).sum()))
