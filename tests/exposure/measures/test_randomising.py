from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from recreport.exposure.measures.randomising import Segments
from recreport.exposure.measures.target import Browsing, Target


def segments(case, lists, score=None):
    study = case(*["a"] * len(lists), catalogue="abcd")
    sample = replace(study.lists(list(enumerate(lists))), score=score)
    return Segments.of(sample, Target(study.truth, 4, Browsing(0.8)))


def test_transpositions_match_sampled_swaps(case):
    rng, exposure, draws = np.random.default_rng(0), np.zeros(4), 5000
    for swaps in rng.geometric(0.4, draws) - 1:
        order = np.arange(4)
        for _ in range(swaps):
            pair = rng.permutation(4)[:2]
            order[pair] = order[pair[::-1]]
        exposure[order] += 0.8 ** np.arange(4) / draws
    assert segments(case, ["abcd"]).transposed(0.4)[0] == pytest.approx(exposure, abs=0.008)


def test_draws_follow_the_plackett_luce_law(case):
    weights, exact = np.array([5.0, 2, 1]), np.zeros(4)
    for order in map(list, permutations(range(3))):
        exact[order] += np.prod(weights[order] / np.cumsum(weights[order][::-1])[::-1]) * 0.8 ** np.arange(3)
    noise = np.random.default_rng(0).gumbel(size=(20_000, 2, 4))
    drawn = segments(case, ["abc", "abcd"]).drawn(np.log([*weights, np.nan]), noise)
    assert drawn[0] == pytest.approx(exact, abs=0.004)


def test_curves_run_from_a_shuffle_to_the_list_as_given(case):
    top = segments(case, ["abcd"] * 300 + ["a"], np.append(np.tile([3.0, 1, 0, -1], 300), 0))
    for curve in (top.rank_transpositions(), top.plackett_luce(np.random.default_rng(0))):
        disparity, relevance = curve.disparity.mean(axis=1), curve.relevance.mean(axis=1)
        assert len(curve.request) == 300
        assert (disparity[0], disparity[-1], relevance[-1]) == pytest.approx((0, 1, 1))
        assert (np.diff(disparity) > -1e-9).all()
        assert curve.area.mean() == pytest.approx(np.trapezoid(relevance, disparity))


@pytest.mark.parametrize("score", [None, np.ones(3), np.arange(3.0)])
def test_plackett_luce_needs_scores_that_order_the_list(case, score):
    assert segments(case, ["abc"], score).plackett_luce(np.random.default_rng(0)) is None
