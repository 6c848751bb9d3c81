"""Arms that hold different kinds of users, or the same users."""

import numpy as np
import pandas as pd
import pytest

import recreport


def users(gain=0.0):
    """People pay 10 more on iOS, which has 75% of the new arm and 25% of the other."""
    user = np.arange(800)
    is_new = user % 2 == 1
    is_ios = (user // 2 % 4 == 0) != is_new
    return pd.DataFrame(
        {
            "user": user,
            "arm": np.where(is_new, "new", "control"),
            "device": np.where(is_ios, "ios", "web"),
            "revenue": 5.0 + user // 8 % 5 + 10 * is_ios + gain * is_new,
        }
    )


def judged(written, rows, **settings):
    report = written(["online"], online={"log": rows, **settings})
    difference = report.row("online:revenue", "mean-difference", "new", versus="control")
    return report.results.threats, report.results.claim(difference).verdict


@pytest.mark.parametrize(("gain", "verdict"), [(0, "cannot tell"), (8, "better")])
def test_a_verdict_must_hold_between_arms_with_the_same_mix(written, gain, verdict):
    (threat,), found = judged(written, users(gain))
    assert (threat.name, found) == ("uneven-assignment", verdict)
    assert threat.rechecked[0].value == pytest.approx(gain, abs=0.3)


def test_a_column_that_the_arm_may_change_counts_only_as_a_group(written):
    rows = users().rename(columns={"device": "plan"})
    assert judged(written, rows) == ([], "better")
    assert judged(written, rows, groups=["plan"])[1] == "cannot tell"
    assert judged(written, rows.assign(platform=rows.arm)) == ([], "better")


@pytest.mark.parametrize(("gain", "verdict"), [(0, "cannot tell"), (8, "better")])
def test_a_verdict_must_hold_whichever_arm_shared_users_belong_to(written, gain, verdict):
    user = np.arange(800)
    rows = users()[["user", "arm"]].assign(revenue=5.0 + user // 2 % 5 + gain * (user % 2))
    crossed = rows[:80:2].assign(arm="new", revenue=30.0)
    (threat,), found = judged(written, pd.concat([rows, crossed]))
    assert (threat.name, found) == ("several-arms", verdict)
    assert gain - 0.3 < threat.rechecked[0].low < gain


def test_everyone_may_be_in_both_arms(written):
    rows = users(8).drop(columns="device")
    assert judged(written, rows.assign(user=rows.user // 2)) == ([], "better")


def test_a_few_users_in_both_arms_leave_a_safe_margin_met():
    rows = users()[["user", "arm"]].assign(revenue=5.0 + np.arange(800) // 2 % 5)
    log = pd.concat([rows, rows[:10:2].assign(arm="new")])
    (gate,) = recreport.evaluate(online=log, gates=[{"no-worse-than": "control", "margin": "5%"}]).gates
    assert gate.verdict == "pass"


def with_past():
    """The new arm has the later half of the accounts, and gains 8."""
    user = np.arange(800)
    rows = users(8)[["user", "arm"]].assign(revenue=5.0 + user // 2 % 5 + 8 * (user % 2))
    return rows.assign(assigned_at="2026-05-01"), user // 2 + 400 * (user % 2)


@pytest.mark.parametrize("name", ["pre_revenue", "Revenue before", "pre_period_visits", "signup_date"])
def test_arms_that_differed_before_the_experiment_get_no_verdict(written, name):
    def spelt(days):
        return pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D") if name == "signup_date" else days

    rows, past = with_past()
    (threat,), verdict = judged(written, rows.assign(**{name: spelt(past)}))
    assert (threat.name, verdict) == ("unbalanced-covariate", "cannot tell")
    assert judged(written, rows.assign(**{name: spelt(past % 400)})) == ([], "better")


def test_what_an_arm_may_have_caused_is_no_history(written):
    rows, past = with_past()
    caused = {
        "pre_tax_revenue": 0.8 * rows.revenue + past / 1000,
        "signup_date": pd.Timestamp("2026-05-01") + pd.to_timedelta(past, "h"),
        "pre_revenue": np.where(rows.revenue > 7, past, np.nan),
    }
    assert judged(written, rows.assign(**caused)) == ([], "better")


@pytest.mark.parametrize("name", ["revenue_prior_30d", "pre_28d_revenue", "Revenue 4 weeks before"])
def test_a_history_may_name_its_window(written, name):
    rows, past = with_past()
    assert judged(written, rows.assign(**{name: past}))[1] == "cannot tell"
    assert judged(written, rows.assign(**{name: past % 400}, revenue_30d=past)) == ([], "better")


def test_arms_must_share_their_app_versions_unless_the_version_is_the_arm(written):
    rows = users().rename(columns={"device": "app_version"})
    assert judged(written, rows)[1] == "cannot tell"
    assert judged(written, rows.assign(app_version=np.where(rows.arm == "new", "5.2.0", "5.1.0"))) == (
        [],
        "better",
    )
    assert judged(written, users(8).rename(columns={"device": "app_version"}))[1] == "better"


def test_arms_with_no_device_in_common_get_no_verdict(written):
    rows = users(8)
    (threat,), found = judged(written, rows.assign(device=np.where(rows.arm == "new", "ios", "web")))
    assert (threat.name, found) == ("uneven-assignment", "cannot tell")
    assert judged(written, rows.assign(device=rows.arm)) == ([], "better")


@pytest.mark.parametrize("column", ["is_new_user", "traffic_source"])
def test_how_users_came_is_a_trait(written, column):
    assert judged(written, users().rename(columns={"device": column}))[1] == "cannot tell"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (["free", "pro"], ["pro", "pro"], "cannot tell"),
        (["free", "free"], ["free", "pro"], "better"),
        (["free", "free"], ["pro", "pro"], "better"),
    ],
)
def test_an_arm_may_add_a_plan_but_not_lack_one(written, old, new, verdict):
    rows = users().drop(columns="device")
    half = rows.user // 2 % 2
    rows["plan"] = np.where(rows.arm == "new", np.take(new, half), np.take(old, half))
    rows["revenue"] = 5.0 + rows.user // 8 % 5 + 3 * (rows.plan == "pro")
    assert judged(written, rows)[1] == verdict
