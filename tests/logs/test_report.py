import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.calibration import logs
from recreport import evaluate
from recreport.errors import UserError
from recreport.logs.examination import Strata, fit_examination, fit_patience
from recreport.logs.reading import read_log
from recreport.results import Verdict
from recreport.study import make_study

REPORTS = Path(__file__).parents[2] / "reports"


def row(results, statistic, measure="log:click", system="New", group="", scenario=""):
    wanted = measure, statistic, system, group, scenario
    return next(
        r for r in results.rows.all() if (r.measure, r.statistic, r.system, r.group, r.scenario) == wanted
    )


def verdict(results, **keys):
    return results.claim(row(results, "mean-difference", **keys)).verdict


def reranking(**options):
    return logs.reranking(np.random.default_rng(3), **{"users": 3000, "noise": 0.4} | options)


def test_the_shipped_example_finds_the_truth_that_the_naive_figure_reverses():
    log, truth = runpy.run_path(str(REPORTS / "log" / "simulate.py"))["simulate"]()
    pd.testing.assert_frame_equal(log, pd.read_parquet(REPORTS / "log" / "simulated-impressions.parquet"))
    evaluation = evaluate(REPORTS / "log.qmd")
    for system, value in truth.items():
        mean = row(evaluation.stored, "mean", system=system)
        assert mean.low < value < mean.high
    assert verdict(evaluation.stored, system="Reranker") is Verdict.BETTER
    assert verdict(evaluation.stored, system="Margin") is Verdict.WORSE
    assert verdict(evaluation.stored, system="Margin", measure="log:revenue") is Verdict.BETTER
    assert "Without the correction, Reranker would seem to score lower" in str(evaluation)


def test_the_same_file_as_a_truth_gets_no_verdict_and_names_the_setting(written):
    frame = reranking(users=200, each=1).frame.drop(columns="request")
    lists = {
        name: frame[["user", "item"]].assign(score=score)
        for name, score in (("A", frame.new), ("B", -frame.new))
    }
    results = written(["estimates"], truth=frame.drop(columns="new"), systems=lists).results
    assert "`log:`" in next(threat for threat in results.threats if threat.name == "logged-clicks").remedy


def test_groups_periods_slices_exposure_and_gates_come_from_the_core(written):
    drawn = reranking()
    frame = drawn.frame.assign(period=drawn.frame.request % 3, plan=drawn.frame.user % 2)
    items = pd.DataFrame({"item": range(15), "kind": list("xyz") * 5})
    settings = drawn._replace(frame=frame).settings(user_groups="plan", items=items, item_groups="kind")
    report = written(**settings, gates=[{"better-than": "Old"}])
    assert {"subgroups", "monitoring", "slices", "log-exposure", "gates"} <= report.results.sections.keys()
    assert not {"distribution", "differences", "bayes"} & report.results.sections.keys()
    moved = frame.groupby("request").new.rank(ascending=False)
    value = (frame.click * frame.position / moved).groupby(frame.request).sum()
    first = frame.groupby("request").first()
    assert row(report.results, "mean", group="plan=1").value == pytest.approx(value[first.plan == 1].mean())
    assert row(report.results, "mean", scenario="period=2").value == pytest.approx(
        value[first.period == 2].mean()
    )
    share = (1 / moved)[frame["item"] % 3 == 0].sum() / (1 / moved).sum()
    assert row(report.results, "mean", "log:exposure", group="kind=x").value == pytest.approx(share)


def test_auc_and_log_loss_agree_with_scikit_learn(written):
    drawn = reranking(users=60)
    frame = drawn.frame.assign(new=(1 / (1 + np.exp(-drawn.frame.new))).round(1).clip(0.1, 0.9))
    results = written(["log"], **drawn._replace(frame=frame).settings()).results
    auc = [
        roc_auc_score(own.click, own.new) for _, own in frame.groupby("request") if own.click.nunique() > 1
    ]
    assert row(results, "mean", "log:auc").value == pytest.approx(np.mean(auc))
    assert row(results, "mean", "log:log-loss").value == pytest.approx(log_loss(frame.click, frame.new))


def test_unknown_bias_withholds_a_verdict_that_flips_and_says_where(written):
    drawn = reranking(is_given=False)
    results = written(["log"], **drawn.settings()).results
    assert verdict(results) is Verdict.CANNOT_TELL
    frame, bias = drawn.frame, row(results, "bias-crossover").value
    moved = frame.groupby("request").new.rank(ascending=False)
    assert (frame.click * (frame.position / moved) ** bias).sum() == pytest.approx(
        frame.click.sum(), rel=0.005
    )


def test_unknown_bias_keeps_a_verdict_that_holds_throughout(written):
    drawn = reranking(is_given=False)
    frame = drawn.frame.assign(worst=-drawn.frame.click * 1.0 - 1)
    settings = drawn._replace(frame=frame).settings()
    settings["systems"] = {"Old": {"score": "worst"}, "New": {"score": "new"}}
    results = written(["log"], **settings).results
    assert verdict(results) is Verdict.BETTER


@pytest.mark.parametrize("design", [{"shuffled": 0.5}, {"repeats": True}])
def test_examination_is_recovered_from_like_impressions(design):
    log = read_log(make_study(reranking(users=8000, is_given=False, **design).settings()))
    assert fit_examination(log, Strata.of(log)).examination == pytest.approx(1 / np.arange(1, 6), rel=0.12)


def test_a_rankers_order_is_not_taken_for_position_bias():
    assert Strata.of(read_log(make_study(reranking(users=300, is_given=False).settings()))) is None


def test_moves_that_follow_a_changing_appeal_are_not_taken_for_it_either():
    drawn = reranking(users=500, is_given=False)
    frame = drawn.frame.assign(item=drawn.frame["item"] % 5)
    assert Strata.of(read_log(make_study(drawn._replace(frame=frame).settings()))) is None


def test_stored_settings_give_the_same_systems():
    study = make_study(reranking(users=20).settings())
    assert study.model_dump(exclude_defaults=True)["systems"] == {"Old": "logged", "New": {"score": "new"}}


def test_patience_is_fitted_and_replaces_the_prior(written, example):
    frame = reranking(shuffled=1.0).frame
    frame["click"] = 1 * (np.random.default_rng(0).random(len(frame)) < 0.4 * 0.6 ** (frame.position - 1))
    log = read_log(make_study({"log": frame}))
    a, b = fit_patience(log, Strata.of(log))
    assert a / (a + b) == pytest.approx(0.6, abs=0.015)
    settings = {key: example[key] for key in ("truth", "systems")}
    assert written(["browsing"], log=frame, **settings).pages["browsing"].facts.prior == pytest.approx((a, b))


def test_poor_overlap_in_one_group_withholds_only_that_groups_claims(written):
    rng = np.random.default_rng(0)
    well, never = logs.bandit(rng, 40_000), logs.bandit(rng, 800, greed=0, never=12)
    frame = pd.concat([well.frame.assign(app="old"), never.frame.assign(app="new")])
    results = written(["subgroups", "log"], **well._replace(frame=frame).settings(user_groups="app")).results
    assert verdict(results, group="app=new") is Verdict.CANNOT_TELL
    assert results.claim(row(results, "gap", group="app=new")).verdict is Verdict.CANNOT_TELL
    assert Verdict.CANNOT_TELL not in (verdict(results), verdict(results, group="app=old"))


def test_heavy_weights_on_slots_that_are_hardly_looked_at_are_poor_overlap(written):
    assert verdict(written(["log"], **reranking(users=500, bias=5).settings()).results) is Verdict.CANNOT_TELL


def test_a_few_unshown_items_cannot_make_a_system_look_worse(written):
    drawn = reranking(users=2000)
    lists = drawn.frame[["user", "request", "item", "position"]].copy()
    lists.loc[(lists.position == 1) & (lists.request % 30 == 0), "item"] = 999
    results = written(["log"], **drawn._replace(candidate=lists).settings()).results
    assert row(results, "mean-difference").high < 0
    assert verdict(results) is Verdict.CANNOT_TELL


def test_poor_overlap_leaves_a_gate_inconclusive_unless_accepted(written):
    settings = logs.bandit(np.random.default_rng(0), never=10).settings(gates=[{"at-least": 0.01}])
    assert written(["log", "gates"], **settings).results.sections["gates"]["verdict"] == "inconclusive"
    accepted = written(["log"], **settings, accept={"poor-overlap": "Those items were withdrawn."}).results
    assert verdict(accepted) is Verdict.WORSE


@pytest.mark.parametrize("name", ["Fitted, 20% shuffled", "Placement, weak overlap"])
def test_intervals_cover(name, own_cache):
    rates = next(cell for cell in logs.tables()[0].cells if cell.name == name).measure(30)
    assert rates[logs.DIFFERENCE_COVERED] >= 86 and rates[logs.CALLED_WORSE] <= 4


def test_the_open_bandit_sample(written, real_data):
    log = pd.read_csv(real_data("obd-men") / "bts" / "men.csv.gz")
    systems = {"Old": "logged", "New": {"probability": "uniform"}}
    results = written(["log"], log=log.assign(uniform=1 / 34), systems=systems).results
    known = {"ips": 0.00300863, "snips": 0.00318942, "effective-n": 655.71, "largest-weight": 178.25}
    assert {name: row(results, name).value for name in known} == pytest.approx(known, rel=2e-5)
    assert verdict(results) is Verdict.CANNOT_TELL


def test_an_equal_ranker_does_not_win_where_position_hardly_matters(written):
    drawn = reranking(users=3000, noise=1.0, bias=0.08, is_given=False)
    assert verdict(written(["log"], **drawn.settings()).results) is Verdict.CANNOT_TELL


def test_a_rank_column_is_not_read_upside_down_and_production_is_the_baseline(written):
    drawn = reranking(users=200)
    drawn.frame["new_rank"] = drawn.frame.groupby("request").new.rank(ascending=False)
    with pytest.raises(UserError, match="rank: new_rank"):
        written(["log"], **drawn.settings(systems={"Old": "logged", "New": {"score": "new_rank"}}))
    by_rank = written(["log"], **drawn.settings(systems={"New": {"rank": "new_rank"}, "Old": "logged"}))
    by_score = written(["log"], **drawn.settings())
    assert row(by_rank.results, "mean-difference") == row(by_score.results, "mean-difference")
