"""Methods under an unknown heading are no users, and statistics of runs are no rival measures."""

import pandas as pd
import pytest

from recreport.api import make_study
from recreport.errors import UserError
from recreport.evidence.datasets import find_datasets
from recreport.evidence.imported import _chosen

TABLE = pd.DataFrame({"Methode": ["BPR", "Ours"], "Toys": [0.1234, 0.1456], "Books": [0.2134, 0.2045]})
RUNS = pd.DataFrame({"model": ["BPR", "Ours"], "dataset": "Toys"})


def read(scores, **settings):
    return find_datasets(make_study({"scores": scores, **settings}))[1]


@pytest.mark.parametrize(
    "settings",
    [{"proposed": "Ours"}, {"baseline": "BPR"}, {"datasets": ["Toys", "Books"], "proposed": "Ours"}],
)
def test_the_names_in_a_study_show_that_rows_are_systems(settings):
    (own,) = read(TABLE, metrics=["ndcg@10"], **settings).scenarios.values()
    assert {system: list(values) for (system, _), values in own.values.items()} == {
        "BPR": [0.1234, 0.2134],
        "Ours": [0.1456, 0.2045],
    }


@pytest.mark.parametrize("headings", ["Toys,Books", "ndcg@10,hr@10"])
def test_the_systems_may_be_a_frames_index(tmp_path, headings):
    (path := tmp_path / "means.csv").write_text(f",{headings}\nBPR,0.1234,0.2134\nOurs,0.1456,0.2045\n")
    assert read(path, metrics=["ndcg@10"], proposed="Ours").systems == ["BPR", "Ours"]


def test_otherwise_it_asks_and_each_answer_works():
    with pytest.raises(UserError, match="'BPR', 'Ours' under 'Methode'"):
        read(TABLE, metrics=["ndcg@10"])
    for role, systems in ("system", ["BPR", "Ours"]), ("dataset", ["Toys", "Books"]), ("user", None):
        means = read({"frame": TABLE, "columns": {role: "Methode"}}, metrics=["ndcg@10"])
        assert (means and means.systems) == systems


def test_rows_beside_listed_data_sets_may_still_be_people():
    with pytest.raises(UserError, match="does not say what they are"):
        read(TABLE.assign(Methode=["Ann", "Bob"]), metrics=["ndcg@10"], datasets=["Toys", "Books"])


@pytest.mark.parametrize("labels", [["u1", "u2", "u3"], ["free", "paid", "free"]])
def test_users_and_their_groups_raise_no_question(labels):
    assert read(pd.DataFrame({"who": labels, "Old": [0.1, 0.2, 0.3], "New": [0.2, 0.4, 0.1]})) is None


def test_the_mean_stands_for_a_measure_among_its_other_statistics():
    table = RUNS.assign(max=[0.19, 0.16], mean=[0.1234, 0.1456], std=[0.03, 0.01])
    measures = read(table).measures
    assert measures == ["mean", "max", "std"]
    assert _chosen(make_study({"scores": table, "metrics": ["ndcg@10"]}), measures) == {"mean": "ndcg@10"}


def test_numbered_runs_are_no_measures_beside_their_mean():
    table = RUNS.assign(**{"0": [0.11, 0.14], "42": [0.13, 0.16], "Mean": [0.12, 0.15]})
    with pytest.raises(UserError, match="'0', '42', which name no measure"):
        read(table)
