import numpy as np

from recreport import stats


def test_a_gaps_interval_stays_within_what_the_bounds_allow():
    codes = np.repeat([0, 1], [20, 60])
    values = np.where(codes, 1.0, np.tile([0, 0, 0, 0.1], 20))
    values[0] = 1
    free, bounded = (stats.gaps(values, codes, 2, stats.Design(), *bounds)[0] for bounds in ([], [(0, 1)]))
    assert free.low < bounded.low == -1
    assert (bounded.value, bounded.high, bounded.p) == (free.value, free.high, free.p)
