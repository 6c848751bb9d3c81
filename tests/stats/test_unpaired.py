import numpy as np
import pytest
from scipy import stats as scipy_stats
from scipy.spatial.distance import jensenshannon

from recreport import stats
from recreport.stats import Design, unpaired


def arms(*samples):
    return [unpaired.Arm.of(sample, Design()) for sample in samples]


def test_values_agree_with_scipy():
    rng = np.random.default_rng(0)
    a, b = rng.integers(5, size=900) * 1.0, rng.binomial(4, 0.48, size=700) * 1.0
    x, y = arms(np.r_[a, np.nan], b)
    welch, found = scipy_stats.ttest_ind(a, b, equal_var=False), unpaired.mean_difference(x, y)
    assert found.p == pytest.approx(welch.pvalue)
    assert (found.low, found.high) == pytest.approx(welch.confidence_interval(), abs=1e-3)
    assert unpaired.superiority(x, y).value == pytest.approx(scipy_stats.mannwhitneyu(a, b)[0] / 900 / 700)
    assert unpaired.superiority(x, y).p == pytest.approx(scipy_stats.brunnermunzel(a, b).pvalue)
    assert unpaired.wasserstein(x, y, rng).value == pytest.approx(scipy_stats.wasserstein_distance(a, b))
    shares = [np.bincount(sample.astype(int)) for sample in (a, b)]
    assert unpaired.jensen_shannon(x, y, rng).value == pytest.approx(jensenshannon(*shares, base=2))
    assert unpaired.difference(stats.sd, x, y).value == pytest.approx(a.std(ddof=1) - b.std(ddof=1))


@pytest.mark.parametrize("scale", [1, 1.5])
def test_intervals_cover_on_skewed_arms(scale):
    rng = np.random.default_rng(1)
    held = []
    for _ in range(50):
        x, y = arms(rng.exponential(scale, 300), rng.exponential(1, 200))
        found = [
            (unpaired.mean_difference(x, y, (0, np.inf)), scale - 1),
            (unpaired.quantile_differences(x, y, [0.9])[0], (scale - 1) * np.log(10)),
            (unpaired.superiority(x, y), scale / (scale + 1)),
            (unpaired.wasserstein(x, y, rng), scale - 1),
        ]
        held.append([one.low <= truth <= one.high for one, truth in found])
    assert np.mean(held, axis=0).min() >= 0.9


def test_distances_tell_a_change_of_shape_from_noise():
    rng = np.random.default_rng(2)
    x, wider = arms(*rng.normal(0, [[1], [1.4]], (2, 3000)))
    alike = [arms(*rng.normal(size=(2, 100))) for _ in range(15)]
    for distance in (unpaired.wasserstein, unpaired.jensen_shannon):
        assert sum(distance(*pair, rng).low > 0 for pair in alike) <= 2
        assert distance(x, wider, rng).low > 0
        assert distance(x, wider, rng).p < 0.01


def test_a_treatment_that_helps_one_group_changes_its_gap():
    rng, codes = np.random.default_rng(3), np.arange(4000) % 2
    x, y = rng.normal(0.5 * codes + codes), rng.normal(codes)
    change = unpaired.gap_changes(x, y, codes, 2, Design())[1]
    assert 0 < change.low < 0.5 < change.high


def test_arms_that_share_all_their_users_get_the_paired_test():
    rng, design = np.random.default_rng(4), Design(user=np.arange(2000))
    a, b = rng.normal(size=2000) + rng.normal(0, 0.3, (2, 2000))
    found, paired = (
        unpaired.mean_difference(*(unpaired.Arm(v, design) for v in (a, b))),
        scipy_stats.ttest_rel(a, b),
    )
    assert (found.low, found.high, found.p) == pytest.approx(
        (*paired.confidence_interval(), paired.pvalue), abs=1e-4
    )


def test_arms_without_a_hit_may_still_differ():
    rng, (x, y) = np.random.default_rng(5), arms(np.zeros(200), np.zeros(200))
    for found in (unpaired.wasserstein(x, y, rng, stats.UNIT), unpaired.jensen_shannon(x, y, rng)):
        assert (found.value, found.low, found.p) == (0, 0, 1)
        assert found.high > 0.01


def test_values_that_differ_only_by_rounding_tie():
    x, y = (unpaired.Arm.of(np.array([value, 1.0]), stats.Design()) for value in (0.1 + 0.2, 0.3))
    assert unpaired.superiority(x, y).value == 0.5


@pytest.mark.parametrize("size", [2, 3, 4, 30])
def test_arms_with_no_spread_get_the_exact_test(size):
    exact = scipy_stats.fisher_exact([[size, 0], [0, size]]).pvalue
    found = unpaired.mean_difference(*arms(np.ones(size), np.zeros(size)), stats.UNIT)
    assert found.p == pytest.approx(exact) and (found.low > 0) == (exact < 0.05)
    apart = unpaired.superiority(*arms(np.arange(size) + 100.0, np.arange(size)))
    assert apart.p >= exact and (apart.low > 0.5) == (size == 30)
