import pandas as pd
import pytest

import recreport
from recreport.metrics import Definition, registry


def test_score_takes_frames():
    truth = pd.DataFrame({"user": [1, 2], "item": ["a", "b"]})
    run = pd.DataFrame({"user": [1, 1, 2], "item": ["x", "a", "b"]})
    assert recreport.score(truth, {"A": run}, ["MRR"]).values.tolist() == [["A", "rr", 0.75, 2]]
    assert recreport.score(truth, run, "rr", per_user=True)["rr"].tolist() == [0.5, 1]


def test_evaluate_agrees_with_score_and_shows_in_a_notebook(example):
    evaluation = recreport.evaluate(truth=example["truth"], systems=example["systems"], metrics=["ndcg@10"])
    means = evaluation.results.query(
        "measure == 'ndcg@10' and statistic == 'mean' and group == scenario == ''"
    )
    scored = recreport.score(example["truth"], example["systems"], "ndcg@10")
    assert means["value"].tolist() == pytest.approx(scored["value"].tolist())
    assert evaluation.per_user.groupby("system")["ndcg@10"].mean()["SVD"] == pytest.approx(scored["value"][2])
    assert "mean nDCG@10" in repr(evaluation)
    assert evaluation._repr_html_().count("<svg") == 3


@pytest.mark.parametrize("kinds", [["repetition", "seed"], ["repetition", "period"]])
def test_per_user_values_have_a_column_for_each_kind_of_scenario_and_read_back(kinds):
    index = pd.MultiIndex.from_product(
        [["A"], ["1", "2"], ["3", "4"], ["u", "v", "w"]], names=["system", *kinds, "user"]
    )
    scores = pd.DataFrame({"rr": [n / 16 for n in range(12)]}, index).reset_index()
    pd.testing.assert_frame_equal(recreport.evaluate(scores=scores).per_user, scores, check_like=True)


def test_a_metric_that_changes_its_arrays_leaves_the_others_alone(monkeypatch):
    def careless(ranked):
        counts = ranked.count
        counts += 5
        return counts

    monkeypatch.setattr(registry, "_by_spelling", dict(registry._by_spelling))
    registry.register(Definition("careless", "Careless", careless, "Five more than the hits."))
    rows = pd.DataFrame({"user": [1, 1], "item": [1, 2]})
    means = recreport.score(rows, rows.assign(rank=[1, 2]), ["careless@2", "precision@2"])
    assert means["value"].tolist() == [7, 1]
