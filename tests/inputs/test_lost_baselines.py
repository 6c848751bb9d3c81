"""A baseline is neither lost under another name of its data set, nor judged by runs that did not finish."""

import pytest

import recreport
from recreport.errors import UserError
from recreport.inputs.dataset_names import ask_about_other_names
from recreport.inputs.datasets import read_means
from recreport.inputs.scores import read_scores

MEANS = "model,dataset,ndcg\nPop,{0},.1\nOurs,{0},.2\nSASRec,{1},.3\nPop,Toys,.1\nOurs,Toys,.2\n"


@pytest.mark.parametrize(("usual", "other"), [("Beauty", "Amazon_Beauty"), ("ml-1m", "MovieLens 1M")])
def test_a_baseline_under_another_name_of_the_data_set(tmp_path, usual, other):
    (path := tmp_path / "means.csv").write_text(MEANS.format(usual, other))
    with pytest.raises(UserError, match=f"'SASRec' on '{other}' but not on '{usual}'"):
        recreport.evaluate(scores=path, datasets=[usual, "Toys"], proposed="Ours")
    scores = {"path": path, "where": {"dataset": [usual, "Toys"]}}
    assert "2 of 2" in recreport.evaluate(scores=scores, datasets=[usual, "Toys"], proposed="Ours").summary[0]


@pytest.mark.parametrize(
    "text", [MEANS.format("Beauty", "Criteo"), MEANS.format("Beauty", "All_Beauty") + "Pop,All_Beauty,.1\n"]
)
def test_other_data_sets_may_be_left_out(source, text):
    ask_about_other_names(source(text), ["Beauty", "Toys"])


def test_a_baseline_in_a_folder_that_is_spelt_otherwise(tmp_path):
    for folder, system in ("ML-1M", "Pop"), ("ML-1M", "Ours"), ("ml1m", "SASRec"):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / f"{system}.json").write_text('{"ndcg": 0.2}')
    with pytest.raises(UserError, match="SASRec are under 'ml1m', which seems to be 'ML-1M'"):
        recreport.evaluate(scores=tmp_path / "{dataset}/{system}.json", datasets=["ML-1M"])


def per_user(state):
    rows = (
        f"{system},{seed},{user},0.{user + 1},{state(system, seed, user)}\n"
        for system in ("Old", "New")
        for seed in range(3)
        for user in range(12)
    )
    return "model,seed,user,ndcg,status\n" + "".join(rows)


def test_users_scores_from_a_run_that_crashed(source):
    text = per_user(lambda system, seed, _: "KILLED" if (system, seed) == ("Old", 1) else "FINISHED")
    with pytest.raises(UserError, match="has runs whose 'status' is 'KILLED'"):
        read_scores(source(text))
    assert read_scores(source(text, where={"status": ["FINISHED"]})).systems == ["Old", "New"]


@pytest.mark.parametrize("state", [lambda *_: "running", lambda *row: "active" if row[2] else "cancelled"])
def test_the_state_of_a_user_or_of_the_whole_study_is_no_runs(source, state):
    assert read_scores(source(per_user(state))).systems == ["Old", "New"]


@pytest.mark.parametrize(
    ("column", "old", "new"), [("lifecycle_stage", "deleted", "active"), ("dry_run", "True", "False")]
)
def test_a_baseline_with_no_real_run(source, column, old, new):
    rows = "".join(f"Old,{name},.1,{old}\nNew,{name},.2,{new}\n" for name in "AB")
    with pytest.raises(UserError, match=column):
        read_means(source(f"model,dataset,ndcg,{column}\n{rows}"))
