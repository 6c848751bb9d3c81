"""What training scripts and trackers save of each run. Neither their keys nor their ids are users."""

import json

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

LEVELS = {"A": 0.1, "B": 0.2}
RUNS = [(name, seed, level + (seed - 2) / 1000) for name, level in LEVELS.items() for seed in (1, 2, 3)]
TABLE = pd.DataFrame(RUNS, columns=["model", "seed", "ndcg@10"])


def means(scores, **settings):
    """Each system's mean on the leading measure."""
    rows = recreport.evaluate(scores=scores, resamples=200, **settings).results
    rows = rows.query("statistic == 'mean'").drop_duplicates("system")
    return dict(rows[["system", "value"]].round(6).to_numpy())


def saved(tmp_path, write, suffix="json"):
    for name, seed, value in RUNS:
        (tmp_path / f"{name}-{seed}.{suffix}").write_text(write(value))
    return tmp_path / f"{{system}}-{{seed}}.{suffix}"


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        lambda v: {"ndcg@10": v, "recall@10": 2 * v},
        lambda v: {"epoch": 3.0, "eval_loss": 1 - v, "eval_ndcg@10": v, "eval_samples": 2000},
        lambda v: {"best_valid_score": 2 * v, "valid_score_bigger": True, "test_result": {"ndcg@10": v}},
        lambda v: {"_step": 99, "_wandb": {"runtime": 30}, "test/ndcg@10": v},
        lambda v: {"ndcg": {"10": v, "20": 2 * v}},
        lambda v: {"rmse": v, "mae": v / 2},
    ],
)
def test_a_runs_json_is_one_row_however_it_is_indented(tmp_path, document, indent):
    path = saved(tmp_path, lambda value: json.dumps(document(value), indent=indent))
    assert means(path, dataset="Films") == LEVELS


@pytest.mark.parametrize("prefix", ["", "f", "u"])
def test_a_json_of_users_is_no_run(tmp_path, prefix):
    path = saved(tmp_path, lambda value: json.dumps({f"{prefix}{at}": value for at in range(20)}, indent=1))
    assert set(recreport.evaluate(scores=path, resamples=200).results.query("statistic == 'mean'").n) == {20}


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [('{"ndcg": [0.1, 0.2, 0.3]}', "json", "cutoffs or runs"), ("ndcg: 0.1\n", "yaml", "is YAML")],
)
def test_unreadable_results_name_the_cause(tmp_path, text, suffix, cause):
    with pytest.raises(UserError, match=cause):
        means(saved(tmp_path, lambda _: text, suffix))


@pytest.mark.parametrize("column", [{"_id": range(6)}, {"User": ["ann", "bob"] * 3}])
def test_a_runs_id_or_author_is_no_user(column):
    assert means(TABLE.assign(**column)) == LEVELS


@pytest.mark.parametrize("word", ["Run", "Fold"])
def test_numbered_columns_beside_the_systems_are_runs(word):
    wide = TABLE.pivot(index="model", columns="seed", values="ndcg@10").add_prefix(f"{word} ")
    assert means(wide.assign(Std=0.001).reset_index(), metrics=["ndcg@10"]) == LEVELS


def test_headings_that_may_be_runs_are_asked_about():
    wide = pd.DataFrame({"user": range(20)} | {f"{name}_s{seed}": value for name, seed, value in RUNS})
    with pytest.raises(UserError, match="runs of fewer systems"):
        means(wide)


def test_a_log_of_training_is_cut_to_its_test_row(tmp_path):
    log = "epoch,train_loss,test_ndcg\n0,0.9,\n0,0.8,\n1,0.7,\n2,,{}\n"
    path = saved(tmp_path, log.format, "csv")
    with pytest.raises(UserError, match=r"(?s)log of training.*test_ndcg: .?\(filled\)"):
        means(path, dataset="Films")
    assert means({"path": path, "where": {"test_ndcg": "(filled)"}}, dataset="Films") == LEVELS


def test_seeds_do_not_multiply_users_who_have_no_ids():
    rng = np.random.default_rng(0)
    rows = pd.concat(
        pd.DataFrame({"model": name, "seed": seed, "ndcg": value + rng.random(30) / 2})
        for name, seed, value in RUNS
    )
    with_ids, without = (
        recreport.evaluate(scores=one.reset_index(drop=True), paired=True, resamples=200)
        .results.query("statistic == 'mean-difference'")
        .iloc[0][["value", "low", "high", "n"]]
        .tolist()
        for one in (rows.assign(user=rows.index), rows)
    )
    assert without == pytest.approx(with_ids)


def test_a_metric_in_percent_keeps_its_direction():
    table = TABLE.rename(columns={"ndcg@10": "NDCG@10 (%)"})
    assert "B has the best mean" in recreport.evaluate(scores=table, proposed="B").summary[0]


@pytest.mark.parametrize("has_own_split", [False, True])
def test_seeds_that_were_made_for_other_splits_get_no_verdict(has_own_split):
    rng = np.random.default_rng(0)
    tests = [rng.integers(300, size=400) for _ in range(3)]

    def lists(seed, skill):
        scores = rng.normal(size=(400, 300))
        scores[np.arange(400), tests[seed * has_own_split]] += skill
        return pd.DataFrame({"user": range(400), "seed": seed, "items": np.argsort(-scores)[:, :10].tolist()})

    evaluation = recreport.evaluate(
        truth=pd.DataFrame({"user": range(400), "item": tests[0]}),
        items=pd.DataFrame({"item": range(300)}),
        systems={
            name: pd.concat([lists(seed, skill) for seed in range(3)], ignore_index=True)
            for name, skill in {"A": 1, "B": 2}.items()
        },
        metrics=["ndcg@10"],
        resamples=200,
    )
    assert ("{repetition}" in " ".join(evaluation.summary)) == has_own_split
