"""What stands beside the methods in a paper's table, and is no baseline, user or part of a number."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import recreport
from recreport.api import make_study
from recreport.errors import UserError
from recreport.evidence.baselines import ask_about_false_rival
from recreport.evidence.datasets import find_datasets
from recreport.inputs.aliases import bear_user_ids
from recreport.inputs.derived import contrasts
from recreport.inputs.scores import read_scores

MEANS = pd.DataFrame({"model": ["BPR", "Ours"], "Toys": [0.1234, 0.1456], "Yelp": [0.0612, 0.0789]})
PAPER = {"metrics": ["ndcg@10"], "proposed": "Ours"}
USERS = pd.DataFrame(
    np.random.default_rng(0).beta(2, 5, (60, 3)).round(4), columns=["BPR", "SASRec", "Ours"]
).assign(user=[f"u{at}" for at in range(60)])


def with_row(name, *values):
    return pd.concat([MEANS, pd.DataFrame([[name, *values]], columns=MEANS.columns)])


def read(scores, **settings):
    return find_datasets(make_study({"scores": scores, **PAPER, **settings}))[1]


def per_user(table):
    return read_scores(make_study({"scores": table}).scores)


@pytest.mark.parametrize("name", ["Ours w/o text", "w/o text", "Ours (valid)", "Oracle", "Upper bound"])
def test_a_variant_or_an_oracle_is_not_the_strongest_baseline_unasked(name):
    table = with_row(name, 0.1511, 0.0833)
    with pytest.raises(UserError, match="would be the strongest baseline"):
        recreport.evaluate(scores=table, **PAPER)


@pytest.mark.parametrize(
    "name",
    ["- text", "-CL", "+ text", "(−) graph", "w/ text", "wo_text", "No graph", "NoGraph", "Ours (small)"],
)
def test_a_row_that_names_only_a_change_is_asked_about(name):
    with pytest.raises(UserError, match="named like a variant"):
        ask_about_false_rival(make_study({"scores": MEANS, "proposed": "Ours (full)"}), name, [name])


@pytest.mark.parametrize("name", ["NOVA", "Node2Vec", "SVD++", "Wide & Deep", "WRMF", "BPR (full)"])
def test_a_published_method_is_no_change(name):
    ask_about_false_rival(make_study({"scores": MEANS, "proposed": "Ours (full)"}), name, [name])


@pytest.mark.parametrize("answer", [{"ablations": ["Oracle"]}, {"baseline": "Oracle"}])
def test_either_answer_settles_it(answer):
    ask_about_false_rival(make_study({"scores": MEANS, **PAPER, **answer}), "Oracle", ["Ours", "Oracle"])


def test_a_variant_that_decides_nothing_is_not_asked_about():
    ask_about_false_rival(make_study({"scores": MEANS, **PAPER}), "BPR", ["BPR", "Ours", "Ours-small"])


@pytest.mark.parametrize(("name", "kept"), [("Density", False), ("# Items", False), ("Items", True)])
def test_a_row_about_the_data_sets_is_no_method(name, kept):
    assert (name in read(with_row(name, 0.07, 0.04)).systems) == kept


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("best", USERS[["BPR", "SASRec", "Ours"]].max(axis=1)),
        ("best baseline", USERS[["BPR", "SASRec"]].max(axis=1)),
        ("Ours wins", (USERS.Ours > USERS.BPR) * 1),
        ("Ours - BPR", USERS.Ours - USERS.BPR),
    ],
)
def test_a_column_worked_out_from_users_scores_is_no_system(name, values):
    assert per_user(USERS.assign(**{name: values})).systems == ["BPR", "SASRec", "Ours"]


@pytest.mark.parametrize("users", [12, 40, 400])
@pytest.mark.parametrize("rate", [0.01, 0.3, 0.97])
def test_a_method_called_max_is_kept_though_its_hits_often_tie(users, rate):
    random = np.random.default_rng(users)
    for _ in range(30):
        hits = 1.0 * (random.random((4, users)) < rate)
        assert not contrasts(
            {(name, "hit"): own for name, own in zip(["A", "B", "C", "BPR-max"], hits, strict=True)}
        )


def test_a_row_of_means_in_any_language_is_no_user():
    footer = USERS.drop(columns="user").mean().to_frame().T.assign(user="Mittelwert")
    with pytest.raises(UserError, match="the mean of the users' rows"):
        per_user(pd.concat([USERS, footer]))
    assert len(per_user(USERS.replace("u59", "ann")).user_ids) == 60


def test_a_row_for_each_seed_holds_means_where_the_methods_are_columns():
    means = read(
        pd.DataFrame({"Seed": [1, 2, 3], "BPR": [0.121, 0.122, 0.124], "Ours": [0.141, 0.143, 0.142]})
    )
    assert (means.systems, len(means.scenarios)) == (["BPR", "Ours"], 3)


@pytest.mark.parametrize("cell", ["0,1456 ± 0,0020", "<u>0.1456</u>", "**0.1456**\\*"])
def test_marks_on_a_mean_under_any_heading_of_methods(cell):
    table = MEANS.assign(Toys=[cell.replace("1456", "1234"), cell]).rename(columns={"model": "Verfahren"})
    values = next(iter(read(table).scenarios.values())).values
    assert [own.tolist() for (system, _), own in values.items() if system == "Ours"] == [[0.1456, 0.0789]]


def test_unknown_measures_are_not_said_to_be_users():
    table = pd.DataFrame(
        {"model": ["BPR", "Ours"], "dataset": "Toys", "NDCG_f": [0.12, 0.14], "NDCG_m": [0.13, 0.15]}
    )
    with pytest.raises(UserError, match="no known measures"):
        find_datasets(make_study({"scores": table}))


def test_a_lone_long_id_among_labels_is_hidden():
    users = pa.array([str(880_000 + 7 * at) for at in range(200)])
    assert bear_user_ids(pa.array(["A1", "880007"]), users).tolist() == [False, True]
    assert not bear_user_ids(pa.array(["A1", "880007", "880008"]), users).any()
    assert not bear_user_ids(pa.array(["A1", "100"]), pa.array(map(str, range(200)))).any()
