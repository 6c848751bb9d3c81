import pandas as pd
import pytest

import recreport
from recreport.inputs import read_scores
from recreport.inputs.dates import iso_labels
from recreport.study import Source


@pytest.mark.parametrize("labels", [["Jan-26", "Dec-25"], ["January 26", "Dec '25"], ["46023", "45992"]])
def test_a_spreadsheets_months_are_dates(labels):
    assert iso_labels(labels) == ["2026-01", "2025-12"]


@pytest.mark.parametrize(
    "labels",
    [["Apr-22", "Apr-29"], ["Jan-26"], ["Jul-31", "Aug-31"], ["Jan-01", "Feb-01"], ["20261", "20262"]],
)
def test_days_of_a_month_and_numbered_weeks_are_left_alone(labels):
    assert iso_labels(labels) == labels


def test_a_system_that_is_respelt_in_one_period_is_named():
    truth = pd.DataFrame({"user": range(40), "item": 1, "period": ["2026-01", "2026-02"] * 20})
    lists = truth.assign(rank=1, model=["new", "NEW"] * 20)
    with pytest.raises(recreport.UserError, match="differ only in letter case"):
        recreport.evaluate(truth=truth, systems=lists)


def test_a_number_that_is_as_likely_a_day_is_not_made_a_year():
    assert iso_labels(["Jan 25", "Feb 25"]) == ["Jan 25", "Feb 25"]


@pytest.mark.parametrize(
    ("labels", "periods"),
    [
        (["2025-01", "Jan-25", "Feb-25"], {"2025-01", "2025-02"}),
        (["Week 1", "week01", "Week 2"], {"Week 1", "Week 2"}),
    ],
)
def test_one_period_may_be_spelt_in_two_ways(labels, periods):
    scores = pd.DataFrame({"user": range(60), "period": labels * 20, "A": 0.1, "B": 0.2})
    assert {one.period for one in read_scores(Source(frame=scores)).scenarios} == periods
