import numpy as np
import pandas as pd
import pytest

from recreport.stats import Design
from recreport.stats.tails import crowded_range, smooth_tails

WHALE = 98_765.43


def spending(users=90):
    amounts = np.random.default_rng(0).gamma(2, 20, users) * (np.arange(users) % 3 > 0)
    amounts[1] = WHALE
    return pd.DataFrame({"user": range(users), "arm": ["control", "new"] * (users // 2), "revenue": amounts})


def numbers_in_curves(results):
    return np.abs([number for curve in results.curves.all() for number in curve.x])


def numbers_in(results):
    rows = [number for row in results.rows.all() for number in (row.value, row.low, row.high)]
    return np.abs(rows + [number for curve in results.curves.all() for number in curve.x])


@pytest.mark.parametrize("kind", ["online", "scores"])
def test_no_row_or_axis_gives_the_largest_spenders_amount(written, kind):
    log = spending()
    if kind == "online":
        measure, report = "online:revenue", written(["online"], online=log)
    else:
        scores = log.rename(columns={"arm": "system"}).assign(user=log.user // 2, side=log.user // 2 % 2)
        only = ["estimates", "distribution", "differences", "subgroups"]
        measure, report = "revenue", written(only, scores=scores, user_groups=["side"])
    assert not np.isclose(numbers_in(report.results), WHALE).any()
    assert not report.row(measure, "max", "new").has_value
    assert report.row(measure, "min", "new").value == 0
    assert report.results.curves.select("ecdf") and numbers_in_curves(report.results).max() < 1000


def test_an_extreme_that_enough_people_share_is_published(written):
    log = spending()
    report = written(["online"], online=log.assign(revenue=log.revenue.clip(upper=20)))
    assert report.row("online:revenue", "max", "new").value == 20
    assert (
        written(["online"], online=log, min_group_size=1).row("online:revenue", "max", "new").value == WHALE
    )


@pytest.mark.parametrize("users", [12, 25, 60, 150])
def test_every_percentile_and_end_of_its_interval_has_ten_people_on_each_side(written, long, users):
    gain = np.random.default_rng(0).gamma(2, 20, users)
    report = written(["estimates", "distribution"], scores=long({"A": gain}))
    rows = [report.row("gain", statistic, "A") for statistic in ("p10", "median", "p90")]
    assert [row.has_value for row in rows] == [users > 100, users > 18, users > 100]
    for number in (number for row in rows for number in (row.value, row.low, row.high)):
        if np.isfinite(number) and number != 0:
            assert min((gain <= number).sum(), (gain >= number).sum()) >= 10
    assert bool(report.results.curves.select("ecdf")) == (users > 18)
    assert "nan" not in report.text("distribution").split()


def test_one_users_many_rows_are_no_crowd():
    values, user = np.r_[np.arange(30.0), np.full(20, 99)], np.r_[np.arange(30), np.full(20, 30)]
    assert crowded_range(values, Design(user=user), 10) == (9, 21)


def test_drawn_tails_keep_their_side_of_zero_and_do_not_follow_an_outlier():
    values = np.r_[-3, -0.5, 0, np.linspace(1, 5, 40), 50]
    drawn = smooth_tails(values, Design(), 10)
    assert np.array_equal(np.sign(drawn), np.sign(values)) and np.array_equal(drawn[9:-9], values[9:-9])
    assert np.array_equal(drawn, smooth_tails(np.r_[values[:-1], WHALE], Design(), 10))


def test_the_best_served_users_score_is_no_row_and_no_end_of_an_axis(written):
    users = np.arange(60)
    truth = pd.DataFrame({"user": users, "item": np.r_[2, 5 + users[1:] % 5]})
    lists = pd.DataFrame({"user": users.repeat(10), "item": np.tile(np.arange(10), 60)})
    lists["rank"] = lists.item + 1
    report = written(["estimates", "distribution"], truth=truth, systems={"A": lists}, metrics=["rr"])
    assert not report.row("rr", "max", "A").has_value and report.row("rr", "min", "A").value == 0.1
    assert not np.isclose(numbers_in(report.results), 1 / 3).any()


def test_a_cap_at_a_percentile_among_the_largest_few_is_not_given(written):
    report = written(["online"], online={"log": spending(), "caps": {"revenue": "99%"}})
    assert not report.row("online:revenue", "cap").has_value
    assert "counts up to its cap" in report.text("online")


@pytest.mark.parametrize("statistic", ["max", "p90"])
def test_a_gate_on_a_withheld_number_is_inconclusive(written, long, statistic):
    scores = long({"A": np.linspace(1, 2, 30), "B": np.linspace(2, 1, 30)})
    report = written(scores=scores, gates=[{"statistic": statistic, "at-most": 5}])
    assert "Release gates: inconclusive" in report.text("summary")
