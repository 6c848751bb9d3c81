import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.results import ANY, SOME


def months(values, **columns):
    return pd.concat(
        pd.DataFrame(
            {"system": "Live", "period": f"2026-0{month}", "user": np.arange(len(gain)), "gain": gain}
            | columns
        )
        for month, gain in enumerate(values, 1)
    )


@pytest.mark.parametrize(
    ("last", "sentence"),
    [
        ((0, 1), "neither the mean nor the distribution of gain clearly changed"),
        ((0, 1.4), "to 2026-03, the distribution of Live's gain shifted with no clear change in its mean"),
        ((-0.5, 1), "Live's mean gain clearly fell"),
    ],
)
def test_the_headline_tells_a_shift_from_a_move(written, last, sentence):
    rng = np.random.default_rng(0)
    scores = months([*rng.normal(size=(2, 1000)), rng.normal(*last, 1000)])
    headline = written(["monitoring"], scores=scores).text("monitoring", "answer")
    assert sentence in headline
    assert ("shifted" in headline) == (last[1] != 1)


def test_no_period_or_group_in_one_is_small(written):
    rng = np.random.default_rng(1)
    scores = months([rng.random(n) for n in (90, 4, 90, 63, 2)])
    scores["plan"] = np.array(["free", "paid", "trial"])[scores.user // 30]
    report = written(["monitoring"], scores=scores, user_groups=["plan"])
    assert report.pages["monitoring"].periods == [
        "2026-01",
        "2026-02 to 2026-03",
        "2026-04 to 2026-05",
    ]
    gaps = report.results.rows.select("gap", group=SOME, scenario=ANY)
    assert len(gaps) == 6
    assert min(row.n for row in gaps) >= 30


def test_turnover_and_exposure_from_dated_files(written, tmp_path):
    for month, users, items in (("2026-01", range(30), "abcd"), ("2026-02", range(10, 45), "abce")):
        lists = pd.DataFrame([(user, item) for user in users for item in items], columns=["user", "item"])
        lists.to_csv(tmp_path / f"recs-{month}.csv", index=False)
        lists[lists.item == "a"].to_csv(tmp_path / f"truth-{month}.csv", index=False)
    report = written(
        ["monitoring"],
        truth=tmp_path / "truth-{period}.csv",
        items=pd.DataFrame({"item": list("abcdefghij")}),
        systems={"Live": tmp_path / "recs-{period}.csv"},
    )
    turnover = report.row("turnover", "mean", "Live", scenario="period=2026-02")
    assert (turnover.value, turnover.n) == (0.25, 20)
    coverage = report.results.rows.select("cumulative-coverage", scenario=SOME)
    assert [row.value for row in coverage] == [0.4, 0.5]
    assert "25% under Live" in report.text("monitoring")


def test_a_periods_gini_has_the_interval_of_a_study_of_that_period(written):
    pairs = pd.DataFrame({"user": range(60), "item": np.random.default_rng(0).geometric(0.2, 60)})
    weeks = pd.concat([pairs.assign(period=1), pairs.assign(period=2)])
    latest = written(["monitoring"], truth=weeks, systems={"A": weeks}).row(
        "exposure", "gini", "A", scenario="period=2"
    )
    alone = written(["exposure"], truth=pairs, systems={"A": pairs}).row("exposure", "gini", "A")
    assert (latest.value, latest.low, latest.high) == pytest.approx((alone.value, alone.low, alone.high))


def test_turnover_of_a_stochastic_run_follows_each_users_first_list(written):
    truth = pd.DataFrame([(p, u, "a") for p in (1, 2) for u in range(12)], columns=["period", "user", "item"])
    rows = [(p, u, s, i) for p in (1, 2) for u in range(12) for s in (1, 2) for i in ("ab", "ac")[p - 1]]
    run = pd.DataFrame(rows, columns=["period", "user", "sample", "item"])
    report = written(
        ["monitoring"], truth=truth, items=pd.DataFrame({"item": list("abc")}), systems={"A": run}
    )
    assert report.row("turnover", "mean", "A", scenario="period=2").value == 0.5


@pytest.mark.parametrize("name", ["a{}, seed=2", "a, repetition={}", "a, period={}"])
def test_a_period_may_be_named_like_a_scenario(written, name):
    plain = months(np.random.default_rng(0).normal(size=(2, 50)))
    names = {f"2026-0{month}": name.format(month) for month in (1, 2)}
    sections = ["monitoring", "repetitions"]
    expected = written(sections, scores=plain)
    report = written(sections, scores=plain.replace({"period": names}))
    assert [row.value for row in report.results.rows.all()] == pytest.approx(
        [row.value for row in expected.results.rows.all()], nan_ok=True
    )
    for usual, odd in names.items():
        mean = expected.row("gain", "mean", "Live", scenario=f"period={usual}").value
        assert report.row("gain", "mean", "Live", scenario=f"period={odd}").value == mean


def test_a_period_in_which_few_have_both_scores_is_merged(written):
    rng = np.random.default_rng(0)
    old, new = (months(rng.random((3, 20))).assign(system=name) for name in ("Old", "New"))
    old.loc[(old.period == "2026-01") & (old.user < 8), "gain"] = np.nan
    new.loc[(new.period == "2026-01") & (new.user > 11), "gain"] = np.nan
    report = written(["monitoring"], scores=pd.concat([old, new]))
    assert report.pages["monitoring"].periods == ["2026-01 to 2026-02", "2026-03"]
    assert "on 20 users, with 3 periods pooled." in report.text("summary")


def two_systems(leads, users=800):
    rng = np.random.default_rng(0)
    old = months(rng.normal(size=(len(leads), users)))
    new = months([rng.normal(lead, 1, users) for lead in leads]).assign(system="New")
    return pd.concat([old, new])


def test_page_one_opens_with_a_candidate_that_trails_in_the_latest_period():
    settings = {"scores": two_systems([0.4, 0.4, 0.4, -0.3]), "higher_is_better": ["gain"], "resamples": 100}
    answer, *findings = recreport.evaluate(**settings).summary
    assert answer.startswith("New is worse than Live in the latest period (2026-04)")
    assert "Pooling all 4 periods hides this" in answer
    assert "From 2026-03 to 2026-04, New's gain clearly fell against Live's" in findings[0]
    assert all("pooled" in text for text in findings if "clearly better" in text)


def test_a_steady_lead_that_one_period_cannot_show_is_still_in_the_answer(written):
    report = written(["estimates", "monitoring"], scores=two_systems([0.3] * 5 + [0.05], 200))
    assert "With all 6 periods pooled, it is clearly" in report.text("monitoring", "answer")


def test_two_segments_that_improve_while_their_mix_shifts_do_not_read_as_a_fall(written):
    rng = np.random.default_rng(0)
    tables = []
    for period, (free, gain) in enumerate([(600, 0), (1400, 0.1)], 1):
        is_free = np.arange(2000) < free
        columns = {"plan": np.where(is_free, "free", "paid"), "gain": rng.normal(2.0 - is_free + gain, 0.5)}
        tables.append(pd.DataFrame(columns | {"system": "Live", "period": period}))
    scores = pd.concat(tables).assign(user=np.arange(4000))
    report = written(["monitoring"], scores=scores, user_groups=["plan"])
    answer = report.text("monitoring", "answer")
    assert "fell from 1 to 2 because the mix of users changed" in answer and "clearly fell" not in answer
    assert "from 30% to 70%" in answer and "Within the groups by plan, it clearly rose" in answer
    keys = {"system": "Live", "scenario": "period=2 against 1"}
    mix, service = (report.row("gain", f"{part}-change", group="plan", **keys) for part in ("mix", "service"))
    assert mix.low < -0.4 < mix.high and service.low < 0.1 < service.high
    assert mix.value + service.value == pytest.approx(report.row("gain", "mean-change", **keys).value)


def weekly(names):
    rng = np.random.default_rng(0)
    weeks = (pd.DataFrame({"period": name, "user": range(30), "gain": rng.random(30)}) for name in names)
    return pd.concat(weeks).assign(system="Live")


@pytest.mark.parametrize("names", [[51, 52, 1, 2], ["W53", "W1"], [11, 12, 1], ["Q3", "Q4", "Q1"]])
def test_periods_that_may_run_over_a_new_year_are_asked_about(written, names):
    with pytest.raises(recreport.UserError, match="may run over a new year"):
        written(["monitoring"], scores=weekly(names))


@pytest.mark.parametrize("names", [list(range(1, 13)), [1, 2, 10], [50, 51, 52], ["2026-52", "2027-01"]])
def test_periods_in_a_plain_order_are_read(written, names):
    assert written(["monitoring"], scores=weekly(names)).pages["monitoring"].periods[-1] == str(names[-1])


@pytest.mark.parametrize("column", ["week", "week_start", "Month", "date"])
def test_a_column_of_times_that_tells_lists_apart_is_offered_as_the_period(written, column):
    rows = [(week, user, rank, week + rank) for week in (1, 2) for user in range(20) for rank in (1, 2, 3)]
    run = pd.DataFrame(rows, columns=[column, "user", "rank", "item"])
    with pytest.raises(recreport.UserError, match=f"period: {column}"):
        written(["monitoring"], truth=pd.DataFrame({"user": range(20), "item": 2}), systems={"A": run})


def test_a_clear_change_in_the_lead_is_not_followed_by_a_denial(written):
    rng = np.random.default_rng(0)
    old = months(rng.normal(size=(2, 300)))
    gain = old.gain + rng.normal(0, 0.05, 600) - 0.05 * (old.period == "2026-02")
    report = written(
        ["estimates", "monitoring"], scores=pd.concat([old, old.assign(system="New", gain=gain)])
    )
    answer = report.text("monitoring", "answer")
    assert "clearly fell against" in answer and "neither" not in answer
