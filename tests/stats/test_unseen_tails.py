"""What intervals make of values that the sample lacks."""

from math import inf

import numpy as np
import pytest

from recreport import stats
from recreport.stats.unpaired_means import Arm, ArmComparison

PLAIN, POSITIVE = stats.Design(), (0, inf)


def as_arms(x, y):
    return np.r_[x, np.nan * y], np.r_[np.nan * x, y]


@pytest.mark.parametrize("ratio", [1, 0.05])
def test_a_long_tail_scales_a_differences_ends_and_leaves_its_test_alone(ratio):
    x, y = np.random.default_rng(0).lognormal(0, 2, (2, 60)) * [[ratio], [1]]
    unscaled = ArmComparison(Arm(x, PLAIN), Arm(y, PLAIN), POSITIVE).contrast().estimate(PLAIN.alpha)
    absolute, relative = stats.compare_means(*as_arms(x, y), PLAIN, POSITIVE, paired=False)
    scale = absolute.low / unscaled.low
    assert scale > 1.2
    assert absolute.high == pytest.approx(unscaled.high * (scale if unscaled.high > 0 else 1))
    assert absolute.p == relative.p == pytest.approx(unscaled.p)


def test_bell_shaped_values_are_not_scaled():
    x, y = np.random.default_rng(0).normal(5, 1, (2, 200))
    unscaled = ArmComparison(Arm(x, PLAIN), Arm(y, PLAIN), POSITIVE).contrast().estimate(PLAIN.alpha)
    assert stats.compare_means(*as_arms(x, y), PLAIN, POSITIVE, paired=False).absolute == unscaled


@pytest.mark.parametrize("bounds", [POSITIVE, stats.UNBOUNDED])
def test_constant_values_allow_for_an_unseen_user_who_differs_by_as_much(bounds):
    values, unseen_share = np.full(100, 5.0), 1 - 0.025 ** (1 / 100)
    mean = stats.mean(values, PLAIN, bounds)
    assert (mean.low, mean.high) == pytest.approx((5 - 5 * unseen_share, 5 + 5 * unseen_share))
    paired = stats.compare_means(values, values, PLAIN, bounds, paired=True).absolute
    assert (paired.low, paired.high) == pytest.approx((-5 * unseen_share, 5 * unseen_share))
    arms = stats.compare_means(*as_arms(values, values), PLAIN, bounds, paired=False).absolute
    gap = stats.gaps(values, np.arange(100) % 2, 2, PLAIN, bounds)[0]
    assert max(arms.low, gap.low) < paired.low < paired.high < min(arms.high, gap.high)


def test_zeros_with_no_upper_bound_show_nothing_of_a_size():
    zeros = np.zeros(100)
    mean = stats.mean(zeros, PLAIN, POSITIVE)
    difference = stats.compare_means(zeros, zeros, PLAIN, POSITIVE, paired=True).absolute
    assert mean.caveat.kind == difference.caveat.kind == "too-few-events"
    assert mean.high == difference.high == stats.sd(zeros, PLAIN, POSITIVE).high == inf
    by_group = zeros, np.arange(100) % 2, 2, PLAIN, POSITIVE
    assert stats.gaps(*by_group)[0].high == stats.worst_group(*by_group)[1].high == inf


def test_a_long_tail_scales_a_gaps_ends_too():
    by_group = np.random.default_rng(0).lognormal(0, 2, 120), np.arange(120) % 2, 2, PLAIN
    unscaled, gap = stats.gaps(*by_group)[0], stats.gaps(*by_group, POSITIVE)[0]
    assert gap.low / unscaled.low == pytest.approx(gap.high / unscaled.high)
    assert gap.low < 1.2 * unscaled.low < 0
    assert gap.p == pytest.approx(unscaled.p)
