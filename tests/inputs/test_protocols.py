"""Scores that were not measured alike are not compared, and a model's own settings raise no question."""

import pytest

from recreport.errors import UserError
from recreport.inputs.datasets import read_means
from recreport.inputs.scores import read_scores

READERS = [("dataset", read_means), ("user", read_scores)]


def table(unit, column, old, new, metric="ndcg"):
    rows = (f"{system},{at},0.2,{own}\n" for system, own in (("Old", old), ("New", new)) for at in range(12))
    return f"model,{unit},{metric},{column}\n" + "".join(rows)


@pytest.mark.parametrize(("unit", "reader"), READERS)
@pytest.mark.parametrize(
    ("column", "old", "new"),
    [
        ("topk", "10", "20"),
        ("eval_negatives", "all", "100"),
        ("split", "test", "valid"),
        ("params.eval_mode", "full", "uni100"),
        ("num_negatives", "99", "999"),
        ("n_test_users", "3100", "6040"),
        ("n_items", "3125", "3706"),
        ("params.split", "loo", "random"),
        ("data_version", "20260101", "20260301"),
        ("filter_seen", "no", "yes"),
        ("k_core", "5", "10"),
        ("config.user_inter_num_interval", "5-inf", "10-inf"),
        ("min_interactions", "5", "20"),
        ("rating_threshold", "1", "4"),
        ("eval_args.order", "TO", "RO"),
        ("test_ratio", "0.2", "0.1"),
        ("test_all", "0", "1"),
        ("num_neg_test", "99", "999"),
        ("data_path", "data/5core", "data/10core"),
        ("test_file", "test.csv", "test_v2.csv"),
        ("eval_args", "mode=full", "mode=uni100"),
        ("candidates", "100", "12101"),
        ("candidates", "all", "101"),
    ],
)
def test_systems_measured_in_different_ways_are_asked_about(source, unit, reader, column, old, new):
    text = table(unit, column, old, new)
    with pytest.raises(UserError, match=f"'{column}' is '{old}' for Old and '{new}' for New"):
        reader(source(text))
    assert reader(source(text, where={column: [old, new]})).systems == ["Old", "New"]


@pytest.mark.parametrize(("unit", "reader"), READERS)
@pytest.mark.parametrize(
    "case",
    [
        ("k", 50, 64, "ndcg@10"),
        ("k", "", 10),
        ("k", 10, 10),
        ("eval_negatives", -1, -1),
        ("num_negatives", 1, 4),
        ("eval_negatives", 99, 100),
        ("n_users", 6038, 6040),
        ("n_items", 3706, 3707),
        ("split", "Test", "test"),
        ("stage", "retrieval", "rerank"),
        ("k_core", 5, "5.0"),
        ("n_cores", 4, 16),
        ("threshold", 0.1, 0.5),
        ("test_all", 0.21, 0.34),
        ("data_path", "recbole/5core", "elliot/5core"),
    ],
)
def test_harmless_differences_are_not(source, unit, reader, case):
    assert reader(source(table(unit, *case))).systems == ["Old", "New"]


def test_data_sets_may_each_have_their_own_protocol(source):
    text = "model,dataset,ndcg,eval_mode\nOld,A,.1,full\nNew,A,.2,full\nOld,B,.5,uni100\nNew,B,.6,uni100\n"
    assert read_means(source(text + "Big,A,.3,full\n")).systems == ["Old", "New", "Big"]


def seeded(unit, rates):
    rows = (
        f"{system},{at},{seed},0.2{seed},{rate}\n"
        for system, own in (("Old", rates), ("New", ["0.5", "0.5"]))
        for seed, rate in enumerate(own)
        for at in range(12)
    )
    return f"model,{unit},seed,ndcg@10,params.lr\n" + "".join(rows)


@pytest.mark.parametrize(("unit", "reader"), READERS)
def test_a_search_is_not_averaged_as_seeds(source, unit, reader):
    text = seeded(unit, ["0.1", "0.001"])
    with pytest.raises(UserError, match=r"is '0.1' and '0.001' for seeds of Old"):
        reader(source(text))
    assert reader(source(text, where={"params.lr": ["0.1", "0.001", "0.5"]})).systems == ["Old", "New"]


@pytest.mark.parametrize(("unit", "reader"), READERS)
@pytest.mark.parametrize("rates", [["0.1", "0.1"], ["1e-3", "0.001"], ["", ""], ["auto", "auto"]])
def test_systems_may_each_have_their_own_setting(source, unit, reader, rates):
    assert reader(source(seeded(unit, rates))).systems == ["Old", "New"]


def test_data_sets_may_each_have_their_own_setting(source):
    text = "model,dataset,seed,ndcg,lr\nOld,A,1,.1,.1\nOld,A,2,.2,.1\nOld,B,1,.5,.01\nOld,B,2,.6,.01\n"
    assert read_means(source(text)).systems == ["Old"]


@pytest.mark.parametrize(("unit", "reader"), READERS)
@pytest.mark.parametrize("column", ["selected_on", "params.early_stop_split", "tuning_set"])
def test_a_system_chosen_on_the_test_set_is_asked_about(source, unit, reader, column):
    with pytest.raises(UserError, match="measured alike"):
        reader(source(table(unit, column, "valid", "test")))
    for sound in ("none", "valid"), ("val", "validation"), ("", "valid"), (1, 200):
        assert reader(source(table(unit, column, *sound))).systems == ["Old", "New"]


@pytest.mark.parametrize(("unit", "reader"), READERS)
@pytest.mark.parametrize(("column", "many"), [("n_trials", "200"), ("hpo_budget", "50"), ("best_of", "3")])
def test_a_system_with_far_more_tries_is_asked_about(source, unit, reader, column, many):
    text = table(unit, column, 1, many)
    with pytest.raises(UserError, match=f"'1' for Old and '{many}' for New.*tuned alike"):
        reader(source(text))
    assert reader(source(text, where={column: ["1", many]})).systems == ["Old", "New"]
    assert reader(source(text.replace("Old", "MostPop"))).systems == ["MostPop", "New"]
    for sound in (20, 50), ("", 200):
        assert reader(source(table(unit, "n_trials", *sound))).systems == ["Old", "New"]


@pytest.mark.parametrize(("column", "old"), [("aggregation", "mean"), ("seed", "1")])
def test_one_systems_best_run_is_no_rival_to_anothers_mean(source, column, old):
    with pytest.raises(UserError, match="'best' for New"):
        read_means(source(table("dataset", column, old, "best")))
    assert read_means(source(table("dataset", column, "best", "best"))).systems == ["Old", "New"]


def test_a_checkpoint_chosen_on_test_data_is_asked_about(source):
    with pytest.raises(UserError, match="Choose every system on validation data"):
        read_means(source(table("dataset", "checkpoint", "best_valid", "best_test")))


@pytest.mark.parametrize(
    ("column", "old", "new"),
    [
        ("test_file", "elliot/test.tsv", "recbole/toys.test.inter"),
        ("eval_args", "{mode: full; batch: 8}", "{mode: full; batch: 64}"),
        ("num_candidates", "100", "2000"),
    ],
)
def test_a_tools_own_copy_batch_or_first_stage_is_no_protocol(source, column, old, new):
    assert read_scores(source(table("user", column, old, new))).systems == ["Old", "New"]


def test_a_grid_table_is_read(source):
    rule = "+---+---+---+\n"
    text = f"{rule}| model | user | ndcg |\n+===+===+===+\n| A | 1 | 0.2 |\n{rule}| B | 1 | 0.3 |\n{rule}"
    assert read_scores(source(text)).systems == ["A", "B"]
