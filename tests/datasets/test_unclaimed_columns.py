"""Tables of means whose values, systems or headings could be mistaken for others."""

import pandas as pd
import pytest

from recreport.errors import UserError
from tests.datasets.test_tables_of_means import EXPECTED, LONG, METRIC, RUNS, means

NAMED = LONG.rename(columns={METRIC: "mean"}).assign(metric=METRIC)
TOYS = RUNS[RUNS.dataset == "Toys"].drop(columns="dataset")
ON_TOYS = {("runs", system): value for (name, system), value in EXPECTED.items() if name == "Toys"}


@pytest.mark.parametrize("beside", [{"n": 5, "sd": 0.01}, {"count": 5, "conf.low": 0.05}, {"rank": 1}])
def test_what_describes_a_value_is_not_taken_for_it(beside):
    assert means(NAMED.assign(**beside)) == EXPECTED


def test_the_test_column_is_the_value_beside_validation():
    assert means(NAMED.rename(columns={"mean": "test"}).assign(valid=0.5)) == EXPECTED


def test_rival_values_are_asked_about():
    scores = NAMED.assign(best=0.9)
    with pytest.raises(UserError, match=r"columns: {value: mean}"):
        means(scores)
    assert means({"frame": scores, "columns": {"value": "mean"}}) == EXPECTED


def test_a_users_value_is_asked_about_too():
    scores = pd.DataFrame({"user": list(range(20)) * 2, "model": ["A"] * 20 + ["B"] * 20})
    with pytest.raises(UserError, match=r"columns: {value: result}"):
        means(scores.assign(metric="ndcg", result=0.25, seconds=3.5), datasets={})


@pytest.mark.parametrize("further", [{}, {"recall@10": 0.4}])
def test_metrics_are_not_compared_as_systems(tmp_path, further):
    TOYS.rename(columns={"model": "arch"}).assign(**further).to_csv(
        path := tmp_path / "runs.csv", index=False
    )
    with pytest.raises(UserError, match=r"columns: {system: arch}"):
        means(path, datasets={})
    assert means({"path": path, "columns": {"system": "arch"}}, datasets={}) == ON_TOYS


def test_one_systems_metrics_are_not_compared_with_each_other():
    with pytest.raises(UserError, match="no column of systems"):
        means(pd.DataFrame({"user": range(20), "ndcg": 0.2, "recall": 0.3}), datasets={})


@pytest.mark.parametrize("bold", ["**{}**", "\\textbf{{{}}}"])
def test_a_winner_in_bold_is_the_same_system(bold):
    wins = LONG[METRIC] == LONG.groupby("dataset")[METRIC].transform("max")
    assert means(LONG.assign(model=LONG.model.mask(wins, LONG.model.map(bold.format)))) == EXPECTED


def test_a_system_is_spelt_alike_on_all_data_sets():
    with pytest.raises(UserError, match="'bpr', 'BPR'"):
        means(LONG.assign(model=["bpr", *LONG.model[1:]]))


def test_a_system_with_no_finished_run_is_named():
    with pytest.raises(UserError, match="'KNN' would drop out"):
        means(RUNS.assign(State=["killed" if one == "KNN" else "finished" for one in RUNS.model]))


def test_rows_of_means_and_spreads_are_asked_about():
    with pytest.raises(UserError, match=r"where: {stat: mean}"):
        means(pd.concat([LONG.assign(stat="mean"), LONG.assign(stat="std", **{METRIC: 0.01})]))


def test_a_training_seed_is_a_seed():
    assert means(RUNS.rename(columns={"seed": "train.seed"})) == EXPECTED


def test_one_systems_swapped_ndcg_and_recall_are_refused():
    scores = LONG.assign(**{"recall@10": LONG[METRIC] * 1.7})
    assert means(scores) == EXPECTED
    ours = scores.model == "Ours"
    scores.loc[ours, [METRIC, "recall@10"]] = scores.loc[ours, ["recall@10", METRIC]].to_numpy()
    with pytest.raises(UserError, match="of Ours are in the opposite proportion"):
        means(scores)


def test_three_equal_runs_are_copies_where_two_could_be_chance():
    bpr = [0.10113, 0.09934, 0.10247, 0.10021, 0.09878]
    runs = pd.DataFrame({"dataset": "Toys", "model": ["BPR"] * 5 + ["Ours"] * 5, "seed": list(range(5)) * 2})
    means(runs.assign(ndcg=[*bpr, 0.13712, 0.14026, 0.13895, 0.14331, 0.14331]), datasets={})
    with pytest.raises(UserError, match="seems to be a copy"):
        means(runs.assign(ndcg=[*bpr, 0.13712, 0.14026, 0.14331, 0.14331, 0.14331]), datasets={})
