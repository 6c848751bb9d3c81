import numpy as np
import pytest
from scipy import optimize, stats

from recreport.stats import Design, sampling_error
from recreport.stats.ranks import (
    Means,
    chance_distances,
    kendall_tau,
    pairwise_p,
    rank_distance,
    rank_intervals,
)


def scores(effects, n=100, seed=0):
    rng = np.random.default_rng(seed)
    return np.array(effects)[:, None] + rng.normal(0, 1, n) + rng.normal(0, 1, (len(effects), n))


def ranks_of(columns):
    means = Means.of(columns, Design())
    return rank_intervals(means, pairwise_p(means, 0.05) < 0.05)


def test_errors_are_those_of_the_paired_difference():
    columns = scores([0, 0.1, 0.2], 120)
    design = Design(user=np.arange(120) % 40, repetition=np.arange(120) // 30)
    d = columns[2] - columns[0]
    expected = sampling_error((d - d.mean()) / 120, design)
    assert Means.of(columns, design).error(2, 0).margin(0.05) == pytest.approx(expected.margin(0.05))


def test_rank_intervals_separate_only_what_differs():
    found = ranks_of(scores([5, 0, 0, -5]))
    assert [(one.low, one.high) for one in found] == [(1, 1), (2, 3), (2, 3), (4, 4)]


def test_rank_intervals_cover_when_all_are_nearly_tied():
    best = (ranks_of(scores(-np.arange(6) / 1e3, 40, s))[0] for s in range(300))
    assert np.mean([one.low == 1 for one in best]) >= 0.95


def test_distance_is_zero_for_the_same_order_and_t_for_two_swapped():
    columns = scores([0.5, 0])
    means = Means.of(columns, Design())
    assert rank_distance(means.value, means.errors.between["users"][0], np.array([0, 1])) == 0
    t = stats.ttest_rel(*columns).statistic
    assert rank_distance(means.value, means.errors.between["users"][0], np.array([1, 0])) == pytest.approx(t)
    chance = chance_distances(means.value, means.errors.between["users"][0], 4000, np.random.default_rng(0))
    assert np.mean(chance > 0) == pytest.approx(stats.norm.sf(t), abs=0.005)


def test_distance_agrees_with_a_general_optimiser():
    columns, order = scores([0.6, 0.4, 0.2, 0]), np.array([2, 0, 3, 1])
    steps = -np.diff(columns[order], axis=0)
    mean, precision = steps.mean(axis=1), np.linalg.inv(np.cov(steps) / 100)
    best = optimize.minimize(
        lambda x: (x - mean) @ precision @ (x - mean), np.ones(3), bounds=[(0, None)] * 3
    )
    means = Means.of(columns, Design())
    assert rank_distance(means.value, means.errors.between["users"][0], order) == pytest.approx(
        best.fun**0.5, rel=1e-5
    )


def test_distance_survives_more_systems_than_rows():
    means = Means.of(scores(np.arange(8) / 10, 5), Design())
    assert 0 < rank_distance(means.value, means.errors.between["users"][0], np.argsort(means.value)) < np.inf


def test_tau_agrees_with_scipy_under_ties():
    first, second = np.random.default_rng(0).integers(5, size=(2, 20)).astype(float)
    assert kendall_tau(first, second) == pytest.approx(stats.kendalltau(first, second).statistic)
