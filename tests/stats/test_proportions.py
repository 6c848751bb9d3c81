import numpy as np
import pytest
from scipy.stats import beta, t, ttest_1samp

from recreport import stats
from recreport.stats.error import repeated_error
from recreport.stats.proportions import Replicated, half_samples, relative_excess, share_of_total
from recreport.stats.screening import screen


def replicated(values):
    return Replicated.by_jackknife(np.r_[values.mean(), (values.sum() - values) / (len(values) - 1)])


def share(values):
    one, n = replicated(values), len(values)
    return share_of_total(one.value, stats.Error(one.variance, one.df), one.deviations, n, n)


def excess(given, due):
    residual = replicated(given).minus(replicated(due), given.mean() / due.mean())
    return relative_excess(share(given), share(due), stats.Error(residual.variance, residual.df)).estimate(
        0.05
    )


def test_a_share_that_nobody_met_has_nearly_the_limit_of_clopper_and_pearson():
    estimate = share(np.zeros(200)).interval(0.05)
    assert (estimate.low, estimate.high) == (0, pytest.approx(beta.ppf(0.975, 1, 200), rel=0.02))


def test_a_common_share_has_students_interval():
    values = np.random.default_rng(0).beta(10, 10, 100)
    estimate = share(values).interval(0.05)
    assert (estimate.low, estimate.high) == pytest.approx(ttest_1samp(values, 0).confidence_interval())


@pytest.mark.parametrize("factor", [0, 0.3, 1, 2, 5])
def test_an_excess_is_clear_exactly_where_its_interval_excludes_none(factor):
    given, due = np.random.default_rng(1).beta(1, 12, (2, 60))
    estimate = excess(np.minimum(factor * given, 1), due)
    assert estimate.low <= factor - 1 <= estimate.high
    assert (estimate.p < 0.05) == (estimate.low > 0 or estimate.high < 0)
    assert (estimate.p < 0.05) == (factor != 1) or factor == 2


@pytest.mark.parametrize("shape", [1, 50])
def test_rounding_is_no_excess(shape):
    due = np.random.default_rng(2).beta(shape, 50, 40)
    assert excess(due * (1 + 1e-8), due).p > 0.9


@pytest.mark.parametrize("folds", [2, 10, 16, 20])
def test_half_samples_give_a_total_its_exact_variance(folds):
    totals = np.random.default_rng(3).normal(size=folds)
    halves = Replicated.by_half_samples(totals.sum(), 2 * half_samples(folds) @ totals, folds)
    assert halves.variance == pytest.approx(totals @ totals)


def test_screening_one_trial_is_the_t_test():
    assert screen(np.array([[3.0]]), stats.Design(), np.array([4.0]), 19, 0) == pytest.approx(
        2 * t.sf(1.5, 19)
    )


@pytest.mark.parametrize("seeds", [None, np.tile([0, 1, 2], 4)])
def test_screening_agrees_with_the_comparer(seeds):
    rng = np.random.default_rng(4)
    trials = stats.Design(repetition=np.repeat(np.arange(4), 3), seed=seeds)
    values, variance = rng.normal(np.linspace(0, 3, 8), 1, (12, 8)), rng.uniform(0.1, 1, 8)
    expected = [
        stats.Statistic(column.mean(), repeated_error(column, trials, stats.Error(own, 19), 0.5), 1)
        .estimate(0.05)
        .p
        for column, own in zip(values.T, variance, strict=True)
    ]
    assert screen(values, trials, variance, 19, 0.5) == pytest.approx(expected, rel=0.012)
