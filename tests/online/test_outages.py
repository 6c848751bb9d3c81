import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.stats.outages import silent_parts

ONLY = ["online"]


def log(gain=0.0):
    """Each of 400 users pays on each of 6 days, and the arms' users pay alike but for `gain`."""
    user, day = np.divmod(np.arange(2400), 6)
    return pd.DataFrame(
        {
            "user": user,
            "arm": np.where(user % 2, "new", "control"),
            "date": [f"2026-05-0{one + 1}" for one in day],
            "device": np.where(user // 2 % 4, "web", "ios"),
            "revenue": 10.0 + (user // 2 + day) % 5 + gain * (user % 2),
        }
    )


def threats(report):
    return [threat.name for threat in report.results.threats]


@pytest.mark.parametrize("gain", [0, 5])
@pytest.mark.parametrize("lost", ["date == '2026-05-06'", "date == '2026-05-03'", "device == 'ios'"])
@pytest.mark.parametrize("has_rows", [True, False])
def test_a_verdict_must_hold_without_what_one_arm_lost(written, gain, lost, has_rows):
    rows = log(gain)
    is_lost = rows.eval(f"arm == 'control' and {lost}")
    rows = rows.assign(revenue=rows.revenue * ~is_lost) if has_rows else rows[~is_lost]
    report = written(ONLY, online={"log": rows, "groups": ["device"]})
    assert threats(report) == ["lost-data", *["uneven-assignment"] * ("ios" in lost and not has_rows)]
    assert report.results.threats[0].rechecked[0].value == pytest.approx(gain * (6 if "ios" in lost else 5))
    assert ("new is better" in report.text("summary").replace("*", "")) == bool(gain)


def test_a_day_that_every_arm_lacks_and_an_arms_own_label_are_no_threat(written):
    rows = log().query("date != '2026-05-03'").assign(build=lambda rows: rows.arm + rows.device)
    assert not threats(written(ONLY, online=rows))


def test_subtotals_are_not_added_to_their_parts(written):
    totals = log().groupby(["user", "arm"], as_index=False).revenue.sum()
    rows = pd.concat([log(), totals])
    with pytest.raises(UserError, match="blank 'date' hold the sum"):
        written(ONLY, online=rows)
    report = written(ONLY, online={"log": {"frame": rows, "where": {"date": "(filled)"}}})
    assert report.row("online:revenue", "mean", "new").value == pytest.approx(72)
    written(ONLY, online=pd.concat([log(), totals.assign(revenue=3)]))


@pytest.mark.parametrize("where", ["date == '2026-05-06'", "device == 'ios'"])
def test_a_verdict_must_hold_without_the_part_that_one_arm_has_in_cents(written, where):
    rows = log()
    rows.loc[rows.eval(f"arm == 'new' and {where}"), "revenue"] *= 100
    report = written(ONLY, online=rows)
    assert threats(report) == ["different-scales"]
    assert report.results.threats[0].rechecked[0].value == pytest.approx(0)
    assert "Cannot tell" in report.text("summary")


@pytest.mark.parametrize("gain", [0, 5])
@pytest.mark.parametrize("left", [0, 0.3])
def test_lost_outcomes_are_found_by_the_day_of_assignment(written, gain, left):
    rows = log(gain).assign(user=range(2400)).rename(columns={"date": "assigned_at"})
    assert not threats(written(ONLY, online=rows))
    rows.loc[rows.eval("arm == 'control' and assigned_at == '2026-05-03'"), "revenue"] *= left
    report = written(ONLY, online=rows)
    assert threats(report) == ["lost-data"]
    assert report.results.threats[0].rechecked[0].value == pytest.approx(gain)
    assert ("Cannot tell" in report.text("summary")) == (not gain)


def test_cents_are_found_by_the_day_of_assignment(written):
    rows = log().assign(user=range(2400)).rename(columns={"date": "assigned_at"})
    rows.loc[rows.eval("arm == 'new' and assigned_at == '2026-05-06'"), "revenue"] *= 100
    assert threats(written(ONLY, online=rows)) == ["different-scales"]


def test_a_day_on_which_one_arm_logged_only_clicks_is_lost(written):
    rows = log().assign(click=lambda rows: (rows.revenue == 10).astype(int)).drop(columns="revenue")
    report = written(ONLY, online=rows.query("arm == 'control' or click == 1 or date != '2026-05-03'"))
    assert threats(report) == ["lost-data"]
    assert report.results.threats[0].rechecked[0].value == pytest.approx(0)


@pytest.mark.parametrize("gain", [0, 5])
@pytest.mark.parametrize("lost", ["date == '2026-05-03'", "device == 'ios'"])
@pytest.mark.parametrize("has_rows", [True, False])
def test_a_verdict_must_hold_without_the_part_of_which_one_arm_lost_most(written, gain, lost, has_rows):
    rows = log(gain)
    is_lost = rows.eval(f"arm == 'control' and {lost}") & ((rows.user // 8 + rows.index % 6) % 6 > 0)
    rows = rows.assign(revenue=rows.revenue * ~is_lost) if has_rows else rows[~is_lost]
    report = written(ONLY, online=rows)
    assert threats(report)[0] == "lost-data"
    assert report.results.threats[0].rechecked[0].value == pytest.approx(gain * (6 if "ios" in lost else 5))
    assert ("new is better" in report.text("summary").replace("*", "")) == (
        bool(gain) and len(threats(report)) == 1
    )


def test_a_fair_gain_on_one_platform_alone_stands(written):
    rows = log()
    rows.loc[rows.eval("arm == 'new' and device == 'ios'"), "revenue"] *= 1.6
    assert not threats(written(ONLY, online=rows))


def test_rows_lost_throughout_are_not_called_a_ramp_up(written):
    rows = log()
    kept = (rows.arm == "control") | (np.random.default_rng(0).random(len(rows)) < 0.6)
    (threat,) = written(ONLY, online=rows[kept]).results.threats
    assert "the users of new have fewer rows" in threat.finding


@pytest.mark.parametrize("gain", [0, 1])
def test_a_verdict_must_hold_without_one_arms_bots(written, gain):
    user = np.arange(1000)
    is_new, is_bot = user % 2 == 1, (user < 24) & (user % 2 == 0)
    rows = pd.DataFrame({"user": user, "arm": np.where(is_new, "new", "control")})
    rows = rows.assign(impressions=np.where(is_bot, 400, 10), clicks=np.where(is_bot, 0, 2 + gain * is_new))
    report = written(ONLY, online=rows)
    assert threats(report) == ["extreme-users"]
    assert report.results.threats[0].rechecked[0].value == pytest.approx(gain / 10)
    assert ("new is better" in report.text("summary").replace("*", "")) == bool(gain)
    assert not threats(written(ONLY, online=rows.assign(impressions=np.where(user < 24, 400, 10))))


@pytest.mark.parametrize(
    ("column", "short", "long"),
    [
        ("window_days", 7, 14),
        ("end_date", "2026-05-07", "2026-05-14"),
        ("attribution_window", "1d_click", "7d_click"),
        ("conversion_window", "24h", "7 days"),
    ],
)
def test_arms_that_were_observed_for_different_times_get_no_verdict(written, column, short, long):
    rows = log(5)
    report = written(ONLY, online=rows.assign(**{column: np.where(rows.arm == "new", long, short)}))
    assert threats(report) == ["uneven-windows"]
    assert "Cannot tell" in report.text("summary")
    assert not threats(written(ONLY, online=rows.assign(**{column: np.where(rows.user < 99, long, short)})))


def test_a_shorter_window_shows_in_the_days_since_entry(written):
    rows = log()
    since, entry = rows.index % 6, rows.user // 2 % 20
    rows["date"] = pd.Timestamp("2026-05-01") + pd.to_timedelta(entry + since, "D")
    report = written(ONLY, online=rows[(rows.arm == "new") | (since < 4)])
    assert threats(report) == ["uneven-windows"]
    assert report.results.threats[0].rechecked[0].value == pytest.approx(0)


def summary_of(written, new_rate, lost_arm=None):
    """Control converts 25% of users. An arm may lose its conversions on the last 3 of 12 days."""
    user = np.arange(2400)
    arm, day, turn = np.where(user % 2, "new", "control"), user // 2 % 12 + 1, user // 24
    converts = (turn < np.where(arm == "new", new_rate, 25)) & ~((arm == lost_arm) & (day > 9))
    dates = [f"2026-05-{one:02}" for one in day]
    rows = pd.DataFrame({"user": user, "arm": arm, "date": dates, "conversion": converts * 1})
    return written(ONLY, online=rows).text("summary").replace("*", "")


def test_page_one_gives_no_size_that_an_outage_moved_out_of_its_interval(written):
    assert "60% higher" in summary_of(written, 40)
    summary = summary_of(written, 40, "control")
    assert "new is better" in summary and "% higher" not in summary


def test_a_gain_that_an_outage_hides_is_not_put_down_to_chance(written):
    assert "to call" in summary_of(written, 25)
    summary = summary_of(written, 33, "new")
    assert "Cannot tell" in summary and "to call" not in summary


@pytest.mark.parametrize(("days", "expected"), [([9, 10, 11, 12, 13], 5), ([3, 13], 0)])
def test_silent_days_in_a_row_count_together(days, expected):
    counts = np.full((2, 14), 10)
    counts[0, days] = 0
    assert silent_parts(counts, np.full((2, 14), 100), 0.0005, is_ordered=True).sum() == expected
