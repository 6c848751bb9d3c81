"""Copies, zeros, slipped digits and totals are no results, and sound tables pass."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.evidence.copied_means import refuse_copied_systems
from recreport.evidence.stray_means import refuse_stray_means
from recreport.inputs.placeholders import place_of_total

SETS = ["Beauty", "Toys", "Sports"]
BPR, NDCG, RECALL = [0.2002, 0.2181, 0.1514], [0.2593, 0.3287, 0.2404], [0.4136, 0.5279, 0.3851]


def evaluate(ndcg, recall, **settings):
    ours = [0.3182, 0.2731, 0.2382]
    table = {
        "model": np.repeat(["BPR", "SASRec", "Ours"], 3),
        "dataset": SETS * 3,
        "ndcg": [*BPR, *ndcg, *ours],
        "recall": [*np.multiply(BPR, 1.5), *recall, *np.multiply(ours, 1.5)],
    }
    return recreport.evaluate(scores=pd.DataFrame(table), proposed="Ours", **settings)


@pytest.mark.parametrize(
    ("ndcg", "recall", "words", "threat"),
    [
        (BPR, np.multiply(BPR, 1.5), "BPR and SASRec have the same means", "identical-systems"),
        ([0.2593, 0, 0.2404], [0.4136, 0, 0.3851], "On Toys, the ndcg of SASRec is 0 ", "failure-codes"),
        ([0.2593, 0.0329, 0.2404], RECALL, "On Toys, the ndcg of SASRec is 0.0329", "failure-codes"),
    ],
)
def test_a_stray_row_stops_until_it_is_accepted(ndcg, recall, words, threat):
    with pytest.raises(UserError, match=words):
        evaluate(ndcg, recall)
    evaluate(ndcg, recall, accept={threat: "It is right."})


def test_a_baseline_may_be_weak_on_one_data_set():
    evaluate([0.2593, 0.0213, 0.2404], [0.4136, 0.0342, 0.3851])


def test_sound_tables_pass():
    random = np.random.default_rng(0)
    for spread in np.repeat([0.01, 0.3, 1], 8):
        level = random.uniform(0.01, 0.1, 3) * random.lognormal(0, spread, (4, 3))
        values = {
            (name, measure): (own * factor * random.lognormal(0, 0.05, 3)).round(3)
            for name, own in zip("ABCD", level, strict=True)
            for measure, factor in (("ndcg", 1), ("recall", 1.6))
        }
        refuse_copied_systems(values, ["D"])
        refuse_stray_means(SETS, values, ["D"])


def test_a_total_is_found_under_any_label():
    table = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["Old", "New"])
    table.loc["Summe"] = table.sum()
    with pytest.raises(UserError, match="sums of all the others"):
        recreport.evaluate(scores=table.rename(index=str).rename_axis("user").reset_index())


def test_a_dominant_user_is_no_total():
    random = np.random.default_rng(0)
    for _ in range(300):
        level = random.pareto(1, 15)
        columns = level * random.lognormal(0, 0.1, (3, 15))
        assert place_of_total(columns) is None
        assert place_of_total(columns.round()) is None


def test_no_baseline_is_strongest_without_a_direction():
    table = pd.DataFrame(np.random.default_rng(0).random((20, 3)) + np.arange(3), columns=["Ours", "A", "B"])
    answer = recreport.evaluate(
        scores=table, proposed="Ours", sections=["summary", "proposed"], resamples=100, uncertainty=False
    ).summary[0]
    assert "B scores highest of the 2 baselines" in answer


def test_no_hit_among_few_users_may_be_chance():
    hits = {"BPR": [1, 2, 1], "SASRec": [3, 0, 4], "Ours": [4, 3, 2]}
    means = {name: np.divide(own, 30).round(4) for name, own in hits.items()}
    values = {(name, k): own for name, own in means.items() for k in ("hit", "recall")}
    refuse_stray_means(SETS, values, ["Ours"])
