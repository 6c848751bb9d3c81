import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from recreport.errors import UserError

ONLY = ["online"]
CLICKS = "online:click-through"


def impressions(users=400, seed=0):
    rng = np.random.default_rng(seed)
    user = np.repeat(np.arange(users), rng.geometric(0.1, users))
    click = rng.random(len(user)) < rng.beta(1, 4, users)[user]
    revenue = click * (rng.random(len(user)) < 0.3) * 10.0
    arm, device = np.where(user % 2, "new", "control"), np.where(user % 3, "phone", "desk")
    return pd.DataFrame(
        {
            "user": user,
            "arm": arm,
            "device": device,
            "click": click * 1,
            "conversion": revenue > 0,
            "revenue": revenue,
        }
    )


def test_an_impression_log_is_clustered_by_user(written):
    log = impressions()
    found = written(ONLY, online=log)
    model = smf.ols("click ~ arm", log).fit(cov_type="cluster", cov_kwds={"groups": log.user})
    assert found.row(CLICKS, "mean-difference", "new", versus="control").value == pytest.approx(
        model.params.iloc[1]
    )
    assert found.row(CLICKS, "t-test-p", "new", versus="control").value == pytest.approx(
        model.pvalues.iloc[1], abs=0.003
    )
    users = log[log.arm == "new"].groupby("user")
    assert found.row("online:conversion", "mean", "new").value == pytest.approx(users.conversion.any().mean())
    assert found.row("online:revenue", "mean", "new").value == pytest.approx(users.revenue.sum().mean())
    rates = log.groupby("arm").click.mean()
    lift = found.row(CLICKS, "relative-difference", "new", versus="control")
    assert lift.low < lift.value == pytest.approx(rates["new"] / rates["control"] - 1)


def test_per_user_totals_give_the_same_results_as_their_log(written):
    log = impressions()
    totals = log.assign(impressions=1).groupby(["user", "arm", "device"], as_index=False).sum()
    first, second = (
        [
            row
            for row in written(ONLY, online={"log": rows, "groups": "device"}).results.rows.all()
            if row.measure != "online"
        ]
        for rows in (log, totals)
    )
    assert repr(first) == repr(second)
    in_group = next(row for row in first if row[1:6] == (CLICKS, "mean", "new", "", "device=desk"))
    assert in_group.value == pytest.approx(log.query("arm == 'new' and device == 'desk'").click.mean())


def test_before_and_after_allows_for_days_and_claims_no_cause(written):
    rng = np.random.default_rng(1)
    day = np.repeat(np.arange(20), 1000)
    log = pd.DataFrame({"time": pd.Timestamp("2026-05-01") + pd.to_timedelta(day, "D")})
    log["click"] = rng.random(len(day)) < rng.uniform(0.1, 0.3, 20)[day]
    found = written(ONLY, online={"log": log, "launch": "2026-05-11"})
    difference = found.row(CLICKS, "mean-difference", "after", versus="before")
    assert difference.high - difference.low > 3 * 2 * 1.96 * np.sqrt(2 * 0.16 / 10_000)
    assert "Nothing was randomised" in found.text("summary")
    assert found.row("online", "sample-ratio-p") is None


def test_a_mismatch_is_an_alarm_unless_it_was_planned(written):
    log = pd.DataFrame({"arm": ["A"] * 900 + ["B"] * 100, "click": [0, 1] * 500, "user": range(1000)})
    summary = written(ONLY, online=log).text("summary")
    assert "Cannot tell." in summary and "do not fit an even split" in summary
    assert "fit the planned split" in written(
        ONLY, online={"log": log, "allocation": {"A": 90, "B": 10}}
    ).text("summary")
    with pytest.raises(UserError, match="at least two arms"):
        written(ONLY, online={"log": log, "allocation": {"A": 90}})


def test_users_in_both_arms_are_counted(written):
    log = impressions().assign(arm=lambda rows: np.where(rows.index % 2, "A", "B"))
    found = written(ONLY, online=log).row("online", "users-in-several-arms")
    assert found.value == (log.groupby("user").arm.nunique() > 1).sum()


def test_less_can_be_better(written):
    log = pd.DataFrame({"arm": ["A", "B"] * 50, "Page Turns": np.tile([9, 1, 8, 2], 25)})
    assert "clearly better" in written(ONLY, online={"log": log, "lower-is-better": "page_turns"}).text(
        "summary"
    )
    assert "clearly lower" in written(ONLY, online=log).text("summary")


def test_no_clicks_at_all(written):
    found = written(ONLY, online=impressions(30).assign(click=0))
    assert found.row(CLICKS, "t-test-p", "new", versus="control").value == 1
    assert found.row(CLICKS, "mean", "new").high > 0


def test_it_is_an_appendix_to_a_ranking_study(written, example):
    found = written(["estimates", "online"], **example, online=impressions())
    assert found.sections["online"].appendix and "Online:" in found.text("summary")


def test_cookie_cats(written, real_data):
    file = real_data("cookie-cats") / "cookie_cats.csv"
    found = written(ONLY, online={"log": file, "outcomes": "retention_7"})
    means = [found.row("online:retention_7", "mean", arm).value for arm in ("gate_30", "gate_40")]
    assert means == pytest.approx([0.190201, 0.182000], abs=1e-6)
    assert found.row("online:retention_7", "t-test-p", "gate_40", versus="gate_30").value == pytest.approx(
        0.0016, abs=1e-4
    )
    for study in found, written(["sample-ratio"], scores=file, paired=False):
        assert "sample-ratio p = 0.0087" in study.text("summary")


def test_open_bandit_logs(written, real_data):
    files = {policy: real_data("obd-men") / policy / "men.csv.gz" for policy in ("random", "bts")}
    logs = {policy: {"path": file, "columns": {"user": "none"}} for policy, file in files.items()}
    found = written(ONLY, online={"log": logs})
    assert [found.row(CLICKS, "mean", policy).value for policy in files] == [0.0046, 0.0069]
    assert "no user ids" in found.text("summary")


def test_groups_get_no_percentiles_of_a_linearised_ratio_and_latency_is_a_cost(written):
    log = impressions().assign(latency=1.5)
    found = written(ONLY, online={"log": log, "groups": ["device"], "outcomes": ["click-through", "latency"]})
    assert found.row(CLICKS, "mean", "new", group="device=desk")
    assert not found.row(CLICKS, "median", "new", group="device=desk")
    assert found.results.measures["online:latency"].higher_is_better is False


def test_the_page_sorts_the_other_outcomes_by_verdict(written):
    arm = np.repeat([0, 1], 100)
    noise = np.tile(np.arange(100) % 10, 2)
    log = pd.DataFrame({"user": range(200), "arm": np.array(["control", "new"])[arm], "revenue": noise})
    log = log.assign(gain=noise + 5 * arm, wait=noise + 5 * arm, scroll=noise - 5 * arm, steps=noise)
    outcomes = ["revenue", "gain", "wait", "scroll", "steps"]
    report = written(ONLY, online={"log": log, "outcomes": outcomes, "lower-is-better": "wait"})
    assert report.pages["online"].effects.on_other_measures == {
        "better": ["gain"],
        "worse": ["wait"],
        "lower": ["scroll"],
        "undecided": ["steps"],
    }
    sentence = "new is clearly better on gain; clearly worse on wait; clearly lower on scroll; not clearly"
    assert sentence in report.text("summary")
    (reading,) = report.results.readings
    assert "arm = arm" in reading and "outcomes: revenue, gain, wait, scroll, steps" in reading


def test_the_page_names_the_group_whose_effect_differs(written):
    user = np.arange(400)
    log = pd.DataFrame({"user": user, "arm": np.where(user % 2, "new", "control"), "old": user < 200})
    log["revenue"] = user % 7 + 10 * (log.old & (log.arm == "new"))
    clearest = written(ONLY, online={"log": log, "groups": "old"}).pages["online"].groups.clearest
    assert abs(clearest.estimate.value) == pytest.approx(10, abs=0.3)
    assert clearest.is_favourable == clearest.estimate.group.lower().endswith("true")
