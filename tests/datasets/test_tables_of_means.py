"""Tables of means whose headings, lines and settings need more than their usual names."""

import json

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

METRIC = "ndcg@10"
DATASETS = ["Toys", "Books", "Yelp"]
WIDE = pd.DataFrame(
    [[0.2, 0.12, 0.1], [0.26, 0.22, 0.17], [0.33, 0.16, 0.18]], ["BPR", "KNN", "Ours"], DATASETS
)
LONG = WIDE.rename_axis("model").reset_index().melt("model", var_name="dataset", value_name=METRIC)
RUNS = pd.concat([LONG.assign(seed=seed, **{METRIC: LONG[METRIC] + seed / 100 - 0.01}) for seed in range(3)])
EXPECTED = {
    (row.dataset, row.model): value for row, value in zip(LONG.itertuples(), LONG[METRIC], strict=True)
}


def means(scores, **settings):
    """Return the primary measure's means."""
    rows = recreport.evaluate(scores=scores, **{"datasets": DATASETS} | settings).results
    rows = rows[(rows.statistic == "mean") & rows.scenario.str.fullmatch(r"dataset=\w+")]
    rows = rows[rows.measure == rows.measure.iloc[0]]
    return pytest.approx({(one.scenario[8:], one.system): one.value for one in rows.itertuples()})


def by_method(table):
    return table.rename_axis("model").reset_index()


@pytest.mark.parametrize("heading", ["{} ndcg@10", "ndcg@10 ({})", "ndcg@10_{}"])
def test_a_heading_may_join_a_listed_data_set_to_a_metric(heading):
    assert means(by_method(WIDE.rename(columns=heading.format))) == EXPECTED


def test_one_result_does_not_count_for_each_data_set():
    with pytest.raises(UserError, match="tells its rows from those of Toys"):
        means(LONG[LONG.dataset == "Toys"].drop(columns="dataset"))
    with pytest.raises(UserError, match="tells its rows from those of Toys"):
        means(pd.DataFrame({"Name": LONG.model + "_" + LONG.dataset, METRIC: LONG[METRIC]}))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Ours vs. BPR", [0.5, 0.4, 0.9]),
        ("Rel. gain", (WIDE.loc["Ours"] / WIDE.loc["BPR"] - 1).round(3)),
        ("Gain over best (%)", (100 * WIDE.loc["Ours"] / WIDE.loc["KNN"] - 100).round(1)),
        ("Best baseline", WIDE.loc["KNN"]),
    ],
)
def test_a_derived_line_is_no_method(name, values):
    table = WIDE.copy()
    table.loc[name] = values
    assert means(by_method(table), metrics=[METRIC]) == EXPECTED
    assert means(table.T.rename_axis("dataset").reset_index(), metrics=[METRIC]) == EXPECTED


@pytest.mark.parametrize("name", ["GAIN", "Best baseline", "Improved BPR", "BPR-max"])
def test_a_method_with_such_a_name_stays(name):
    table = WIDE.T.assign(**{name: [0.27, 0.19, 0.15]}).rename_axis("dataset").reset_index()
    assert means(table, metrics=[METRIC]).expected["Toys", name] == 0.27


def test_one_word_and_one_value_do_not_make_a_gain():
    table = pd.DataFrame({"model": ["BPR", "Ours", "Delta"], METRIC: [0.2, 0.3, 0.1]})
    with pytest.raises(UserError, match="'Delta' seems to be worked out"):
        recreport.evaluate(scores=table)


def test_the_names_that_a_study_gives_find_their_columns():
    assert means(LONG.rename(columns={"dataset": "Data", "model": "Name"}), proposed="Ours") == EXPECTED


@pytest.mark.parametrize("prefix", ["args.", "parameters/", "hparams.train."])
def test_settings_may_have_a_trackers_prefix(prefix):
    runs = RUNS.assign(layers=2.5).set_index(METRIC).add_prefix(prefix).reset_index()
    assert means(runs) == EXPECTED


def test_settings_may_be_a_record(tmp_path):
    lines = [json.dumps({"test": {METRIC: run.pop(METRIC)}, "args": run}) for run in RUNS.to_dict("records")]
    (path := tmp_path / "runs.jsonl").write_text("\n".join(lines))
    assert means(path) == EXPECTED


def test_settings_may_be_a_printed_record(tmp_path):
    runs = RUNS.to_dict("records")
    summaries = [{METRIC: run.pop(METRIC), "_step": 20} for run in runs]
    pd.DataFrame({"summary": summaries, "config": runs}).to_csv(path := tmp_path / "project.csv")
    assert means(path) == EXPECTED


def test_a_run_marked_as_failed_is_asked_about():
    with pytest.raises(UserError, match="runs whose 'sys/failed' is"):
        means(RUNS.assign(**{"sys/failed": RUNS.seed == 2}))


@pytest.mark.parametrize("first", ["eval_loss", "eval_ndcg@10", "test_ndcg@10__MIN"])
def test_the_test_metric_leads(first):
    table = LONG.rename(columns={METRIC: "test_ndcg@10"})
    table.insert(0, first, LONG[METRIC] / 2)
    assert means(table) == EXPECTED


def test_a_mean_and_its_spread_are_one_value(tmp_path):
    tree = {d: {s: {METRIC: {"mean": WIDE[d][s], "std": 0.01}} for s in WIDE.index} for d in DATASETS}
    (path := tmp_path / "means.json").write_text(json.dumps(tree))
    assert means({"path": path, "columns": {"dataset": "level 1", "system": "level 2"}}) == EXPECTED


def test_users_of_a_method_with_no_seed_count():
    runs = RUNS[(RUNS.model != "KNN") | (RUNS.seed == 1)]
    users = runs.assign(seed=runs.seed.where(runs.model != "KNN")).merge(
        pd.Series(range(30), name="user"), "cross"
    )
    users[METRIC] += np.where(users.user % 2, 0.02, -0.02)
    assert means(users) == EXPECTED


def test_lists_may_name_their_data_set_column():
    truth = pd.DataFrame([(d, user, 1) for d in "AB" for user in range(12)], columns=["task", "user", "item"])
    lists = truth.assign(item=np.where((truth.task == "A") | (truth.user < 6), 1, 2))
    named = {"columns": {"dataset": "task"}}
    found = means(
        None,
        datasets=["A", "B"],
        truth={"frame": truth} | named,
        systems={"S": {"frame": lists} | named},
        metrics=["hit@1"],
    )
    assert found == {("A", "S"): 1, ("B", "S"): 0.5}
