import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats as scipy_stats

from recreport import stats
from recreport.stats import Design


def test_equal_clusters_are_those_of_a_clustered_regression():
    rng = np.random.default_rng(0)
    user = np.arange(300) % 30 * 1000
    x = rng.normal(size=300) + np.sin(user)
    fit = sm.OLS(x, np.ones(300)).fit(cov_type="cluster", cov_kwds={"groups": user}, use_t=True)
    found = stats.linearised(x.mean(), (x - x.mean()) / 300, Design(user=user))
    assert [found.low, found.high, found.p] == pytest.approx([*fit.conf_int()[0], fit.pvalues[0]])


def test_unequal_clusters_get_cr2_and_satterthwaite_as_their_matrices_define_them():
    rng = np.random.default_rng(0)
    sizes = np.array([40, 1, 2, 25, 7, 3, 3, 12])
    user = np.repeat(np.arange(8), sizes)
    x = rng.normal(size=8)[user] + rng.normal(size=len(user))
    # The variance is a quadratic form in the users' means, scaled to be unbiased if those are alike.
    share = sizes / sizes.sum()
    residual_maker = np.eye(8) - share
    form = residual_maker.T @ np.diag(share**2 / np.square(residual_maker).sum(axis=1)) @ residual_maker
    means, eigenvalues = np.bincount(user, x) / sizes, np.linalg.eigvalsh(form)
    error = stats.sampling_error((x - x.mean()) / len(x), Design(user=user))
    assert np.trace(form) == pytest.approx(share @ share)
    assert error.variance == pytest.approx(means @ form @ means)
    assert error.df == pytest.approx(eigenvalues.sum() ** 2 / np.square(eigenvalues).sum())


def test_repeating_the_same_scores_adds_no_precision():
    x = np.random.default_rng(0).normal(size=500)
    design = Design(user=np.tile(np.arange(500), 20), repetition=np.repeat(np.arange(20), 500))
    once, often = stats.mean_difference(x, Design()), stats.mean_difference(np.tile(x, 20), design)
    assert (often.low, often.high, often.p) == pytest.approx((once.low, once.high, once.p), rel=0.01)


@pytest.mark.parametrize("repetitions", [2, 20])
def test_intervals_allow_for_variation_between_repetitions(repetitions):
    rng = np.random.default_rng(repetitions)
    design = Design(
        user=np.tile(np.arange(50), repetitions), repetition=np.repeat(np.arange(repetitions), 50)
    )
    held = []
    for _ in range(400):
        x = rng.normal(size=50)[design.user] + rng.normal(size=repetitions)[design.repetition] / 2
        found = stats.mean_difference(x + rng.normal(size=len(x)), design)
        held.append(found.low <= 0 <= found.high)
        assert held[-1] == (found.p >= 0.05)
    assert np.mean(held) >= 0.92


def test_ratio_of_totals_to_counts_is_the_clustered_mean():
    rng = np.random.default_rng(1)
    user, x = np.r_[np.arange(900), rng.integers(900, size=5100)], rng.random(6000)
    found = stats.ratio(np.bincount(user, x), np.bincount(user), Design())
    expected = stats.linearised(x.mean(), (x - x.mean()) / 6000, Design(user=user))
    assert (found.value, found.low, found.high) == pytest.approx(
        (x.mean(), expected.low, expected.high), abs=1e-5
    )


def test_jackknife_of_a_mean_is_students_interval():
    x = np.random.default_rng(2).random(12)
    found = stats.jackknife(x.mean(), (x.sum() - x) / 11, 12, Design())
    assert (found.low, found.high) == pytest.approx(scipy_stats.ttest_1samp(x, 0).confidence_interval())
