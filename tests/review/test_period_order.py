"""Page one and the gates judge the latest period, so it must be the right one and its lists fresh."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport import UserError
from recreport.evidence.period_order import refuse_misordered
from recreport.inputs.ids import natural_order
from recreport.inputs.scenarios import _in_time_order


def ordered(periods):
    spelt = dict(zip(_in_time_order(periods, "file"), periods, strict=True))
    refuse_misordered(names := sorted(spelt, key=natural_order))
    return [spelt[name] for name in names]


@pytest.mark.parametrize(
    "periods",
    [
        "Q3 FY25|Q4 FY25|Q1 FY26",
        "Q4 FY25/26|Q1 FY26/27",
        "P12 FY2025|P01 FY2026",
        "Q4'25|Q1'26",
        "4Q25|1Q26",
        "H1 25|H2 25|H1 26",
        "FY25 W40|FY26 W39",
        "2025-W02|2026-W01",
        "25-W52|26-W01",
        "202011|202012|202101",
        "v1.3|v2.2",
        "1.9|2.8",
        "2025|2026|2027",
        "2620|2621|2622",
        "202620|202621|202720",
        "261027|261126",
        "20261021|20261120",
        "10.2026|40.2026",
        "PI 2 sprint 6|PI 3 sprint 1",
        "Week 4 (26 Jan)|Week 5 (2 Feb)|Week 6 (9 Feb)",
        "Week 1-2|Week 3-4",
        "week-1|week-2",
        "W-01|W-02",
        "2025 November|2025 December|2026 January",
        "2026-Mar|2026-Apr",
        "Week - 1|Week - 2",
        "1 before|2 after",
        "1 Dec|2 Jan",
        "1a|1b|2a",
        "2026-05-01 09:00|2026-05-02 08:00",
        "29/12/2025 - 04/01/2026|05/01/2026 - 11/01/2026",
        "Dec 29, 2025 - Jan 4, 2026|Jan 5, 2026 - Jan 11, 2026",
        "D1|D7|D30",
        "1 week|4 weeks",
        "1st week|3rd week",
        "29.12.25|05.01.26",
        "25/12/25|26/01/26",
        "01-NOV-26|01-DEC-26|01-JAN-27",
        "15-DEC-26|15-JAN-27",
        "0105|0112|0119",
        "09212026|09282026|10052026",
        "01102026|01112026|01122026",
        "20251231|20260101",
        "1970-01-01|1970-01-02",
        "1999-12|2000-01",
        "19991231|20000101",
    ],
)
def test_periods_are_put_in_the_order_of_time(periods):
    assert ordered(periods.split("|")) == periods.split("|")


@pytest.mark.parametrize(
    ("periods", "cause"),
    [
        ("W51-25|W52-25|W01-26", "larger unit"),
        ("KW 52/25|KW 1/26", "larger unit"),
        ("Q3 24/25|Q4 24/25|Q1 25/26|Q2 25/26", "larger unit"),
        ("Sprint 5 PI 2|Sprint 6 PI 2|Sprint 1 PI 3", "larger unit"),
        ("112025|122025|12026", "larger unit"),
        ("29122025|05012026", "larger unit"),
        ("11012026|12012026|01012027", "larger unit"),
        ("011.2026|012.2026|001.2027", "larger unit"),
        ("51.2026|52.2026|01.2027", "larger unit"),
        ("KW 51.26|KW 52.26|KW 01.27", "larger unit"),
        ("512026|522026|012027", "larger unit"),
        ("1126|1226|0127", "larger unit"),
        ("110126|120126|10127", "larger unit"),
        ("21092026|28092026|05102026", "end in the year"),
        ("21092026|28092026|5102026", "latest"),
        ("210926|280926|051026", "latest"),
        ("03012026|02022026", "end in the year"),
        ("2026-09-07|1970-01-01", "missing date"),
        ("2026-09|9999-12", "missing date"),
        ("20260907|19000101", "missing date"),
        ("20260907|0", "missing date"),
        ("30|31|1|2", "counting again"),
        ("1230|1231|0101", "counting again"),
        ("22:00|23:00|00:00", "counting again"),
        ("2025-W51|2025-W52|2025-W01", "counting again"),
        ("12月|1月", "new year"),
        ("Jan 25-31, 2026|Feb 1-7, 2026", "which comes first"),
        ("25-31 Jan 2026|1-7 Feb 2026", "latest"),
        ("25/12/29|26/01/05", "day and year"),
        ("26-Jan-05|26-Jan-12", "day and year"),
        ("9am|11am|1pm", "in words"),
        ("7d|14d|1m", "in words"),
        ("4th week of Jan 2026|1st week of Feb 2026", "in words"),
        ("2 weeks ago|1 week ago", "count back"),
        ("T-2|T-1|T-0", "count back"),
        ("-2|-1", "count back"),
        ("M-2|M-1", "count back"),
        ("D-14|D-7", "count back"),
        ("lag2|lag1", "count back"),
        ("t_minus_2|t_minus_1", "count back"),
        ("L2M|L1M", "count back"),
        ("last 30 days|last 7 days", "count back"),
        ("1 Okt 2025|1 Dez 2025", "in words"),
        ("27 Okt 2025|3 Nov 2025", "in words"),
        ("2025 Spring|2025 Fall", "in words"),
    ],
)
def test_periods_that_would_be_out_of_order_are_refused(periods, cause):
    with pytest.raises(recreport.UserError, match=cause):
        ordered(periods.split("|"))


@pytest.mark.parametrize("name", ["2025-12-29/2026-01-04", "2025-12-29 - 01-04", "Jan 5-11, 2026"])
def test_a_range_of_days_is_not_read_as_a_time_of_day(name):
    assert _in_time_order([name], "file") == [name]


def test_a_year_in_its_own_column_may_show_that_periods_wrap():
    rows = pd.DataFrame({"user": "u", "item": list("abcd"), "period": ["Q1", "Q2", "Q3", "Q4"]})
    assert len(recreport.score(rows, {"A": rows.assign(year=2026)}, ["recall"]))
    with pytest.raises(recreport.UserError, match="by 'year', the periods in 'period' run over"):
        recreport.score(rows, {"A": rows.assign(year=[2026, 2026, 2025, 2025])}, ["recall"])


def test_a_truth_by_day_is_told_to_take_the_periods_of_the_lists():
    rows = pd.DataFrame({"user": "u", "item": ["a", "b"], "period": ["2026-04-03", "2026-05-09"]})
    with pytest.raises(recreport.UserError, match="dated more finely"):
        recreport.score(rows, {"A": rows.assign(period=["2026-04", "2026-05"])}, ["recall"])


@pytest.mark.parametrize("kind", ["copied", "renewed", "given once", "still apt"])
def test_lists_copied_from_an_earlier_period_are_stale(written, kind):
    users = np.arange(60)
    first = pd.DataFrame({"user": users, "item": users, "period": 1})
    second = first.assign(item=np.roll(users, 1), period=2)
    fresh, copied = pd.concat([first, second]), pd.concat([first, first.assign(period=2)])
    old = {
        "renewed": pd.concat([first, second.assign(item=users[::-1])]),
        "given once": first[["user", "item"]],
    }
    systems = {"Old": old.get(kind, copied), "New": fresh}
    truth = copied if kind == "still apt" else fresh
    results = written(["estimates", "threats"], truth=truth, systems=systems, metrics=["rr"]).results
    assert ("stale-lists" in [threat.name for threat in results.threats]) == (kind == "copied")


def test_a_date_key_in_the_truth_is_offered_as_the_period():
    rows = pd.DataFrame({"user": "u", "item": ["a", "b"], "yearweek": [202652, 202701]})
    with pytest.raises(recreport.UserError, match=r"columns: \{period: yearweek\}"):
        recreport.score(rows, {"A": rows[["user", "item"]]}, ["recall"])


def test_blank_users_may_be_visitors_who_count():
    rows = pd.DataFrame({"user": ["u", None], "item": ["a", "b"]})
    with pytest.raises(recreport.UserError, match="not signed in"):
        recreport.score(rows, {"A": rows[:1]}, ["recall"])


@pytest.mark.parametrize("heading", ["weeks_ago", "MonthsBack", "week_offset"])
def test_a_heading_may_say_that_periods_count_back(heading):
    rows = pd.DataFrame({"user": "u", "item": ["a", "b"], heading: [1, 2]})
    source = {"frame": rows, "columns": {"period": heading}}
    with pytest.raises(recreport.UserError, match="may count back"):
        recreport.score(source, {"A": source}, ["recall"])


@pytest.mark.parametrize(
    ("column", "times"),
    [
        ("week_start", ["2026-05-04", "2026-05-11"]),
        ("date", [20260504, 20260511]),
        ("timestamp", [1777900000, 1778900000]),
        ("event_ts", pd.to_datetime(["2026-05-04 10:00", "2026-05-11 09:00"])),
    ],
)
def test_dates_may_show_that_periods_count_back(column, times):
    rows = pd.DataFrame({"user": "u", "item": ["a", "b"], "period": [1, 2]})
    assert len(recreport.score(rows.assign(**{column: times}), {"A": rows}, ["recall"]))
    with pytest.raises(recreport.UserError, match="'1' comes after '2'"):
        recreport.score(rows.assign(**{column: times[::-1]}), {"A": rows}, ["recall"])


def test_periods_that_one_job_filled_in_may_come_in_any_order():
    rows = pd.DataFrame({"user": "u", "item": ["a", "b"], "period": [1, 2]})
    filled = rows.assign(created_at=["2026-05-04 10:05", "2026-05-04 10:00"])
    assert len(recreport.score(filled, {"A": rows}, ["recall"]))


def test_a_range_beside_a_list_is_a_period_and_no_list():
    weeks = ["[2026-09-07,2026-09-14)", "[2026-09-14,2026-09-21)"]
    truth = pd.DataFrame({"user": "u", "item": ["1", "5"], "period": weeks})
    run = pd.DataFrame({"user": "u", "items": ["{1,2,3}", "{4,5,6}"], "period": weeks})
    assert recreport.score(truth, {"A": run}, ["rr"])["value"].mean() == 0.75


@pytest.mark.parametrize(
    "periods", ["2026.08|2026.09|2026.1", "2026.1|2026.11|2026.12", "2026.18|2026.19|2026.2", "1.8|1.9|1.1"]
)
def test_a_period_that_lost_its_last_zero_is_refused(periods):
    with pytest.raises(UserError, match="loses its 0"):
        ordered(periods.split("|"))


@pytest.mark.parametrize(
    "periods", ["2025.11|2025.12|2026.1", "2026.1|2026.9|2026.10", "2026.1|2026.2|2026.9", "2.0|2.1|2.9"]
)
def test_unpadded_periods_keep_their_order(periods):
    assert ordered(periods.split("|")) == periods.split("|")
