import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import selection
from recreport.errors import UserError

ONLY = ["estimates", "robustness"]
WEIGHTED = {"scenario": "ratings=weighted"}


def listing(items, users):
    user, rank = np.divmod(np.arange(users * len(items)), len(items))
    return pd.DataFrame({"user": user, "item": np.array(items)[rank], "rank": rank + 1})


def self_selected(users=1500):
    """Items 0 to 4 are liked by 30% and often rated. Items 5 to 9 are liked by 60% and seldom rated."""
    rng = np.random.default_rng(0)
    user, item = np.divmod(np.arange(users * 10), 10)
    chance, is_liked = np.where(item < 5, 0.8, 0.2), rng.random(len(item)) < np.where(item < 5, 0.3, 0.6)
    truth = pd.DataFrame({"user": user, "item": item, "propensity": chance})
    systems = {"Niche": listing(range(5, 10), users), "Popular": listing(range(5), users)}
    return {"truth": truth[is_liked & (rng.random(len(item)) < chance)], "systems": systems}


def test_weighting_recovers_the_true_order_and_withholds_the_verdict(written):
    report = written(ONLY, metrics=["precision@5", "rr"], **self_selected())
    assert report.row("precision@5", "mean-difference", "Popular", versus="Niche").low > 0
    lift = report.row("precision@5", "relative-difference", "Popular", versus="Niche", **WEIGHTED)
    assert lift.low < -0.5 < lift.high < 0
    assert "Cannot tell" in report.text("summary")
    assert "depends on which items users chose to rate" in report.text("summary")
    assert report.row("rr", "mean", "Popular", **WEIGHTED) is None


@pytest.mark.parametrize(
    ("niche", "verdict"), [(range(5, 10), "inconclusive"), ([20, 21, 22, 23, 5], "pass")]
)
@pytest.mark.parametrize("metric", ["precision@5", "rr"])
def test_a_gate_must_hold_under_the_weights_too(written, metric, niche, verdict):
    study = self_selected()
    study["systems"]["Niche"] = listing(niche, 1500)
    report = written([*ONLY, "gates"], metrics=[metric], gates=[{"better-than": "Niche"}], **study)
    assert report.pages["gates"].facts.verdict == verdict


def test_a_lead_is_not_solid_on_one_ratings_weight(written):
    study = self_selected(400)
    truth = study["truth"].assign(propensity=0.5)
    truth.loc[truth.index[truth.item < 5][0], "propensity"] = 1e-5
    report = written(ONLY, metrics=["precision@5"], **study | {"truth": truth})
    assert report.row("precision@5", "mean-difference-solid", "Popular", versus="Niche").value == 0


def test_a_metric_that_cannot_be_weighted_says_so(written):
    assert "Solid" not in written(ONLY, metrics=["rr"], **self_selected(100)).text("summary")
    study = self_selected(400)
    study["truth"] = study["truth"].assign(propensity=0.5)
    summary = written([*ONLY, "browsing"], metrics=["rr"], **study).text("summary")
    assert "seed and which items users chose to rate" in summary


def test_weights_remove_the_false_finding_between_equally_liked_lists():
    rates = selection.tables()[0].cells[0].measure(10)
    assert rates[selection.FALSE_CLEAR] <= 20
    assert rates[selection.UNWEIGHTED] == 100


def test_equal_propensities_change_nothing(written):
    study, metrics = (
        self_selected(100),
        ["ndcg@3", "recall@3", "precision@3", "f1@3", "rprec", "mean-precision@3"],
    )
    report = written(ONLY, metrics=metrics, **study | {"truth": study["truth"].assign(propensity=0.1)})
    for metric in metrics:
        assert report.row(metric, "mean", "Niche", **WEIGHTED).value == pytest.approx(
            report.row(metric, "mean", "Niche").value
        )


def test_a_popularity_model_gives_the_weights(written):
    study = self_selected(200)
    truth = study["truth"].drop(columns="propensity")
    report = written(
        ONLY, metrics=["recall@5"], uncertainty={"selection": {"popularity": 0.5}}, **study | {"truth": truth}
    )
    weight = truth.groupby("item").user.transform("size") ** -0.5 / truth.groupby("user").item.transform(
        "size"
    )
    assert report.row("recall@5", "mean", "Niche", **WEIGHTED).value == pytest.approx(
        weight[truth.item >= 5].sum() / weight.sum()
    )


def test_an_impossible_propensity_is_refused_unless_the_source_is_off(written):
    study = self_selected(100)
    study["truth"] = study["truth"].assign(propensity=0.0)
    with pytest.raises(UserError, match="above 0 and at most 1"):
        written(ONLY, **study)
    assert "chose to rate" not in written(ONLY, uncertainty={"selection": False}, **study).text("summary")


def test_the_weighting_reproduces_coats_mean_ratings(written, real_data):
    systems = {"A": listing(range(10), 290), "B": listing(range(10, 20), 290)}
    report = written(ONLY, truth=real_data("coat") / "self-selected.csv", threshold=4, systems=systems)
    means = [report.row("ratings", name, **WEIGHTED).value for name in ("observed-mean", "ips", "snips")]
    assert means == pytest.approx([2.611494, 2.424185, 2.330804], abs=1e-6)
