import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats
from statsmodels.stats.multitest import multipletests

from recreport import stats
from recreport.stats import UNIT, Design

PLAIN = Design()


def test_p_is_the_paired_ts():
    x, y = np.random.default_rng(0).random((2, 80)) ** 4
    assert stats.mean_difference(x - y, PLAIN, UNIT).p == pytest.approx(scipy_stats.ttest_rel(x, y).pvalue)


@given(
    st.lists(st.sampled_from([0, 0, 0, 1, 1, -1, 0.2, -0.01]), min_size=2, max_size=60),
    st.sampled_from([0.8, 0.95, 0.99]),
)
def test_interval_excludes_zero_exactly_when_the_test_rejects(d, confidence):
    found = stats.mean_difference(np.array(d), Design(confidence), UNIT)
    assert (found.low > 0 or found.high < 0) == (found.p < 1 - confidence)
    assert found.low <= found.value <= found.high


def test_identical_systems_tie():
    d = stats.differences(np.full(30, 0.1 + 0.2), np.full(30, 0.3))
    found = stats.mean_difference(d, PLAIN, UNIT)
    assert (found.value, found.p) == (0, 1)
    assert stats.outcomes(d, PLAIN, 0).tied.value == 1
    assert stats.wilcoxon(d, PLAIN) == stats.randomization(d, PLAIN, 1000, np.random.default_rng(0)) == 1
    assert stats.superiority(d, PLAIN).value == 0.5
    assert stats.risk(d, PLAIN, 1).trisk.value == 0


def test_the_detectable_difference_is_found_four_times_in_five():
    noise = np.random.default_rng(1).normal(size=(1000, 400))
    size = stats.detectable_difference(stats.mean_difference(noise[0] / noise[0].std(), PLAIN), PLAIN)
    assert np.mean(scipy_stats.ttest_1samp(noise + size, 0, axis=1).pvalue < 0.05) == pytest.approx(
        0.8, abs=0.04
    )


def test_wilcoxon_ties_differences_that_only_rounding_parts():
    d = stats.differences(np.array([0.3, 0.1, 0.4, 0.8, 0.7, 0.5]), np.array([0.2, 0.2, 0.3, 0.7, 0.6, 0.4]))
    assert stats.wilcoxon(d, PLAIN) == 0.21875


@pytest.mark.parametrize(("n", "digits", "method"), [(25, 12, "exact"), (900, 1, "asymptotic")])
def test_wilcoxon_agrees_with_scipy(n, digits, method):
    d = np.random.default_rng(n).normal(0.1, size=n).round(digits)
    assert stats.wilcoxon(d, PLAIN) == pytest.approx(scipy_stats.wilcoxon(d, method=method).pvalue)


@pytest.mark.parametrize("n", [10, 300, 3000])
def test_randomization_agrees_with_plain_sign_flips(n):
    rng = np.random.default_rng(n)
    d = rng.standard_t(3, n)
    d += 2 / n**0.5 - d.mean()
    flips = rng.integers(2, size=(4000, n), dtype=np.int8) * 2 - 1
    plain = np.mean(np.abs(flips @ d) >= abs(d.sum()) - 1e-9)
    assert stats.randomization(d, PLAIN, 20_000, rng) == pytest.approx(plain, abs=0.025)


def test_a_users_rows_flip_together():
    d, design = np.repeat([1.0, 2, 3], 50), Design(user=np.repeat([0, 1, 2], 50))
    assert stats.wilcoxon(d, design) == stats.randomization(d, design, 1000, np.random.default_rng(0)) == 0.25


def test_outcomes_and_superiority():
    d = np.array([0.5, 0.001, 0, -0.2, -0.3, np.nan])
    assert [share.value for share in stats.outcomes(d, PLAIN, 0.001)] == pytest.approx([0.2, 0.4, 0.4])
    assert stats.superiority(d, PLAIN).value == 0.5


def test_median_difference_is_not_the_difference_of_medians():
    x, y = np.array([1.0, 2, 10]), np.array([0.0, 5, 6])
    assert stats.median_difference(x - y, PLAIN).value == 1
    assert stats.difference_of_medians(x, y, PLAIN).value == -3


@pytest.mark.parametrize(("alpha", "expected"), [(1, (0.04, 0.431331)), (5, (-0.08, -0.483298))])
def test_risk(alpha, expected):
    found = stats.risk(np.array([0.2, -0.1, 0, 0.3, -0.05]), PLAIN, alpha)
    assert (found.urisk.value, found.trisk.value) == pytest.approx(expected, abs=1e-6)


def test_holm():
    assert stats.adjust([0.04, np.nan, 0.01, 0.03], "holm") == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


@pytest.mark.parametrize(
    ("ours", "theirs"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("bh", "fdr_bh")]
)
def test_corrections_agree_with_statsmodels(ours, theirs):
    p = np.random.default_rng(0).random(15) ** 3
    assert stats.adjust(p, ours) == pytest.approx(multipletests(p, method=theirs)[1])


@pytest.mark.parametrize(("users", "p"), [(2, 0.5), (5, 1 / 16), (6, 1 / 32)])
def test_equal_differences_get_the_sign_tests_p(users, p):
    found = stats.mean_difference(np.ones(users), stats.Design(), (0, 1))
    assert (found.p, found.low > 0) == (pytest.approx(p), p < 0.05)


def test_wilcoxon_with_ties_agrees_with_every_pattern_of_signs():
    d = np.array([1.0, 1, -1, 2, 2, 3, -3, 3, 4])
    listed = scipy_stats.wilcoxon(d, method=scipy_stats.PermutationMethod()).pvalue
    assert stats.wilcoxon(d, PLAIN) == pytest.approx(listed)
