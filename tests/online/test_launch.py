import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks.calibration import days
from benchmarks.calibration.runner import COVERAGE, FALSE_CLEAR, Cell
from recreport.stats import launch

CLICKS = "online:click-through"
START = pd.Timestamp("2026-05-01")


def log_of(rates, seed=0):
    day = np.repeat(np.arange(len(rates)), 400)
    clicks = np.random.default_rng(seed).random(len(day)) < np.asarray(rates)[day]
    device = np.where(np.arange(len(day)) % 2, "phone", "desk")
    return pd.DataFrame({"time": START + pd.to_timedelta(day, "D"), "click": clicks, "device": device})


def launched(written, log, day, only=("online",), gates=(), **online):
    settings = {"log": log, "launch": START + pd.Timedelta(days=day), **online}
    return written(list(only), online=settings, gates=list(gates))


def claim_of(report):
    return report.results.claim(report.row(CLICKS, "mean-difference", "after", versus="before"))


def test_two_days_after_a_launch_give_no_verdict_and_no_pass(written):
    gate = {"no-worse-than": "before", "margin": 0.01}
    report = launched(
        written, log_of([0.15] * 28 + [0.4] * 2), 28, ["online", "gates"], [gate], groups="device"
    )
    assert claim_of(report).verdict == "cannot tell"
    summary = report.text("summary")
    assert "fewer than 7 days" in summary and "Log at least a week" in summary
    assert "cannot tell whether the difference depends on device" in report.text("online")
    assert report.pages["gates"].facts.verdict == "inconclusive"
    assert "nan" not in report.text("online") and "inf" not in report.text("online")


def test_periods_without_dates_give_no_verdict(written):
    log = (
        log_of([0.15] * 10 + [0.4] * 10).drop(columns="time").assign(arm=np.repeat(["before", "after"], 4000))
    )
    report = written(["online"], online=log)
    assert claim_of(report).verdict == "cannot tell" and "Add a timestamp" in report.text("summary")


def test_a_trend_is_no_step_but_a_step_on_a_trend_is_found(written):
    trend = np.linspace(0.1, 0.3, 40)
    drifted = claim_of(launched(written, log_of(trend), 20))
    assert drifted.estimate.value > 0.07 and drifted.verdict == "undecided"
    stepped = claim_of(launched(written, log_of(trend + 0.1 * (np.arange(40) >= 20)), 20))
    assert stepped.verdict == "better" and stepped.estimate.low < 0.1 < stepped.estimate.high


def test_days_that_are_missing_still_count_as_time(written):
    log = log_of(np.linspace(0.1, 0.5, 60))
    day = (log.time - START).dt.days
    assert claim_of(launched(written, log[(day < 15) | (day >= 45)], 30)).verdict == "undecided"


def test_one_groups_trend_is_no_change_in_its_gap(written):
    phones, desks = log_of(np.linspace(0.1, 0.4, 40)), log_of([0.2] * 40, seed=1)
    log = pd.concat([phones.assign(device="phone"), desks.assign(device="desk")])
    report = launched(written, log, 20, groups="device")
    for statistic in "gap-change", "relative-gap-change":
        change = report.row(CLICKS, statistic, "after", versus="before", group="device=phone")
        assert change.low < 0 < 0.1 < change.value


def test_one_error_structure_gives_generalised_least_squares(monkeypatch):
    for name, only in ("_AUTOCORRELATIONS", 0.6), ("_NOISE_SHARES", 0.0), ("_WEEKDAY_VARIANCES", 0.0):
        monkeypatch.setattr(launch, name, (only,))
    monkeypatch.setattr(launch, "_models", launch._models.__wrapped__)
    day, value = np.arange(25), np.random.default_rng(0).normal(size=25)
    after, before = (
        launch.DailySeries(day[rows], value[rows], day[rows] * 0 + 1) for rows in (day > 9, day <= 9)
    )
    predictors = np.column_stack([day > 9, np.ones(25), day])
    expected = sm.GLS(value, predictors, 0.6 ** np.abs(day[:, None] - day)).fit()
    step = launch.fit_step(after, before)
    assert (step.value, step.error.standard_error) == pytest.approx((expected.params[0], expected.bse[0]))


@pytest.mark.parametrize(
    "kind", [days.Launch(14, 14, 0.8), days.Launch(28, 10, 0.5, weekend=0.05, trend=0.05)]
)
def test_simulated_launches_are_calibrated(kind):
    rates = Cell(kind.name, lambda rng: days.judge(kind, rng)).measure(150)
    assert rates[FALSE_CLEAR] <= 9 and rates[COVERAGE] >= 90 and rates[days.LARGE_STEP_FOUND] >= 85


def test_page_one_tells_the_step_from_the_trend(written):
    log = log_of(0.1 + 0.01 * np.arange(28) + 0.2 * (np.arange(28) >= 14))
    report = launched(written, log.assign(time=log.time.dt.strftime("%Y%m%d").astype(int)), 14)
    step = report.row(CLICKS, "launch-step", "after", versus="before")
    assert step.low < 0.2 < step.high < claim_of(report).estimate.value
    assert "includes a trend" in report.text("summary")
    assert "includes a trend" not in launched(written, log_of([0.1] * 14 + [0.3] * 14), 14).text("summary")


def test_the_headline_and_a_gate_rest_on_the_relative_step(written):
    day = np.arange(42)
    log, gate = (
        log_of(0.1 * (1 + 0.12 * day) * (1 + 0.5 * (day >= 21))),
        {"better-than": "before", "margin": "55%"},
    )
    report = launched(written, log, 21, ["online", "gates"], [gate])
    step, plain = (
        report.row(CLICKS, name, "after", versus="before")
        for name in ("relative-launch-step", "relative-difference")
    )
    assert plain.low <= step.low < 0.5 < step.high < 1 < 2 < plain.value
    assert f"at the launch is +{step.value:.0%}" in report.text("summary")
    assert f"{plain.value:.0%}" not in report.text("summary")
    assert report.pages["online"].score_lines()[0].change.value == step.value
    assert report.pages["gates"].facts.verdict == "inconclusive"


def test_the_outcome_is_drawn_by_day_and_a_small_day_is_joined(written):
    log = log_of([0.1] * 10 + [0.3] * 10).iloc[:-397]
    report = launched(written, log, 10)
    before, after = report.results.curves.select("daily-mean")
    assert before.x == list(range(-10, 0)) and len(after.x) == 9
    assert before.y[0] == pytest.approx(log.click[:400].mean())
    assert after.y[-1] == pytest.approx(log.click[-403:].mean())
    assert any("by-day" in name for name in report.displays)


def test_one_week_a_side_does_not_tell_the_launch_from_a_trend(written):
    report = launched(written, log_of(0.1 + 0.02 * np.arange(14) + 0.2 * (np.arange(14) >= 7)), 7)
    assert report.row(CLICKS, "launch-step", "after", versus="before") is None
    assert "how much of that is the launch and how much a trend" in report.text("summary")
