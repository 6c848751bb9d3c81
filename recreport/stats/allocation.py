"""Whether an experiment's arms have the sizes that were planned, and were split user by user."""

from collections.abc import Sequence

import numpy as np

_MOST_SPANS, _LEAST_EXPECTED = 10, 10
_LEAST_DIVIDED, _MOST_APART = 5.5, 0.1
_BY_CHANCE = 1e-6
_LEAST_LOPSIDED = 3
_LEAST_CHANGES, _MOST_STEP = 30, 20
_MOST_EXTREME, _LEAST_TIMES_TYPICAL, _MOST_IN_OTHERS = 0.1, 8, 0.2


def sample_ratio(counts: Sequence[int], planned: Sequence[float]) -> float:
    """Return the p-value of the arms' `counts` against their `planned` shares, which may be in any unit.

    Two arms get the exact binomial test, with its smaller tail doubled. More get Pearson's chi-squared test.
    """
    from scipy.stats import binomtest, chisquare

    total, shares = int(np.sum(counts)), np.divide(planned, np.sum(planned))
    if not total:
        return 1.0
    if len(counts) == 2:
        tails = (binomtest(int(counts[0]), total, shares[0], side).pvalue for side in ("less", "greater"))
        return min(1.0, 2 * float(min(tails)))
    return float(chisquare(counts, total * shares).pvalue)


def steady_split(arm: np.ndarray, time: np.ndarray) -> float:
    """Return the p-value of Pearson's test that each arm's share is the same in all spans of time.

    The spans hold about equally many users, and enough of the smallest arm for the test to hold.
    """
    from scipy.stats import chi2_contingency

    arm = np.unique(arm, return_inverse=True)[1]
    sizes = np.bincount(arm)
    least = max(len(arm) / _MOST_SPANS, _LEAST_EXPECTED * len(arm) / sizes.min())
    ordered, starts = np.sort(time), [0]
    while True:
        last = ordered[min(starts[-1] + int(least), len(arm)) - 1]
        end = int(np.searchsorted(ordered, last, "right"))
        if len(arm) - end < least / 2:
            break
        starts.append(end)
    if len(starts) < 2 or len(sizes) < 2:
        return 1.0
    span = np.searchsorted(ordered[starts], time, "right") - 1
    counts = np.bincount(span * len(sizes) + arm, minlength=len(starts) * len(sizes))
    return float(chi2_contingency(counts.reshape(len(starts), -1)).pvalue)


def keeps_clusters_whole(cluster: np.ndarray, arm: np.ndarray) -> bool:
    """Return whether users who share a cluster share an arm, where a split by user would divide clusters.

    It takes six large clusters, since fewer may just be the versions that the arms ran. One user in forty
    may stray from their cluster's arm, as those do who move.
    """
    sizes, shares = np.bincount(cluster), np.bincount(arm) / len(arm)
    shared = sizes[sizes > 1]
    if (1 - (shares[:, None] ** shared).sum(axis=0)).sum() < _LEAST_DIVIDED:
        return False
    # The chance that two users of one cluster are in different arms, with each cluster counting alike.
    counts = np.array([np.bincount(cluster[arm == one], minlength=len(sizes)) for one in range(len(shares))])
    apart = 1 - (counts * (counts - 1)).sum(axis=0)[sizes > 1] / (shared * (shared - 1))
    return bool(apart.mean() <= _MOST_APART * (1 - shares @ shares))


def lies_in_blocks(arm: np.ndarray) -> bool:
    """Return whether the arm, for users in some order, changes a tenth as often as a random split's would."""
    shares = np.bincount(arm) / len(arm)
    due = len(arm) * (1 - shares @ shares)
    return bool(due >= _LEAST_CHANGES and np.count_nonzero(np.diff(arm)) <= _MOST_APART * due)


def are_counted_off(ids: np.ndarray) -> bool:
    """Return whether rising ids count from a round number, as a script's do, though some may be left out."""
    step = np.median(np.diff(ids))
    return bool(step <= _MOST_STEP and (ids[0] % 100 <= 1 or ids[0] % 1000 <= _MOST_STEP / 2 * step))


def turns_of_arms(day: np.ndarray, arm: np.ndarray, user: np.ndarray | None) -> np.ndarray | None:
    """Return each row's stretch of days in a row with one arm, or None unless the arms took turns.

    A few users may stray into another arm's day. A split by user must be all but unable to give such days.
    """
    day = np.unique(day, return_inverse=True)[1]
    # Each user counts once, on any one of their days, since their days all have their arm.
    rows = np.arange(len(day))
    if user is not None:
        rows = np.full(int(user.max()) + 1, -1)
        rows[user] = np.arange(len(day))
        rows = rows[rows >= 0]
    counts = _cross(day, arm)
    leader = counts.argmax(axis=1)
    shares = counts.sum(axis=0) / len(arm)
    if np.mean(leader[day] != arm) > _MOST_APART / 2 * (1 - shares @ shares):
        return None
    sizes = np.bincount(day[rows])
    if (shares[:, None] ** sizes[sizes > 0]).sum(axis=0).prod() > _BY_CHANCE:
        return None
    return np.asarray(np.cumsum(np.diff(leader, prepend=leader[0]) != 0)[day])


def extremes_of_one_arm(activity: np.ndarray, arm: np.ndarray, level: float) -> np.ndarray:
    """Return the few most active users if one arm has nearly all of them, and chance cannot explain that.

    Two things must be chance: their arm, and how far the least of them is above the next user. The latter
    is judged by a tail as heavy as any with a mean, in which the top `k` are all `g` times the next with
    probability `g**-k`. The two are independent, and Fisher's method joins them.
    """
    from scipy.stats import binom

    is_extreme = np.zeros(len(arm), bool)
    active = np.flatnonzero(activity > 0)
    if not (most := int(_MOST_EXTREME * len(active))):
        return is_extreme
    # Each arm has its own scale, since it may make everyone more active. The noise only breaks ties.
    logs = np.log(activity[active] * np.random.default_rng(0).uniform(0.9, 1.1, len(active)))
    own_arm = arm[active]
    logs -= (np.bincount(own_arm, logs) / np.bincount(own_arm).clip(1))[own_arm]
    order = np.argsort(-logs)[: most + 1]
    top, count, values = active[order], np.arange(1, most + 1), np.exp(logs[order])
    is_apart = values[:-1] >= _LEAST_TIMES_TYPICAL
    best = level / np.log2(2 * most)
    for at, share in enumerate(np.bincount(arm) / len(arm)):
        own = np.cumsum(arm[top[:-1]] == at)
        is_lopsided = (count - own) * share <= _MOST_IN_OTHERS * own * (1 - share)
        both = np.maximum(binom.sf(own - 1, count, share) * (values[1:] / values[:-1]) ** count, 1e-300)
        p = np.where(is_apart & is_lopsided, both * (1 - np.log(both)), 1)
        if p.min() < best:
            best, is_extreme = p.min(), np.isin(np.arange(len(arm)), top[: p.argmin() + 1])
    return is_extreme


def same_mix(value: np.ndarray, arm: np.ndarray) -> float:
    """Return the p-value of Pearson's test that all arms have the same mix of some value, such as a device.

    Values too rare for the test count as one. If no value is in two arms, they are the arms' own labels.
    """
    from scipy.stats import chi2_contingency

    counts = _cross(value, arm)
    if (np.count_nonzero(counts, axis=1) < 2).all():
        return 1.0
    least = _LEAST_EXPECTED * len(arm) / counts.sum(axis=0).min()
    is_rare = counts.sum(axis=1) < least
    counts = np.vstack([counts[~is_rare], counts[is_rare].sum(axis=0)])
    counts = counts[counts.sum(axis=1) >= least]
    return float(chi2_contingency(counts).pvalue) if len(counts) > 1 else 1.0


def lopsided_minorities(value: np.ndarray, arm: np.ndarray) -> dict[int, float]:
    """Return the values that a minority of one arm has, at several times the rate of the rest.

    Each comes with its exact p-value, corrected for the number of values and arms.
    """
    from scipy.stats import hypergeom

    counts = _cross(value, arm)
    sizes, totals = counts.sum(axis=0), counts.sum(axis=1, keepdims=True)
    is_lopsided = counts * (len(arm) - sizes) > _LEAST_LOPSIDED * (totals - counts) * sizes
    return {
        int(one): counts.size * float(hypergeom.sf(counts[one, at] - 1, len(arm), sizes[at], totals[one, 0]))
        for one, at in np.argwhere(is_lopsided & (2 * counts < sizes))
    }


def beyond_same_mix(value: np.ndarray, arm: np.ndarray, seed: int) -> np.ndarray:
    """Return which users to leave out, at random, so that all arms have the same mix of values."""
    counts = _cross(value, arm)
    shares = counts.sum(axis=0) / len(arm)
    due = np.rint((counts / shares).min(axis=1, keepdims=True) * shares).ravel()
    cell = value.astype(np.int64) * len(shares) + arm
    order = np.lexsort((np.random.default_rng(seed).random(len(cell)), cell))
    place = np.empty(len(cell), np.int64)
    place[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    return np.asarray(place >= due[cell])


def _cross(value: np.ndarray, arm: np.ndarray) -> np.ndarray:
    """The users with each value, in a column for each arm."""
    arms = int(arm.max()) + 1
    cell = value.astype(np.int64) * arms + arm
    return np.bincount(cell, minlength=(int(value.max()) + 1) * arms).reshape(-1, arms)
