import numpy as np
import pandas as pd
import pytest
import tea_tasting as tt

from benchmarks.calibration import experiments
from recreport import stats
from recreport.errors import UserError
from recreport.stats.sequential import always_valid_p, boundary, level_of_look

ONLY = ["online"]
REVENUE, ORDER_VALUE = "online:revenue", "online:order-value"


def shoppers(users=6000, seed=0):
    rng = np.random.default_rng(seed)
    taste, size, is_new = rng.gamma(3, 1, users), rng.gamma(9, 3, users), np.arange(users) % 2
    log = pd.DataFrame({"user": np.arange(users), "arm": np.where(is_new, "new", "control")})
    for when, lift in ("", 1 + 0.02 * is_new), ("_before", 1):
        log["orders" + when] = rng.poisson(taste)
        log["revenue" + when] = log["orders" + when] * size * rng.gamma(20, 1 / 20, users) * lift
    return log


def difference(report, measure, statistic="mean-difference"):
    return report.row(measure, statistic, "new", versus="control")


@pytest.mark.parametrize(
    ("measure", "covariates", "theirs"),
    [
        (REVENUE, {"revenue": "revenue_before"}, tt.Mean("revenue", "revenue_before")),
        (ORDER_VALUE, {}, tt.RatioOfMeans("revenue", "orders")),
        (
            ORDER_VALUE,
            {"order-value": "revenue_before / orders_before"},
            tt.RatioOfMeans("revenue", "orders", "revenue_before", "orders_before"),
        ),
        (
            "online:per-buyer",
            {"per-buyer": "revenue_before"},
            tt.RatioOfMeans("revenue", "bought", "revenue_before"),
        ),
        ("online:odd", {}, tt.RatioOfMeans("revenue", "orders_before")),
    ],
)
def test_covariates_and_ratios_agree_with_tea_tasting(written, measure, covariates, theirs):
    log = shoppers().assign(bought=lambda log: np.sign(log.orders))
    ratios = {"per-buyer": "revenue/bought", "order-value": "revenue/orders", "odd": "revenue/orders_before"}
    report = written(
        ONLY, online={"log": log, "outcomes": measure, "ratios": ratios, "covariates": covariates}
    )
    expected, ours = theirs.analyze(log, "control", "new", "arm"), difference(report, measure)
    assert report.row(measure, "mean", "new").value == pytest.approx(expected.treatment)
    assert ours.value == pytest.approx(expected.effect_size)
    width = expected.effect_size_ci_upper - expected.effect_size_ci_lower
    assert ours.high - ours.low == pytest.approx(width, rel=0.005)
    assert difference(report, measure, "t-test-p").value == pytest.approx(expected.pvalue, abs=0.003)
    assert ("is adjusted for" in report.text("online")) == bool(covariates)


def test_a_covariate_may_come_from_the_users_and_have_blanks(written):
    log = shoppers(600)
    log.loc[::7, "revenue_before"] = np.nan
    settings = {"outcomes": "revenue", "covariates": {"revenue": "revenue_before"}}
    inside = written(ONLY, online={"log": log, **settings})
    users = log[["user", "revenue_before"]]
    apart = written(ONLY, online={"log": log.drop(columns="revenue_before"), "users": users, **settings})
    assert difference(apart, REVENUE).low == pytest.approx(difference(inside, REVENUE).low)
    assert difference(inside, REVENUE).n == 600


def test_a_covariate_that_the_arms_moved_blocks_the_verdict(written):
    log = shoppers(600)
    log["revenue_before"] += 100 * (log.arm == "new")
    report = written(
        ONLY, online={"log": log, "outcomes": "revenue", "covariates": {"revenue": "revenue_before"}}
    )
    assert report.results.claim(difference(report, REVENUE)).verdict == "cannot tell"


@pytest.mark.parametrize("cap", [150, "95%"])
def test_a_cap_applies_to_each_users_total(written, cap):
    log = shoppers(600)
    halves = pd.concat([log.assign(revenue=log.revenue / 2)] * 2)
    report = written(
        ONLY, online={"log": halves, "duplicates": "keep", "outcomes": "revenue", "caps": {"revenue": cap}}
    )
    limit = 150 if cap == 150 else log.revenue[log.revenue > 0].quantile(0.95)
    means = log.revenue.clip(upper=limit).groupby(log.arm).mean()
    assert difference(report, REVENUE).value == pytest.approx(means["new"] - means["control"])
    assert f"lowers {(log.revenue > limit).sum()} users" in report.text("online")


def test_page_one_says_when_one_user_decides(written):
    log = shoppers(600)
    assert "decides" not in written(ONLY, online={"log": log, "outcomes": "revenue"}).text("summary")
    log.loc[0, "revenue"] = 49_854
    summary = written(ONLY, online={"log": log, "outcomes": "revenue"}).text("summary")
    assert "One user decides the result" in summary
    assert "49,854" not in summary
    capped = written(ONLY, online={"log": log, "outcomes": "revenue", "caps": {"revenue": "99%"}})
    assert "decides" not in capped.text("summary")


def test_one_user_is_found_under_scores_too(written):
    scores = shoppers(600)[["user", "arm", "revenue"]].rename(columns={"arm": "system"})
    scores.loc[0, "revenue"] = 49_854
    summary = written(["estimates", "distribution", "differences", "arms"], scores=scores, paired=False).text(
        "summary"
    )
    assert "Without that user of control" in summary and "49,854" not in summary


def test_a_sequential_test_widens_every_comparison_to_the_boundary(written):
    settings = {
        "log": shoppers().assign(side=np.arange(6000) % 3 == 0),
        "outcomes": "revenue",
        "groups": "side",
    }
    fixed, looked = (written(ONLY, online={**settings, "sequential": flag}) for flag in (False, True))
    before, after = difference(fixed, REVENUE), difference(looked, REVENUE)
    growth = (after.high - after.low) / (before.high - before.low)
    assert growth == pytest.approx(boundary(0.05, 6000, 10_000) / 1.96, rel=0.01)
    widths = {row[:7]: row.high - row.low for row in fixed.results.rows.all()}
    for row in looked.results.rows.all():
        if row.statistic in ("mean", "mean-difference", "gap", "gap-change", "relative-gap-change", "median"):
            assert row.high - row.low > 1.3 * widths[row[:7]], row
    assert "however often" in looked.text("summary")


@pytest.mark.parametrize("shift", [0.2, 0.5, 40])
def test_a_sequential_p_value_is_the_mixture_likelihood_ratio(shift):
    values, is_x = np.random.default_rng(0).normal(size=2000), np.arange(2000) % 2 == 0
    x, y = np.where(is_x, values + shift, np.nan), np.where(is_x, np.nan, values)
    fixed, looked = (
        stats.compare_means(x, y, stats.Design(planned_users=planned), paired=False).absolute
        for planned in (0, 10_000)
    )
    assert looked.p == pytest.approx(max(always_valid_p(fixed.p, 2000, 10_000), 1e-100), rel=0.01, abs=0)
    assert always_valid_p(level_of_look(0.05, 2000, 10_000), 2000, 10_000) == pytest.approx(0.05)


def test_daily_looks_rarely_give_a_false_claim():
    rates = experiments.tables()[0].cells[0].measure(40)
    assert rates[experiments.EVER_CLEAR] <= 5 < rates[experiments.EVER_CLEAR_IF_FIXED]


def test_a_periods_mean_allows_for_days_that_resemble_the_last():
    assert experiments.tables()[2].cells[2].measure(100)[experiments.COVERAGE] >= 85


def test_an_arm_named_control_is_the_baseline_of_scores(written):
    scores = pd.DataFrame({"user": range(40), "system": ["a", "Control"] * 20, "gain": np.arange(40.0)})
    assert written(["differences"], scores=scores, paired=False).results.study.baseline == "Control"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ratios": {"value": "revenue"}}, "one column over another"),
        ({"ratios": {"value": "revenue/order"}}, "no outcome 'order'"),
        ({"covariates": {"revenu": "revenue_before"}}, "covariates: there is no outcome"),
        ({"covariates": {"revenue": "before"}}, "has no 'before'"),
        ({"covariates": {"revenue": "visit"}}, "differs between the rows of one user"),
        ({"caps": {"revenue": "1%"}}, "a cap is a number"),
        ({"caps": {"conversion": 1}}, "nothing to cap"),
    ],
)
def test_settings_that_cannot_work_are_refused(written, settings, message):
    log = pd.concat([shoppers(40).assign(visit=1), shoppers(40).assign(visit=2, revenue=0.0)])
    with pytest.raises(UserError, match=message):
        written(ONLY, online={"log": log, **settings})
