"""The functions of the built-in metrics."""

from collections.abc import Callable
from functools import partial

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.metrics.ideal import Tiers, ideal_tiers, top_grades
from recreport.metrics.ranked import Ranked
from recreport.support.arrays import quotient

_ratio = partial(quotient, undefined=0.0)


def exponential_gain(grade: Floats, top: Floats | float) -> Floats:
    """(2^grade − 1) / 2^top, which does not overflow for grades such as play counts."""
    return np.exp2(grade - top) - np.exp2(-top)


def ndcg(ranked: Ranked, gain: str, discount: str, shift: float | None) -> Floats:
    truth, request = ranked.truth, ranked.run.request

    def shifted(grade: Floats) -> Floats:
        return grade if shift is None else np.maximum(grade + shift, 0)

    def gains(grade: Floats, owners: Callable[[], Codes]) -> Floats | float:
        if gain == "exp":
            return exponential_gain(shifted(grade), shifted(top_grades(truth)[owners()]))
        return shifted(grade) if gain == "grade" else 1.0

    def weights(ranks: Floats) -> Floats:
        return (ranks > 0) / np.log2(np.maximum(ranks if discount == "lenskit" else ranks + 1, 2))

    def ideal_dcg(tiers: Tiers) -> Floats:
        # Clipping stops the sums at the cutoff.
        weight = down_to.take(tiers.last, mode="clip") - down_to.take(tiers.above, mode="clip")
        weight *= gains(tiers.grade, lambda: tiers.request + tiers.first_request)
        return np.bincount(tiers.request, weight, tiers.request_count)

    depth = int(ranked.capped(np.diff(truth.offsets)).max())
    down_to = np.cumsum(weights(np.arange(depth + 1, dtype=float)))
    best = np.concatenate([ideal_dcg(tiers) for tiers in ideal_tiers(truth)])
    discounted_gains = weights(ranked.ranks).take(ranked.rank) * gains(
        ranked.grade, lambda: request[ranked.list]
    )
    value = _ratio(ranked.total(discounted_gains), best.take(request))
    # The two sums are rounded differently, and a perfect list must score exactly 1.
    value[value > 1 - 1e-12] = 1
    return value


def rbp(ranked: Ranked, patience: float, scale: str) -> Floats:
    value = ranked.total(((1 - patience) * patience ** (ranked.ranks - 1))[ranked.rank])
    if scale == "best":
        value = _ratio(value, 1 - patience ** np.minimum(ranked.relevant, ranked.length))
    # Rounding can carry a perfect list just past 1.
    return np.minimum(value, 1)


def reciprocal_rank(ranked: Ranked) -> Floats:
    first = np.flatnonzero(np.diff(ranked.list, prepend=-1))
    values = np.zeros(len(ranked.run.request))
    values[ranked.list[first]] = 1 / ranked.rank[first]
    return values


def hit(ranked: Ranked) -> Floats:
    return (ranked.count > 0).astype(float)


def precision(ranked: Ranked, denominator: str) -> Floats:
    if denominator == "cutoff" and ranked.cutoff is not None:
        return ranked.count / ranked.cutoff
    return _ratio(ranked.count, ranked.length)


def _reachable(ranked: Ranked, denominator: str) -> Codes:
    if denominator == "list":
        return np.minimum(ranked.relevant, ranked.length)
    return ranked.capped(ranked.relevant) if denominator == "capped" else ranked.relevant


def recall(ranked: Ranked, denominator: str) -> Floats:
    return _ratio(ranked.count, _reachable(ranked, denominator))


def f1(ranked: Ranked) -> Floats:
    return _ratio(2 * ranked.count, ranked.relevant + (ranked.cutoff or ranked.length))


def average_precision(ranked: Ranked, denominator: str) -> Floats:
    return _ratio(ranked.total((ranked.earlier + 1) / ranked.rank), _reachable(ranked, denominator))


def mean_precision(ranked: Ranked) -> Floats:
    from scipy.special import digamma

    # A hit at rank k adds 1/k + … + 1/K to the sum of precisions.
    depth = ranked.length if ranked.cutoff is None else np.full(len(ranked.count), ranked.cutoff)
    return _ratio(ranked.total(digamma(depth[ranked.list] + 1) - digamma(ranked.rank)), depth)


def r_precision(ranked: Ranked) -> Floats:
    relevant = ranked.relevant
    return _ratio(ranked.total((ranked.rank <= relevant[ranked.list]).astype(float)), relevant)


def chance_to_reach(earlier: Codes, stop: Floats) -> Floats:
    """For each hit, the chance that none of the `earlier` hits in its list ended the visit."""
    # Products double in span at each step. A running sum of logarithms would leak rounding between lists.
    reach = np.where(earlier > 0, 1 - np.roll(stop, 1), 1.0)
    span, open_ = 1, np.flatnonzero(earlier > 1)
    while len(open_):
        reach[open_] *= reach[open_ - span]
        span *= 2
        open_ = open_[earlier[open_] > span]
    return reach


def expected_reciprocal_rank(ranked: Ranked, max_grade: float | None) -> Floats:
    largest = float(ranked.truth.grade.max(initial=0))
    if max_grade is not None and max_grade < largest:
        raise UserError(f"ERR's max-grade is {max_grade:g}, but the truth has a grade of {largest:g}.")
    stop = exponential_gain(ranked.grade, max_grade or largest)
    return ranked.total(chance_to_reach(ranked.earlier, stop) * stop / ranked.rank)
