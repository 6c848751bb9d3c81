"""Users, seeds and paths are no measures or names, and trackers' and spreadsheets' headings are read."""

import numpy as np
import pandas as pd
import pytest

import recreport
from benchmarks.calibration.threats.lists import seeds_at_chance
from recreport.api import make_study
from recreport.errors import UserError
from recreport.evidence.datasets import find_datasets
from recreport.inputs.matching import refuse_paths

KEYS = pd.DataFrame({"model": ["BPR", "Ours"] * 2, "dataset": ["Toys", "Toys", "Yelp", "Yelp"]})
NDCG = [0.1234, 0.1456, 0.0612, 0.0789]
MEANS = KEYS.assign(ndcg=NDCG)


def read(scores, **settings):
    return find_datasets(make_study({"scores": scores, **settings}))[1]


def with_columns(table, names):
    return table.assign(**{name: np.add(NDCG, at / 997) for at, name in enumerate(names)})


def of_ours(means, measure):
    return [own.values["Ours", measure].tolist() for own in means.scenarios.values()]


@pytest.mark.parametrize("settings", [{}, {"datasets": ["Toys", "Yelp"]}])
@pytest.mark.parametrize(
    ("table", "names"),
    [
        (KEYS, [f"shopper{at}" for at in range(12)]),
        (KEYS, ["ann@example.org", "bob@example.org"]),
        (MEANS, ["user_1", "user_2", "user_3"]),
    ],
)
def test_users_in_columns_beside_a_column_of_data_sets(table, names, settings):
    with pytest.raises(UserError, match="a column for each user"):
        read(with_columns(table, names), **settings)


@pytest.mark.parametrize("names", [["p50", "p90", "p99"], [f"grad_norm_{at}" for at in range(12)]])
def test_a_trackers_numbered_series_are_no_users(names):
    assert read(with_columns(MEANS, names)).measures == ["ndcg", *names]


@pytest.mark.parametrize("names", [["42", "43"], ["s1", "s2", "s3"]])
def test_numbers_alone_name_no_measure(names):
    with pytest.raises(UserError, match="name no measure"):
        read(with_columns(KEYS, names))
    assert read(with_columns(KEYS, names), metrics=names).measures == names


@pytest.mark.parametrize("column", ["model", "dataset"])
@pytest.mark.parametrize("folder", ["/home/ann/", "/scratch/lab/ann/", "C:\\Users\\ann\\"])
def test_absolute_paths_are_no_names(column, folder):
    with pytest.raises(UserError, match="absolute path"):
        recreport.evaluate(scores=MEANS.assign(**{column: folder + MEANS[column]}))


def test_absolute_paths_name_no_lists():
    truth = pd.DataFrame({"user": range(12), "item": 1})
    lists = pd.concat(truth.assign(model=f"/home/ann/{name}.pt", rank=1) for name in "ab")
    with pytest.raises(UserError, match="absolute path"):
        recreport.evaluate(truth=truth, systems=lists.reset_index(drop=True))


@pytest.mark.parametrize("prefix", ["/rank/", "org/team/lab/"])
def test_endpoints_and_hub_names_are_no_paths(prefix):
    refuse_paths([prefix + "BPR"], "The systems")


@pytest.mark.parametrize(
    ("model", "dataset"), [("train.model", "data.dataset"), ("parameters/model/name", "parameters/data/name")]
)
def test_settings_under_their_section(model, dataset):
    assert of_ours(read(MEANS.rename(columns={"model": model, "dataset": dataset})), "ndcg") == [NDCG[1::2]]


def test_tensorboards_folders_and_one_tag():
    runs = pd.concat(MEANS.assign(seed=str(seed), ndcg=MEANS.ndcg * seed) for seed in (1, 2))
    folders = runs.dataset + "/" + runs.model + "/seed_" + runs.seed
    scores = pd.DataFrame({"tag": "test/ndcg", "value": runs.ndcg, "dir_name": folders})
    means = read(scores.reset_index(drop=True), datasets=["Toys", "Yelp"])
    assert of_ours(means, "test/ndcg") == [[0.1456, 0.0789], [0.2912, 0.1578]]


def test_data_sets_in_merged_cells_above_the_header(tmp_path):
    (path := tmp_path / "means.csv").write_text(
        ",Toys,,Yelp,\nMethod,ndcg@10,hr@10,ndcg@10,hr@10\n"
        "BPR,0.1234,0.2311,0.0612,0.1187\nOurs,0.1456,0.2719,0.0789,0.1433\n"
    )
    assert of_ours(read(path), "hr@10") == [[0.2719, 0.1433]]


def test_users_whom_unnamed_seeds_repeat_are_asked_about():
    rows = pd.MultiIndex.from_product(
        [["BPR", "Ours"], [1, 2, 3], [f"x{at}" for at in range(20)]], names=["model", "trial", "learner"]
    )
    scores = pd.DataFrame({"ndcg": np.random.default_rng(0).random(len(rows))}, rows).reset_index()
    with pytest.raises(UserError, match="user: learner"):
        recreport.evaluate(scores=scores)


@pytest.mark.parametrize(("lift", "flagged"), [(1, 4), (3, 0)])
def test_seeds_together_show_lists_at_chance(lift, flagged):
    found = [seeds_at_chance(np.random.default_rng(seed), lift, seeds=5) for seed in range(4)]
    assert sum(found) == flagged


def test_many_named_columns_are_data_sets_only_once_listed():
    names = [f"{first}.{last}" for first in ("ann", "bo", "cy", "di") for last in ("ek", "fu", "go", "ha")]
    means = pd.DataFrame(np.random.default_rng(0).uniform(0.1, 0.4, (2, 16)), columns=names)
    settings = {"scores": means.assign(model=["A", "B"]), "metrics": ["ndcg@10"]}
    with pytest.raises(UserError, match="has 16 columns such as"):
        find_datasets(make_study(settings))
    _, found = find_datasets(make_study(settings | {"datasets": names}))
    assert sorted(found.user_ids.to_pylist()) == names
