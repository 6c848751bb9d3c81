"""Results that a script saved as one document, or printed into a cell or a line."""

import json

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

USERS = list(range(1, 13))
TRUTH = pd.DataFrame({"user": USERS, "item": 30})


def rr(path, text):
    path.write_text(text)
    return recreport.score(TRUTH, {"A": path}, metrics=["rr"]).select_dtypes(float).iloc[0, 0]


def means(scores):
    rows = recreport.evaluate(scores=scores).results.query("statistic == 'mean'")
    return {(row.system, row.measure): round(row.value, 6) for row in rows[::-1].itertuples()}


@pytest.mark.parametrize("indent", [None, 2])
def test_lists_beside_notes_on_their_run(tmp_path, indent):
    document = {"model": "BPR", "seed": 1, "k": 2, "predictions": {user: [10, 30] for user in USERS}}
    assert rr(tmp_path / "run.json", json.dumps(document, indent=indent)) == 0.5


@pytest.mark.parametrize("indent", [None, 2])
def test_arrays_of_scores_beside_their_mean(tmp_path, indent):
    for system, values in ("A", [0.1, 0.3]), ("B", [0.2, 0.6]):
        document = {"user_ids": USERS, "ndcg": values * 6, "mean_ndcg": sum(values) / 2, "n": 12}
        (tmp_path / f"{system}.json").write_text(json.dumps(document, indent=indent))
    assert means(tmp_path / "{system}.json") == {("A", "ndcg"): 0.2, ("B", "ndcg"): 0.4}


def test_a_placeholder_is_no_name_for_a_data_set(tmp_path):
    for system, value in ("A", 0.1), ("B", 0.2):
        (tmp_path / f"{system}.json").write_text(json.dumps({"ndcg@10": value}))
    assert "{system}" not in recreport.evaluate(scores=tmp_path / "{system}.json").results.to_csv()


@pytest.mark.parametrize(
    "form",
    [
        '{"ndcg@10": %s}',
        "{'ndcg@10': %s}",
        "OrderedDict([('ndcg@10', %s)])",
        "OrderedDict({'ndcg@10': np.float64(%s)})",
    ],
)
def test_metrics_printed_in_one_cell(form):
    table = pd.DataFrame(
        {"model": list("AABB"), "seed": [1, 2] * 2, "config": "{'lr': 0.1}", "dataset": "Films"}
    ).assign(result=[form % value for value in (0.11, 0.13, 0.21, 0.23)])
    assert means(table) == {("A", "result.ndcg@10"): 0.12, ("B", "result.ndcg@10"): 0.22}


@pytest.mark.parametrize("line", ["{}: 10, 30, 20, 40, 50\n", "{}: 10,30,20,40,50\n", "{}: [10, 30]\n"])
def test_a_colon_after_the_user(tmp_path, line):
    assert rr(tmp_path / "run.txt", "".join(map(line.format, USERS))) == 0.5


def test_nested_scores_of_no_known_metric_are_told_what_to_save(tmp_path):
    seeds = {f"seed_{seed}": {user: {"fit": 0.1} for user in USERS} for seed in (1, 2)}
    (path := tmp_path / "scores.json").write_text(json.dumps({"A": seeds, "B": seeds}))
    with pytest.raises(UserError, match="Save a flat table"):
        means(path)
