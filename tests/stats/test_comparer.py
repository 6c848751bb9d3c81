"""What holds of every comparison: one method gives interval and p, and known answers are met."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from recreport import stats
from recreport.stats import UNBOUNDED, UNIT, Design
from recreport.stats.saddlepoint import ScoreLimit, Tail

pytestmark = pytest.mark.filterwarnings("error")
POSITIVE = (0, np.inf)


def arms(x, y):
    return np.r_[x, np.full(len(y), np.nan)], np.r_[np.full(len(x), np.nan), y]


def between_arms(x, y, bounds=UNIT, confidence=0.95):
    return stats.compare_means(*arms(x, y), Design(confidence), bounds, paired=False)


def hits(count, users):
    return (np.arange(users) < count) * 1.0


def assert_coherent(estimate, alpha):
    if np.isnan(estimate.value):
        return
    assert estimate.low <= estimate.value <= estimate.high
    assert np.isnan(estimate.p) == (estimate.caveat is not None)
    assert (estimate.low > 0 or estimate.high < 0) == (estimate.p < alpha)


@settings(max_examples=250, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 2, 3, 8, 40, 300]),
    st.sampled_from(["hits", "graded", "revenue", "signed", "constant"]),
    st.sampled_from(["plain", "requests", "seeds", "runs"]),
    st.booleans(),
    st.sampled_from([0.8, 0.95, 0.99]),
)
def test_intervals_exclude_zero_exactly_when_tests_reject(seed, n, kind, dependence, paired, confidence):
    rng = np.random.default_rng(seed)
    happens = rng.random((2, n)) < rng.choice([0.02, 0.2, 0.9], (2, 1))
    (x, y), bounds = {
        "hits": (happens * 1.0, UNIT),
        "graded": (happens * rng.random((2, n)) ** 6, UNIT),
        "revenue": (happens * rng.lognormal(3, 2, (2, n)), POSITIVE),
        "signed": (happens * rng.standard_t(2, (2, n)), UNBOUNDED),
        "constant": (np.ones((2, n)) * rng.choice([0, 0.3, 1], (2, 1)), UNIT),
    }[kind]
    codes = {
        "plain": {},
        "requests": {"user": rng.zipf(1.3, n) % n},
        "seeds": {"user": np.arange(n) // 3, "seed": np.arange(n) % 3},
        "runs": {"user": np.arange(n) // 6, "repetition": np.arange(n) % 2, "seed": np.arange(n) % 3},
    }[dependence]
    design, groups = Design(confidence, **codes), rng.choice(3, n, p=[0.1, 0.2, 0.7])
    if not paired:
        in_x = rng.random(n) < 0.2
        x, y = np.where(in_x, x, np.nan), np.where(in_x, np.nan, y)
    absolute, relative = stats.compare_means(x, y, design, bounds, paired=paired)
    of_groups = [
        *stats.gaps(y, groups, 3, design),
        *stats.relative_gaps(y, groups, 3, design),
        *stats.relative_gap_changes(x, y, groups, 3, design, paired=paired),
    ]
    for estimate in (absolute, relative, *of_groups):
        assert_coherent(estimate, 1 - confidence)
    swapped = stats.compare_means(y, x, design, bounds, paired=paired).absolute
    assert (-swapped.high, -swapped.low, swapped.p) == pytest.approx(
        (absolute.low, absolute.high, absolute.p), rel=1e-4, abs=1e-9, nan_ok=True
    )


def test_p_is_the_level_at_which_the_interval_reaches_zero():
    x, y = hits(5, 200), hits(19, 3800)
    p = between_arms(x, y).absolute.p
    assert between_arms(x, y, confidence=1 - p).absolute.low == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("events", "is_clear"), [(0, False), (2, False), (5, True), (12, True)])
def test_a_canary_is_judged_as_by_fishers_exact_test(events, is_clear):
    exact = scipy_stats.fisher_exact([[events, 200 - events], [19, 3781]]).pvalue
    assert (between_arms(hits(events, 200), hits(19, 3800)).absolute.p < 0.05) == (exact < 0.05) == is_clear


def test_rare_events_get_the_mover_interval_of_exact_limits():
    ours, theirs = (scipy_stats.binomtest(k, n).proportion_ci() for k, n in ((3, 200), (19, 3800)))
    difference = between_arms(hits(3, 200), hits(19, 3800)).absolute
    low = 0.01 - np.hypot(0.015 - ours.low, theirs.high - 0.005)
    high = 0.01 + np.hypot(ours.high - 0.015, 0.005 - theirs.low)
    assert (difference.low, difference.high) == pytest.approx((low, high))


def test_rare_failures_mirror_rare_events():
    events = between_arms(hits(0, 200), hits(19, 3800)).absolute
    failures = between_arms(1 - hits(0, 200), 1 - hits(19, 3800)).absolute
    assert (failures.low, failures.high) == pytest.approx((-events.high, -events.low))


def test_the_saddlepoint_limit_matches_resampling():
    rng = np.random.default_rng(0)
    spend = (rng.random(20_000) < 0.05) * rng.lognormal(3, 1.5, 20_000)
    unlucky = np.quantile(rng.choice(spend, (20_000, 400)).mean(axis=1), 0.025)
    limit = ScoreLimit.of(unlucky, 400, Tail.of(spend, np.ones(len(spend))))
    assert unlucky + limit.margin(0.05) == pytest.approx(spend.mean(), rel=0.03)


def test_units_do_not_change_a_test():
    rng = np.random.default_rng(1)
    x, y = ((rng.random(n) < 0.02) * rng.lognormal(3, 1.5, n) for n in (500, 4500))
    euros, millions = between_arms(x, y, POSITIVE), between_arms(x / 1e6, y / 1e6, POSITIVE)
    assert (millions.relative.low, millions.relative.high, millions.absolute.p) == pytest.approx(
        (euros.relative.low, euros.relative.high, euros.absolute.p)
    )


def test_a_paired_relative_difference_has_fiellers_interval():
    rng = np.random.default_rng(2)
    y = rng.normal(5, 1, 400)
    x = 1.1 * y + rng.normal(0, 1, 400)
    relative = stats.relative_difference(x, y, Design(), paired=True)
    assert relative.value == pytest.approx(x.mean() / y.mean() - 1)
    for end in relative.low, relative.high:
        assert scipy_stats.ttest_rel(x, (1 + end) * y).pvalue == pytest.approx(0.05)


def test_a_relative_difference_of_arms_inverts_welchs_test():
    rng = np.random.default_rng(3)
    x, y = rng.normal(6, 2, 300), rng.normal(5, 1, 500)
    relative = between_arms(x, y, UNBOUNDED).relative
    for end in relative.low, relative.high:
        assert scipy_stats.ttest_ind(x, (1 + end) * y, equal_var=False).pvalue == pytest.approx(0.05)


def test_relative_gaps_stay_where_every_user_gains_the_same_share():
    rng, codes = np.random.default_rng(4), np.arange(2000) % 2
    y = rng.exponential(1 + codes)
    assert stats.gaps(0.45 * y, codes, 2, Design())[1].p < 1e-6
    change = stats.relative_gap_changes(1.45 * y, y, codes, 2, Design(), paired=True)[1]
    assert (change.value, change.p) == (0, 1)
    gap = stats.relative_gaps(y, codes, 2, Design())[1]
    assert gap.value == pytest.approx(y[1::2].mean() / y[::2].mean() - 1)
    assert gap.low < 1 < gap.high


def test_gaps_of_heavy_users_get_the_correction_that_arms_get():
    rng = np.random.default_rng(5)
    user = np.repeat(np.arange(60), np.ceil(rng.lognormal(0, 1, 60)).astype(int))
    values, codes, design = rng.normal(size=60)[user], user % 2, Design(user=user)
    x, y = (np.where(codes == group, values, np.nan) for group in (0, 1))
    as_arms = stats.mean_contrast(x, y, design, paired=False).error
    gap = stats.gaps(values, codes, 2, design)[0]
    assert gap.high - gap.value == pytest.approx(as_arms.margin(0.05), rel=0.05)


def test_one_user_with_most_requests_leaves_no_valid_method():
    rng, design = np.random.default_rng(6), Design(user=np.r_[np.zeros(60, int), np.arange(1, 41)])
    x, y = rng.random((2, 100))
    difference, relative = stats.compare_means(x, y, design, UNIT, paired=True)
    assert difference.caveat.kind == relative.caveat.kind == "dominant-user"
    assert (difference.low, difference.high) == (-1, 1) and np.isnan(difference.p)
    assert stats.mean(x, design, UNIT).caveat.kind == "dominant-user"


def test_other_caveats_name_their_cause():
    assert between_arms([0.5], [0.1, 0.2]).absolute.caveat.kind == "too-few-users"
    assert between_arms(hits(0, 90), 30 * hits(2, 900), POSITIVE).absolute.caveat.kind == "too-few-events"
    assert between_arms(hits(9, 90), hits(0, 90)).relative.caveat.kind == "no-baseline-level"


def test_seeds_add_no_users_and_count_as_repetitions_do():
    rng = np.random.default_rng(7)
    seed, user = np.indices((5, 200)).reshape(2, -1)
    d = rng.normal(0, 0.01, 5)[seed] + rng.normal(0, 0.05, 1000)
    by_seed = stats.mean_difference(d, Design(user=user, repetition=0 * seed, seed=seed))
    by_repetition = stats.mean_difference(d, Design(user=user, repetition=seed))
    assert (by_seed.n, by_seed.low, by_seed.p) == (200, by_repetition.low, by_repetition.p)
    assert stats.mean_difference(d, Design(user=user, repetition=seed, seed=seed)) == by_repetition
