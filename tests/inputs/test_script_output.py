"""Lists and scores as an author's own scripts write them: printed, appended or wrapped."""

import json

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

USERS = range(1, 13)
TRUTH = pd.DataFrame({"user": USERS, "item": 30})


def rr(run, **settings):
    return recreport.score(TRUTH, {"A": run}, metrics=["rr"], **settings).select_dtypes(float).iloc[0, 0]


def lists(items, scores):
    rows = [(user, *pair) for user in USERS for pair in zip(items, scores, strict=True)]
    return pd.DataFrame(rows, columns=["user", "item", "score"])


def means(scores, **settings):
    rows = recreport.evaluate(scores=scores, **settings).results.query("statistic == 'mean'")
    return dict(rows.drop_duplicates("system")[["system", "value"]].round(6).to_numpy())


@pytest.mark.parametrize(("ties", "place"), [(None, 3), ("written", 2)])
def test_copied_rows_are_dropped_where_other_scores_tie(ties, place):
    run = lists([10, 30, 40, 20], [0.9, 0.5, 0.5, 0.1])
    assert rr(pd.concat([run, run]), ties=ties) == pytest.approx(1 / place)


@pytest.mark.parametrize("scores", [[1, 1, 1, 1], [0.9, 0.8, 0.5, 0.5]])
def test_a_repeat_that_may_be_the_systems_own_keeps_its_place(scores):
    assert rr(lists([10, 10, 30, 20], scores), ties="written") == pytest.approx(1 / 3)


@pytest.mark.parametrize("cell", ["1. 10\n2. 30\n3. 20\n", "1) 10\r\n\r\n2) 30", "- 10\n- 30", "10\n30\n20"])
def test_the_numbers_of_a_numbered_list_are_no_items(cell):
    assert rr(pd.DataFrame({"user": USERS, "recommendations": cell})) == pytest.approx(1 / 2)


@pytest.mark.parametrize(
    "form", ["tensor({})", "tensor({}, device='cuda:0')", "b'{}'", "np.int64({})", '="{}"']
)
def test_ids_as_python_prints_them(form):
    run = lists([10, 30], [0.9, 0.5])
    assert rr(run.assign(user=run.user.map(form.format))) == pytest.approx(1 / 2)


def scored(unit, measure="ndcg@10"):
    rows = [(name, at, level + at / 100) for name, level in (("A", 0.1), ("B", 0.2)) for at in USERS]
    return pd.DataFrame(rows, columns=["system", unit, measure])


@pytest.mark.parametrize("unit", ["user", "seed"])
def test_a_value_saved_twice_counts_once_unless_the_two_differ(unit):
    once = scored(unit)
    assert means(pd.concat([once, once[:3]])) == {"A": 0.165, "B": 0.265}
    with pytest.raises(UserError, match="already has a value"):
        means(pd.concat([once, once[:3], once[4:5].assign(**{"ndcg@10": 0.3})]))


def test_equal_purchases_are_not_taken_for_copies():
    once = scored("user", "revenue")
    with pytest.raises(UserError, match="already has a value"):
        means(pd.concat([once, once[:3]]))


def test_json_with_a_list_for_each_column(tmp_path):
    for name, own in scored("user").groupby("system"):
        (tmp_path / f"{name}.json").write_text(json.dumps(own.iloc[:, 1:].to_dict("list")))
    assert means(tmp_path / "{system}.json") == {"A": 0.165, "B": 0.265}


def test_json_with_settings_beside_the_lists_is_explained(tmp_path):
    (path := tmp_path / "run.json").write_text(json.dumps({"config": {"lr": 0.1}, "lists": {"1": [10, 30]}}))
    with pytest.raises(UserError, match=r"different kinds of things under 'config'.*'lists'"):
        rr(path)


RUNS = "dataset,model,seed,ndcg@10,debug\nX,A,1,0.2,0\nX,A,2,0.22,0\nX,B,1,0.3,0\nX,B,2,0.32,0\n"


def test_a_debugging_run_is_not_averaged_in(tmp_path):
    (path := tmp_path / "runs.csv").write_text(RUNS)
    assert means(path) == {"A": 0.21, "B": 0.31}
    path.write_text(RUNS + "X,A,0,0.004,1\n")
    with pytest.raises(UserError, match="'debug' marks 1 of the rows, which may come from debugging"):
        means(path)
    assert means({"path": path, "where": {"debug": 0}}) == {"A": 0.21, "B": 0.31}


def test_a_diverged_run_is_not_dropped_unasked(tmp_path):
    (path := tmp_path / "runs.csv").write_text(RUNS + "X,B,3,nan,0\n")
    with pytest.raises(UserError, match="line 6: this run of B has no ndcg@10"):
        means(path)
    assert means({"path": path, "where": {"ndcg@10": "(filled)"}}) == {"A": 0.21, "B": 0.31}


@pytest.mark.parametrize("rows", ["X,B,,,0\n", "X,Pop,1,0.1,0\nX,Pop,2,,0\n"])
def test_a_blank_that_is_no_run_raises_no_question(tmp_path, rows):
    (path := tmp_path / "runs.csv").write_text(RUNS + rows)
    assert means(path)["B"] == 0.31


def test_json_with_many_lists_beside_settings_is_read(tmp_path):
    found = {user: [10, 30] for user in USERS}
    (path := tmp_path / "run.json").write_text(json.dumps({"config": {"lr": 0.1}, "lists": found}))
    assert rr(path) == 0.5
    path.write_text(json.dumps({"test": dict.fromkeys(USERS, 30), "train": found}))
    with pytest.raises(UserError):
        rr(path)


def test_a_column_of_differences_is_no_system():
    wide = pd.DataFrame({"user": USERS, "A": [0.1, 0.3] * 6, "B": 0.25}).eval("diff = B - A")
    assert means(wide) == {"A": 0.2, "B": 0.25}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("user,item,rank\n1,30,1\nDone in 12 s\n2,30,1\n", "line 3: .* log message"),
        ("user,item,rank,epoch\n1,10,1,1\n1,30,2,1\n1,30,1,2\n1,10,2,2\n", "keep one list"),
    ],
)
def test_stray_lines_and_epochs_are_explained(tmp_path, text, cause):
    (path := tmp_path / "run.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        rr(path)


@pytest.mark.parametrize("heading", ["topk", "top_10_items", "rec_items"])
def test_lists_under_a_scripts_own_heading(tmp_path, heading):
    (path := tmp_path / "run.csv").write_text(f'user,{heading}\n1,"[30, 10]"\n2,"[20, 30]"\n')
    (usual := tmp_path / "usual.csv").write_text(path.read_text().replace(heading, "items"))
    assert rr(path) == rr(usual)


def test_a_cutoff_is_no_list(tmp_path):
    (path := tmp_path / "run.csv").write_text("user,topk\n1,10\n2,10\n")
    with pytest.raises(UserError, match="no item column"):
        rr(path)
