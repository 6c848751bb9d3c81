"""A tracker's exports: which measure leads, what names it, and which rows are runs."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.evidence.directions import direction_of_score
from recreport.inputs.leading import in_leading_order
from recreport.inputs.scores import read_scores
from recreport.study import Source

RUNS = pd.DataFrame({"model": list("AAABBB"), "seed": [1, 2, 3] * 2, "x": [0.1, 0.2, 0.3, 0.3, 0.4, 0.5]})
EXPECTED = {"A": 0.2, "B": 0.4}


def means(frame, **settings):
    rows = recreport.evaluate(scores={"frame": frame, **settings}).results.query("statistic == 'mean'")
    return dict(rows.drop_duplicates("system")[["system", "value"]].round(6).to_numpy())


@pytest.mark.parametrize("layout", ["runs", "long", "users"])
@pytest.mark.parametrize(
    ("other", "test"),
    [
        ("eval_ndcg@10", "predict_ndcg@10"),
        ("ndcg@10", "test_ndcg@10"),
        ("best_ndcg@10", "test_ndcg@10"),
        ("ndcg@10/valid", "ndcg@10/test"),
        ("sys/running_time", "metrics/test/ndcg@10"),
    ],
)
def test_the_result_on_test_data_leads(other, test, layout):
    table = RUNS.assign(**{other: 1 - RUNS.x, test: RUNS.x}).drop(columns="x")
    if layout == "long":
        table = table.melt(["model", "seed"], var_name="metric")
    if layout == "users":
        table = pd.concat(table.assign(user=3 * at + table.seed) for at in range(5)).drop(columns="seed")
    assert means(table) == EXPECTED


@pytest.mark.parametrize(
    "names", ["ndcg test_time", "watch_time clicks", "rmse time test_time", "ndcg size test_size"]
)
def test_the_authors_order_otherwise_stays(names):
    assert in_leading_order(names.split()) == names.split()


@pytest.mark.parametrize(
    "name",
    ["NDCG@10_test", "final/ndcg@10", "predict_hr@5", "test_ndcg@10_epoch", "test_mrr/dataloader_idx_0"],
)
def test_a_logged_test_metric_keeps_its_direction(name):
    assert direction_of_score(name) is True


def test_a_split_in_brackets_leaves_the_direction_known():
    assert direction_of_score("RMSE (test)") is False


@pytest.mark.parametrize("heading", ["tag", "key", "variable"])
def test_a_column_of_metrics_names_is_found_by_its_values(heading):
    table = RUNS.assign(**{"test/ndcg@10": RUNS.x, "loss": 1 - RUNS.x}).drop(columns="x")
    assert means(table.melt(["model", "seed"], var_name=heading)) == EXPECTED


def test_the_metric_that_a_run_watched_does_not_name_its_value():
    table = RUNS.rename(columns={"x": "value"}).assign(monitor=["ndcg@10"] * 3 + ["recall@10"] * 3)
    assert means(table) == EXPECTED


def test_run_names_give_systems_and_seeds():
    names = RUNS.model + "-seed" + RUNS.seed.astype(str)
    assert means(pd.DataFrame({"Name": names, "ndcg@10": RUNS.x})) == EXPECTED


def test_rows_with_no_known_system_are_named_as_such():
    with pytest.raises(UserError, match=r"columns: \{system: kind\}"):
        means(RUNS.rename(columns={"model": "kind", "x": "ndcg"}).assign(dataset="Toys"))


def test_a_parent_run_is_not_averaged_in():
    runs = RUNS.rename(columns={"x": "ndcg"})
    with pytest.raises(UserError, match="row of A has no seed"):
        means(pd.concat([runs, pd.DataFrame({"model": ["A"], "ndcg": 0.3})]))
    assert means(pd.concat([runs, pd.DataFrame({"model": ["A"]})])) == EXPECTED


def test_runs_that_stop_early_are_not_offered_an_epoch_that_drops_them():
    log = pd.DataFrame(
        {"dataset": "Toys", "model": run.model, "seed": run.seed, "epoch": epoch}
        | ({"val_ndcg": 0.6} if epoch < run.seed else {"test_ndcg": run.x})
        for run in RUNS.itertuples()
        for epoch in range(run.seed + 1)
    )
    with pytest.raises(UserError, match=r"where: \{test_ndcg: \(filled\)\}"):
        means(log)
    assert means(log, where={"test_ndcg": "(filled)"}) == EXPECTED
    with pytest.raises(UserError, match="epoch: '1'") as stop:
        means(log.drop(columns="test_ndcg").fillna(0.5))
    assert "epoch: '2'" not in str(stop.value)


USERS = pd.DataFrame({"model": ["A"] * 40 + ["B"] * 40, "user": [*range(40)] * 2}).assign(
    ndcg=[0.1, 0.3] * 20 + [0.35, 0.45] * 20
)


def measures_in(frame, path):
    frame.to_csv(path / "scores.csv", index=False)
    return read_scores(Source(path=path / "scores.csv")).measures


@pytest.mark.parametrize("numbers", [range(80), range(500, 660, 2), range(80, 0, -1)])
def test_row_numbers_are_no_measure_whatever_their_heading(numbers, tmp_path):
    assert measures_in(USERS.assign(X=numbers), tmp_path) == ["ndcg"]


@pytest.mark.parametrize("numbers", [[*range(79), 5], range(0, 8000, 100)])
def test_whole_numbers_that_repeat_or_lie_far_apart_are_measured(numbers, tmp_path):
    assert measures_in(USERS.assign(X=numbers), tmp_path) == ["ndcg", "X"]


@pytest.mark.parametrize("name", ["sd", "conf.low", "Params (M)", "GFLOPs"])
def test_a_spread_or_a_size_does_not_lead(name):
    assert in_leading_order([name, "ndcg"]) == ["ndcg", name]


def test_a_saved_series_names_its_metrics(tmp_path):
    for run in RUNS.itertuples():
        pd.Series({"ndcg@10": run.x, "hr@10": run.x + 0.2}).to_csv(tmp_path / f"{run.model}-{run.seed}.csv")
    rows = recreport.evaluate(scores=str(tmp_path / "{system}-{seed}.csv")).results
    rows = rows.query("statistic == 'mean' and measure == 'ndcg@10'")
    assert dict(zip(rows.system, rows.value, strict=True)) == pytest.approx(EXPECTED)
