"""A mistyped run, a file for each user, and the ids and names that trackers give to runs."""

import pandas as pd
import pytest

from recreport.api import make_study
from recreport.errors import UserError
from recreport.evidence.datasets import find_datasets

RUNS = pd.DataFrame(
    [
        (model, dataset, seed, round(level + gain + seed / 1300, 4))
        for dataset, level in [("Toys", 0.21), ("Yelp", 0.12)]
        for model, gain in [("BPR", 0), ("Ours", 0.02)]
        for seed in range(3)
    ],
    columns=["model", "dataset", "seed", "ndcg"],
)


def first_run_of_ours(scores, **settings):
    means = find_datasets(make_study({"scores": scores, **settings}))[1]
    return next(iter(means.scenarios.values())).values["Ours", "ndcg"].tolist()


def test_a_run_far_above_its_siblings_is_asked_about():
    slipped = RUNS.replace({"ndcg": {0.23: 0.32}})
    with pytest.raises(UserError, match=r"Ours is 0\.32, but at most 0\.2315"):
        first_run_of_ours(slipped)
    assert first_run_of_ours({"frame": slipped, "where": {"seed": [0, 1, 2]}}) == [0.32, 0.14]


def test_a_file_for_each_user_gives_no_data_sets(tmp_path):
    for user in range(3):
        (tmp_path / f"user{user}.csv").write_text(f"model,ndcg\nBPR,0.1{user}34\nOurs,0.2{user}45\n")
    path = str(tmp_path / "{dataset}.csv")
    with pytest.raises(UserError, match="seem to be users"):
        first_run_of_ours(path)
    assert first_run_of_ours(path, datasets=["user0", "user1"]) == [0.2045, 0.2145]


def test_an_id_for_each_mean_is_no_user():
    means = RUNS[RUNS.seed == 0].drop(columns="seed").assign(id=[4, 9, 11, 12])
    assert first_run_of_ours(means) == [0.23, 0.14]


def test_a_tracker_may_call_the_data_set_data():
    runs = RUNS.set_axis(["config.algo", "config.data", "config.seed", "ndcg"], axis=1)
    assert first_run_of_ours(runs.assign(_id=range(12))) == [0.23, 0.14]


def test_data_yields_to_dataset():
    runs = RUNS.rename(columns={"dataset": "config/dataset"})
    runs.insert(0, "config/data", "cache")
    assert first_run_of_ours(runs) == [0.23, 0.14]


@pytest.mark.parametrize("name", ["dataset={1},model={0},seed={2}", "model={0}_dataset={1}_seed={2}"])
def test_runs_named_by_their_settings(name):
    runs = pd.DataFrame({"run": [name.format(*row) for row in RUNS.to_numpy()], "ndcg": RUNS.ndcg})
    assert first_run_of_ours(runs, datasets=["Toys", "Yelp"]) == first_run_of_ours(runs) == [0.23, 0.14]


@pytest.mark.parametrize(("first", "kept"), [("Baselines", []), ("Neural methods", []), ("NCF", ["NCF"])])
def test_a_lone_heading_is_no_system_but_a_method_without_a_result_is(tmp_path, first, kept):
    (path := tmp_path / "means.csv").write_text(
        f"Method,Toys,Yelp\n{first},,\nBPR,0.11,0.21\nOurs,0.23,0.31\n"
    )
    means = find_datasets(make_study({"scores": path, "metrics": ["ndcg@10"]}))[1]
    assert list(means.systems) == [*kept, "BPR", "Ours"]
