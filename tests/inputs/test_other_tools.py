"""Files as other tools wrote them give those tools' own numbers."""

import pandas as pd
import pytest
from pytest import approx

from recreport.data import PLAIN
from recreport.inputs import read_interactions, read_scores


@pytest.mark.parametrize(
    ("name", "logged", "digits"),
    [
        ("ItemKNN", 0.3170153, 7),
        ("MostPop", 0.1717199, 7),
        ("Random", 0.0146010, 7),
        ("output_exp_1", 0.1257, 4),
    ],
)
def test_elliot(read, real_data, name, logged, digits):
    folder = real_data("elliot-ml-small-2018")
    (run,) = folder.glob(f"recs/{name}*")
    assert round(read(folder / "test.tsv", run).mean("ndcg(gain=binary)@10"), digits) == logged


@pytest.mark.parametrize(
    ("qrels", "run", "output", "threshold"),
    [
        ("qrels.test", "results.test", "aq", None),
        ("qrels.test", "results.trunc", "aqc", None),
        ("qrels.rel_level", "results.test", "aql", 2),
    ],
)
def test_trec_eval(read, real_data, qrels, run, output, threshold):
    folder = real_data("trec-eval-test")
    printed = {
        tuple(cells[:2]): cells[2]
        for line in (folder / f"out.test.{output}").open()
        if (cells := line.split())
    }
    names = {
        "map": "ap",
        "recip_rank": "rr",
        "P_10": "precision@10",
        "P_1000": "precision@1000",
        "recall_100": "recall@100",
    }
    # trec_eval's nDCG ignores its relevance level.
    for theirs, ours in (names | {"ndcg": "ndcg", "ndcg_cut_10": "ndcg@10"}).items():
        found = read(folder / qrels, folder / run, threshold=threshold if theirs in names else None).scores(
            ours
        )
        assert len(found) == 3
        assert found == approx({topic: float(printed[theirs, topic]) for topic in found}, abs=5.1e-5)


@pytest.mark.parametrize("name", ["popular", "itemknn", "itemknn-flat"])
def test_lenskit(read, real_data, name):
    folder = real_data("lenskit-parquet")
    logged = pd.read_csv(folder / "metrics.csv", dtype={"user_id": str}).set_index(["model", "user_id"])
    logged = logged.loc[name.removesuffix("-flat")]
    found = read(folder / "test.parquet", folder / f"recs-{name}.parquet")
    assert found.scores("ndcg(gain=binary,discount=lenskit)") == approx(logged["ndcg"].to_dict(), abs=1e-6)
    assert found.scores("rr") == approx(logged["recip_rank"].to_dict())


def test_lenskit_objects(read):
    data = pytest.importorskip("lenskit.data")
    lists = data.ItemListCollection.from_dict(
        {1: data.ItemList([20, 10], scores=[0.1, 0.9], ordered=True)}, "user_id"
    )
    ratings = data.from_interactions_df(
        pd.DataFrame({"user_id": [1, 1], "item_id": [10, 20], "rating": [3.0, 4.0]})
    )
    found = read(ratings, lists)
    assert (found.grades(), found.lists()) == ({"1": {"10": 3, "20": 4}}, {"1": "20 10"})


def test_recbole_and_movielens_hold_the_same_data(read, source, real_data):
    ours, theirs = (read_interactions(source(real_data(name))) for name in ("ml-100k", "recbole-ml-100k"))
    assert ours.table.equals(theirs.table)
    ours, theirs = (read(data.table, users=data.users, items=data.items).corpus for data in (ours, theirs))
    assert ours.user_attributes.columns == theirs.user_attributes.columns
    assert ours.item_attributes["genres"] == theirs.item_attributes["genres"]


def test_a_stochastic_trec_run_in_two_formats(read, real_data):
    folder = real_data("trec-fair-2020")
    text = read(folder / "qrels.tsv", folder / "run_q9087.tsv")
    json = read(folder / "TREC-Fair-Ranking-eval-sample.json", folder / "run_p_controller_q9087.jsonl")
    assert text.grades() == json.grades()
    assert sorted(text.lists()["9087"].split(" / ")) == sorted(json.lists()["9087"].split(" / "))
    assert text.run().draws.max() == 150


def test_trec8_scores(source, real_data):
    path = real_data("trec8-scores") / "adhoc8_ap.csv"
    found = read_scores(source(path)).scenarios[PLAIN].values
    assert {system: values.mean() for (system, _), values in found.items()} == approx(
        pd.read_csv(path).mean().to_dict()
    )
