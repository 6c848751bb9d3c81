"""Variants are no seeds, users are no data sets, and headings are no methods."""

from hashlib import sha256

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.inputs.leading import in_leading_order

NOISE = [-0.0021, 0.0004, 0.0017]
RUNS = pd.DataFrame(
    {"dataset": dataset, "model": model, "seed": seed, "ndcg": level + gain + noise}
    for dataset, level in (("Toys", 0.2), ("ML-1M", 0.3))
    for model, gain in (("BPR", 0), ("Ours", 0.03))
    for seed, noise in enumerate(NOISE)
)
LISTED = {"datasets": ["Toys", "ML-1M"]}
EXPECTED = pytest.approx([0.2, 0.23, 0.3, 0.33])


def means(scores, **settings):
    rows = recreport.evaluate(scores=scores, **settings).results
    return rows.query("statistic == 'mean'")


def with_variant(column, usual, other, loss):
    further = RUNS.query("model == 'Ours'").assign(seed=lambda x: x.seed + 10, ndcg=lambda x: x.ndcg - loss)
    return pd.concat([RUNS.assign(**{column: usual}), further.assign(**{column: other})], ignore_index=True)


@pytest.mark.parametrize(
    ("column", "usual", "other"),
    [("use_text", True, False), ("cl_weight", 0.1, 0.0), ("loss_type", "CE", "BPR"), ("Tags", None, "wo")],
)
def test_a_variant_under_further_seeds_is_asked_about(column, usual, other):
    with pytest.raises(UserError, match=f"runs of Ours score far less where '{column}'"):
        means(with_variant(column, usual, other, 0.1), **LISTED)


def test_the_author_may_say_that_they_are_seeds():
    scores = {"frame": with_variant("gpu", None, "b", 0.1), "where": {"gpu": ["(blank)", "b"]}}
    assert sorted(means(scores, **LISTED).value) == pytest.approx([0.18, 0.2, 0.28, 0.3])


def test_a_column_that_changes_nothing_raises_no_question():
    assert sorted(means(with_variant("gpu", "a", "b", 0.00001), **LISTED).value.round(4)) == EXPECTED


def test_one_run_of_a_named_variant_is_asked_about():
    with pytest.raises(UserError, match="'variant' is 'full' and 'bare' for seeds of Ours"):
        means(with_variant("variant", "full", "bare", 0.1).query("seed <= 10"), **LISTED)


def test_a_variant_among_users_scores_is_asked_about():
    runs = with_variant("n_layers", 3, 1, 0.1).query("dataset == 'Toys'").drop(columns="dataset")
    scores = pd.concat(runs.assign(user=at, ndcg=runs.ndcg + at / 100) for at in range(20))
    with pytest.raises(UserError, match="score far less where 'n_layers' is '1'"):
        means(scores)


@pytest.mark.parametrize(
    "ids",
    [
        [f"user_{at}" for at in range(5)],
        [f"reader{at}" for at in range(30)],
        [f"{name}@example.org" for name in "abc"],
        [sha256(bytes([at])).hexdigest()[:16] for at in range(12)],
    ],
)
def test_users_in_columns_are_not_published_as_data_sets(ids):
    values = np.random.default_rng(0).uniform(0.1, 0.4, (2, len(ids)))
    scores = pd.DataFrame(values, pd.Index(["BPR", "Ours"], name="model"), ids).reset_index()
    with pytest.raises(UserError, match="a column for each user"):
        means(scores, metrics=["ndcg"])
    if "@" not in ids[0]:
        assert len(means(scores, metrics=["ndcg"], datasets=ids)) == values.size


def test_an_unknown_column_of_ids_is_offered_as_the_users():
    rows = [(model, f"p{at}", gain + at / 50) for model, gain in (("A", 0), ("B", 0.1)) for at in range(12)]
    with pytest.raises(UserError, match=r"columns: \{user: who\}"):
        means(pd.DataFrame(rows, columns=["model", "who", "ndcg"]))


def test_run_names_give_listed_data_sets():
    names = RUNS.model + "_" + RUNS.dataset + "_seed" + RUNS.seed.astype(str)
    rows = means(pd.DataFrame({"Name": names, "ndcg": RUNS.ndcg}), **LISTED)
    assert rows.value.tolist() == EXPECTED
    assert rows.system.tolist() == ["BPR", "Ours"] * 2


@pytest.mark.parametrize(("header", "settings"), [("X,Y", {"metrics": ["ndcg"]}), ("ndcg,recall", {})])
def test_headings_of_groups_are_no_methods(tmp_path, header, settings):
    text = f"Method,{header}\nTraditional,,\nBPR,0.1,0.2\nNeural,,\nNCF,0.15,0.25\nOurs,0.2,0.3\n"
    (path := tmp_path / "means.csv").write_text(text)
    table = recreport.evaluate(scores=path, proposed="Ours", **settings)
    assert "Traditional" not in " ".join(table.summary)
    assert set(table.results.query("statistic == 'mean'").system) == {"BPR", "NCF", "Ours"}


def test_a_dagger_makes_no_further_system():
    marked = RUNS.model.where((RUNS.model != "BPR") | (RUNS.dataset != "Toys"), "BPR†")
    with pytest.raises(UserError, match="BPR†"):
        means(RUNS.assign(model=marked), **LISTED)


def test_a_trackers_notes_are_reported_only_on_request():
    runs = RUNS.assign(epoch=20 + RUNS.seed, Runtime=100 + RUNS.index)
    assert set(means(runs, **LISTED).measure) == {"ndcg"}
    assert set(means(runs, metrics=["ndcg", "Runtime"], **LISTED).measure) == {"ndcg", "Runtime"}


@pytest.mark.parametrize("first", ["best_ndcg", "ndcg_tr"])
def test_the_plain_metric_leads(first):
    assert in_leading_order([first, "ndcg"]) == ["ndcg", first]


@pytest.mark.parametrize("in_one_file", [True, False])
def test_lists_under_a_like_name_are_not_lost(in_one_file):
    def rows(*datasets):
        return pd.DataFrame({"dataset": one, "user": at, "item": at} for one in datasets for at in range(12))

    runs = {"A": rows("Toys", "ML-1M"), "B": rows("Amazon Toys", "ML-1M")}
    systems = pd.concat(run.assign(system=name) for name, run in runs.items()) if in_one_file else runs
    with pytest.raises(UserError, match="B has lists on 'Amazon Toys' but not on 'Toys'"):
        recreport.evaluate(truth=runs["A"], systems=systems, **LISTED)


def test_lists_of_numbers_and_numpy_archives_are_named(tmp_path):
    with pytest.raises(UserError, match="a list of numbers in each cell of 'ndcg'"):
        means(pd.DataFrame({"model": ["A", "B"], "ndcg": ["[0.1, 0.2]", "[0.2, 0.3]"]}))
    np.savez(path := tmp_path / "scores.npz", users=[1], ndcg=[0.1])
    with pytest.raises(UserError, match="holds NumPy arrays"):
        means(path)


@pytest.mark.parametrize("column", ["data_name", "args.data_name"])
def test_data_sets_are_told_apart_as_research_code_heads_them(column):
    assert means(RUNS.rename(columns={"dataset": column})).value.tolist() == EXPECTED


def test_a_trainers_metric_has_its_direction():
    found = recreport.evaluate(scores=RUNS.rename(columns={"ndcg": "eval_ndcg"}), proposed="Ours")
    assert "Ours has a better mean" in found.summary[0]
