import numpy as np
import pandas as pd
import pytest

WHALE = 98_765.43


def spending(users=90):
    amounts = np.random.default_rng(0).gamma(2, 20, users) * (np.arange(users) % 3 > 0)
    amounts[1] = WHALE
    return pd.DataFrame({"user": range(users), "arm": ["control", "new"] * (users // 2), "revenue": amounts})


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
    assert report.row(measure, "max", "new") is None
    assert report.row(measure, "min", "new").value == 0
    assert {curve.x[-1] for curve in report.results.curves.select("ecdf")} == {100_000}


def test_an_extreme_that_enough_people_share_is_published(written):
    log = spending()
    report = written(["online"], online=log.assign(revenue=log.revenue.clip(upper=20)))
    assert report.row("online:revenue", "max", "new").value == 20
    assert (
        written(["online"], online=log, min_group_size=1).row("online:revenue", "max", "new").value == WHALE
    )
