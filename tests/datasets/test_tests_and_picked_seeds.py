"""A test's result is no method, data sets are no seeds, and picked seeds are no sample."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

WIDE = pd.DataFrame(
    {"Method": ["BPR", "NCF", "Ours"], "Toys": [0.101, 0.123, 0.134], "Yelp": [0.204, 0.232, 0.291]}
)
EXPECTED = pytest.approx([0.101, 0.123, 0.134, 0.204, 0.232, 0.291])


def means(scores, **settings):
    return sorted(recreport.evaluate(scores=scores, **settings).results.query("statistic == 'mean'").value)


def with_row(name):
    return pd.concat([WIDE, pd.DataFrame([[name, 0.011, 0.059]], columns=WIDE.columns)], ignore_index=True)


@pytest.mark.parametrize("name", ["paired t-test", "p-value (Wilcoxon)", "p (t-test)", "Δ (abs.)"])
def test_a_tests_result_is_no_method(name):
    assert means(with_row(name), metrics=["ndcg"]) == EXPECTED


@pytest.mark.parametrize("name", ["KNN (significance weighting)", "SIGN"])
def test_a_method_named_after_a_test_stays(name):
    assert len(means(with_row(name), metrics=["ndcg"])) == 8


def test_a_rank_after_a_mean_is_a_mark():
    assert means(WIDE.assign(Toys=["0.101 (3)", "0.123 (2)", "**0.134** (1)"]), metrics=["ndcg"]) == EXPECTED


@pytest.mark.parametrize(("centre", "spread"), [("μ", "σ"), ("avg", "std")])
def test_a_spread_ahead_of_its_mean_is_no_measure(centre, spread):
    scores = WIDE.melt("Method", var_name="dataset", value_name=f"ndcg@10 ({centre})")
    scores.insert(2, f"ndcg@10 ({spread})", [0.001, 0.002, 0.003] * 2)
    assert means(scores) == EXPECTED


def runs(ours, labels=("Toys", "Yelp")):
    rows = [
        (label, system, seed, level + 0.001 * seed + 0.0001 * at)
        for at, label in enumerate(labels)
        for system, level, seeds in (("BPR", 0.1, range(5)), ("Ours", 0.2, ours[at]))
        for seed in seeds
    ]
    return pd.DataFrame(rows, columns=["dataset", "model", "seed", "ndcg@10"])


def with_own_seeds(labels):
    return runs([range(5)] * 2, labels).rename(columns={"dataset": "category"}).assign(seed=range(20))


def test_data_sets_with_seeds_of_their_own_are_not_pooled():
    scores = with_own_seeds(["Toys", "Yelp"])
    with pytest.raises(UserError, match="dataset: category"):
        means(scores)
    found = means({"frame": scores, "columns": {"dataset": "category"}})
    assert found == pytest.approx([0.102, 0.1021, 0.202, 0.2021])


@pytest.mark.parametrize("labels", [["gpu1", "gpu2"], ["a", "b"]])
def test_runs_on_two_machines_are_pooled(labels):
    assert means(with_own_seeds(labels)) == pytest.approx([0.10205, 0.20205])


def test_other_seeds_on_each_data_set_are_asked_about():
    scores = runs([[0, 3], [2, 4]])
    with pytest.raises(UserError, match="Ours has only 2 of the 5 seeds"):
        means(scores)
    assert len(means({"frame": scores, "where": {"seed": list("01234")}})) == 4


@pytest.mark.parametrize(
    "ours", [[[0, 3], [0, 3]], [[0, 1, 2, 3], [1, 2, 3, 4]], [range(5), [0, 1]], [[7, 8], [5, 6]]]
)
def test_fewer_seeds_for_a_plain_reason_pass(ours):
    assert len(means(runs(ours))) == 4
