"""Margins are no systems, titles name data sets, and failed or copied runs are noticed."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.analyses.threats.of_runs import failed_runs
from recreport.api import make_study
from recreport.errors import UserError
from recreport.evidence.copied_means import is_copied_mean
from recreport.evidence.datasets import find_datasets
from recreport.inputs.scores import read_scores

MEANS = pd.DataFrame(
    {
        "model": ["BPR", "Ours"] * 2,
        "dataset": ["Toys", "Toys", "Yelp", "Yelp"],
        "ndcg": [0.1234, 0.1456, 0.0612, 0.0789],
    }
)
QUICK = {"resamples": 100, "uncertainty": False, "slices": False}


def read(scores, **settings):
    return find_datasets(make_study({"scores": scores, **settings}))[1]


def of_ours(means, measure):
    return next(iter(means.scenarios.values())).values["Ours", measure].tolist()


@pytest.mark.parametrize(("name", "how"), [("All", "mean"), ("Grand Total", "sum")])
def test_a_pivot_tables_margin_is_no_system(name, how):
    table = MEANS.pivot_table("ndcg", "model", "dataset", how, margins=True, margins_name=name)
    assert read(table.reset_index(), metrics=["ndcg"]).systems == ["BPR", "Ours"]


def test_a_method_may_be_called_all():
    own = pd.DataFrame({"model": "All", "dataset": ["Toys", "Yelp"], "ndcg": [0.1391, 0.0655]})
    assert read(pd.concat([MEANS, own])).systems == ["BPR", "Ours", "All"]


def test_the_mean_of_each_users_hits_is_no_system():
    table = pd.DataFrame({"user": range(120), "BPR": [0, 1, 0] * 40, "Ours": [1, 1, 0] * 40})
    study = make_study({"scores": table.assign(Average=[0.5, 1, 0] * 40)})
    assert read_scores(study.scores).systems == ["BPR", "Ours"]


def test_titles_of_blocks_are_data_sets(tmp_path):
    path = tmp_path / "means.csv"
    path.write_text("model,ndcg\nToys,\nBPR,0.1234\nOurs,0.1456\nYelp,\nBPR,0.0612\nOurs,0.0789\n")
    assert of_ours(read(path, datasets=["Toys", "Yelp"]), "ndcg") == [0.1456, 0.0789]


@pytest.mark.parametrize("line", ["(HR@10:0.5,NDCG@10:{})", "recall@10 : 0.5    NDCG@10 : {}"])
def test_a_line_of_a_log_in_a_cell(line):
    table = MEANS.assign(test=MEANS.ndcg.map(line.format), best=[3, 4, 5, 6]).drop(columns="ndcg")
    assert of_ours(read(table), "test.NDCG@10") == [0.1456, 0.0789]


def test_ids_that_end_in_a_letter_are_no_data_sets():
    table = pd.DataFrame({"model": ["BPR", "Ours"]} | {f"{at}_f": [0.1234, 0.2345] for at in range(30)})
    with pytest.raises(UserError, match="a column for each user"):
        read(table, metrics=["ndcg"])


def test_a_run_has_failed_only_beside_many_hits():
    many, few = np.arange(100) % 2 * 1.0, np.arange(100) // 95 * 1.0
    assert failed_runs([many, few, many]) == [1]
    assert failed_runs([few, 0 * few, few]) == []
    assert failed_runs([many, many * np.nan, many]) == []


def users_scores(**keys):
    keys = {"system": ["BPR", "Ours"], "user": range(60)} | keys
    table = pd.MultiIndex.from_product(keys.values(), names=list(keys)).to_frame(index=False)
    return table.assign(ndcg=np.random.default_rng(0).uniform(0.2, 0.6, len(table)))


def test_a_failed_seed_withholds_the_verdict():
    table = users_scores(seed=[1, 2, 3])
    table.loc[(table.system == "Ours") & (table.seed == 2), "ndcg"] = 0
    summary = " ".join(recreport.evaluate(scores=table, **QUICK).summary)
    assert "Ours scores next to nothing with seed 2" in summary


def test_scores_that_were_saved_under_two_data_sets():
    table = users_scores(dataset=["Toys", "Yelp"])
    table.loc[table.system == "BPR", "ndcg"] = table.groupby("user").ndcg.transform("first")
    with pytest.raises(UserError, match="BPR has exactly the same nDCG on Toys as on Yelp"):
        recreport.evaluate(scores=table, **QUICK)


def test_counts_of_hits_may_agree_by_chance():
    assert not is_copied_mean(311 / 943, 311 / 943, 943)
