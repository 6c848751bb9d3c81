"""Quick versions of the calibration benchmark, and that `recreport.evaluate` reaches what it measures."""

import numpy as np
import pandas as pd
import pytest

import recreport
from benchmarks.calibration import arms, days, gaps, intervals, judging, paired
from benchmarks.calibration.runner import COVERAGE, POWER, Cell, Rate, print_table
from recreport import stats

RUNS = 200


def measure(family, title, name):
    (table,) = (table for table in family.tables() if title in table.title)
    (cell,) = (cell for cell in table.cells if name in cell.name)
    return cell.measure(RUNS)


@pytest.mark.parametrize(
    ("family", "title", "name"),
    [
        (arms, "errors", "0.5% convert; 200 against 3,800; ×1.4"),
        (arms, "errors", "1% convert; 200 against 1,800"),
        (arms, "errors", "change in spend; 4,500 against 500"),
        (arms, "errors", "impressions; 200 against 1,800"),
        (arms, "errors", "Lognormal(0, 2); 100 against 100"),
        (arms, "well-behaved", "Normal; 30 against"),
        (paired, "errors", "30 users with lognormal(0, 2)"),
        (paired, "errors", "1,000 users, 5 seeds"),
        (paired, "errors", "3 repetitions × 5 seeds"),
        (paired, "rare large losses", "100 users; 2% lose 0.495; the rest gain 0.005 with sd 0.003"),
        (paired, "rare large losses", "30 users"),
        (paired, "well-behaved", "Normal, 30 users"),
        (gaps, "Gaps", "1% convert"),
        (gaps, "Changes", "5% convert; 200 and 1,800; paired"),
        (intervals, "hard outcomes", "Click-through"),
        (intervals, "hard outcomes", "Lognormal(0, 2); 30"),
        (days, "own gap", "14 days; AR(1) 0.8"),
    ],
)
def test_rates_meet_their_targets(family, title, name):
    # So few runs leave a rate about 1.5 points uncertain.
    for rate, percent in measure(family, title, name).items():
        assert rate.at_least - 2 <= percent <= rate.at_most + 2, rate.label


def test_large_effects_in_lopsided_arms_are_found():
    assert measure(arms, "large effects", "0.5% convert")[judging.RISE_FOUND] > 70
    assert measure(arms, "large effects", "change in buyers; 2,000")[judging.RISE_FOUND] > 80
    assert measure(gaps, "Gaps", "Exponential; 30")[POWER] > 70


def test_a_table_marks_and_counts_its_misses(capsys):
    half = Cell("Coin", lambda rng: {COVERAGE: rng.random() < 0.5, Rate("Always"): True}).measure(400)
    assert half[COVERAGE] == pytest.approx(50, abs=6)
    assert print_table("Title", {"Coin": half}) == 1
    assert f"| Coin | **{half[COVERAGE]:.1f}** | 100.0 |" in capsys.readouterr().out


def stored(evaluation, statistic="mean-difference", **keys):
    """The interval and n of one row, to set beside the comparer's."""
    rows = evaluation.results
    for key, value in ({"statistic": statistic, "group": "", "scenario": ""} | keys).items():
        rows = rows[rows[key] == value]
    ((low, high, n),) = rows[["low", "high", "n"]].drop_duplicates().itertuples(index=False)
    return pytest.approx((low, high, n))


def ends(estimate):
    return estimate.low, estimate.high, estimate.n


def test_a_log_and_its_groups_reach_the_comparer():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"user": range(4000), "device": ["desk", "phone"] * 2000})
    log["arm"] = np.where(log.user < 400, "new", "control")
    log["revenue"] = (rng.random(4000) < 0.03) * rng.lognormal(3, 1.5, 4000)
    log["impressions"] = np.ceil(rng.lognormal(2, 1.5, 4000)).astype(int)
    log["click"] = rng.binomial(log.impressions, rng.beta(0.5, 9.5, 4000))
    evaluation = recreport.evaluate(
        online={"log": log, "groups": ["device"], "allocation": {"control": 9, "new": 1}}
    )
    for group, rows in ("", log), ("device=desk", log[log.device == "desk"]):
        size, arm = (rows.arm == "new").sum(), (rows.arm == "control").to_numpy(int)
        spend = arms.sample_of(rows.revenue[:size], rows.revenue[size:], arms.POSITIVE).differences()
        assert ends(spend.absolute) == stored(evaluation, measure="online:revenue", group=group)
        assert ends(spend.relative) == stored(
            evaluation, "relative-difference", measure="online:revenue", group=group
        )
        values, weight, *_ = arms.linearise(rows.click.to_numpy(float), rows.impressions.to_numpy(float), arm)
        clicks = arms.sample_of(values[:size], values[size:], stats.UNIT, weight).difference()
        assert ends(clicks) == stored(evaluation, measure="online:click-through", group=group)


def test_unpaired_lists_reach_the_comparer():
    found = np.r_[np.zeros(200, bool), np.arange(3800) < 19]
    wanted = np.arange(4000) % 7
    lists = pd.DataFrame({"user": range(4000), "item": (wanted + ~found) % 7, "rank": 1})
    evaluation = recreport.evaluate(
        truth=pd.DataFrame({"user": range(4000), "item": wanted}),
        systems={"old": lists[200:], "new": lists[:200]},
        metrics=["hit@1"],
        paired=False,
        allocation={"old": 95, "new": 5},
    )
    expected = arms.sample_of(found[:200], found[200:], stats.UNIT).difference()
    assert expected.low < 0 < expected.high
    assert ends(expected) == stored(evaluation, measure="hit@1")


def scores_of(study, **columns):
    return pd.concat(
        pd.DataFrame({"system": system, "ndcg": values, **columns})
        for system, values in (("old", study.y), ("new", study.x))
    )


@pytest.mark.parametrize(("repetitions", "is_named"), [(1, True), (1, False), (3, True)])
def test_seeds_reach_the_comparer_and_add_nothing_to_n(repetitions, is_named):
    study = paired.runs(100, repetitions, 4, (0, 0.01, 0))(np.random.default_rng(1), 1)
    design = study.design
    scores = scores_of(study, user=design.user, repetition=design.repetition, seed=design.seed)
    evaluation = recreport.evaluate(scores=scores if is_named else scores.drop(columns="repetition"))
    assert ends(study.difference()) == stored(evaluation)
    assert evaluation.results.query("measure == 'ndcg' and section != 'audit'").n.max() == 100 * repetitions


def test_heavy_users_reach_the_comparer():
    study = paired.requests(60, 1.5)(np.random.default_rng(2), 1)
    scores = scores_of(study, user=study.design.user, request=np.arange(len(study.x)))
    assert ends(study.difference()) == stored(recreport.evaluate(scores=scores))


def passes(**study):
    rows = recreport.evaluate(**study).results
    return rows.value[rows.statistic == "rows-pass"].item() == 1


@pytest.mark.parametrize(("margin", "expected"), [(0.002, False), (0.02, True)])
def test_a_canary_without_errors_passes_only_a_margin_that_it_can_show(margin, expected):
    log = pd.DataFrame({"user": range(4000), "arm": ["control"] * 3800 + ["canary"] * 200})
    log["errors"] = (log.user < 19) * 1
    online = {"log": log, "allocation": {"control": 95, "canary": 5}, "lower-is-better": ["errors"]}
    gate = {"no-worse-than": "control", "measure": "online:errors", "margin": margin}
    assert passes(online=online, gates=[gate]) == expected


@pytest.mark.parametrize(("users", "expected"), [(100, False), (1000, True)])
def test_a_small_gain_for_all_passes_only_where_a_rare_large_loss_would_have_shown(users, expected):
    old = np.random.default_rng(3).uniform(0.5, 0.6, users)
    study = judging.Sample(old + 0.005, old, stats.Design(), stats.UNIT, paired=True)
    gate = {"no-worse-than": "old", "margin": 0.005}
    assert passes(scores=scores_of(study, user=range(users)), gates=[gate]) == expected
