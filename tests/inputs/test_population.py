"""Who is evaluated, what is relevant, and what is counted."""

import numpy as np
import pytest
from pytest import approx

from recreport.data import PLAIN, Scenario
from recreport.errors import UserError
from recreport.inputs import open_run, read_corpus
from recreport.metrics import gini


def rows(items, user="u"):
    return "user,item\n" + "".join(f"{user},{item}\n" for item in items)


def test_users_without_a_list_score_zero(read):
    found = read("user,item\nu1,a\nu2,a\nu3,a\nu4,a\n", rows("a", "u1"))
    assert list(found.scores("rr").values()) == [1, 0, 0, 0]
    assert found.audit()["requests_without_list"] == 3


def test_each_user_who_is_left_out_has_one_reason(read):
    found = read("user,item,rating\nu1,a,5\nu2,b,2\n", "user,item\nu1,a\nu2,a\nu3,a\n", threshold=4)
    assert found.scores("rr") == {"u1": 1}
    assert (found.audit()["users_without_relevant"], found.audit()["users_without_truth"]) == (1, 1)


@pytest.mark.parametrize(
    ("truth", "run", "counted"), [("a", "axa", "repeats"), ("aa", "ax", "truth_repeats")]
)
def test_a_repeat_earns_nothing(read, truth, run, counted):
    found = read(rows(truth), rows(run))
    assert (found.mean("recall"), found.mean("ndcg"), found.audit()[counted]) == (1, 1, 1)
    assert found.run().exposure == approx(read(rows("a"), rows("a")).run().exposure)


def test_a_repeat_keeps_its_slot(read):
    assert read(rows("a"), rows("xxa")).mean("rr") == approx(1 / 3)


def test_the_highest_of_repeated_grades_counts(read):
    assert read("user,item,rating\nu,a,2\nu,a,5\nu,a,3\n").grades() == {"u": {"a": 5}}


def test_training_items_are_counted_and_can_be_filtered(read):
    found = read(rows("a"), rows("sta"), train=rows("st"))
    assert (found.mean("rr"), found.mean("rr", filter_seen=True)) == (approx(1 / 3), 1)
    assert found.audit()["seen_items"] == 2
    assert read(rows("as"), train=rows("st")).truth.audit["truth_in_train"] == 1


def test_the_catalogue_decides_what_is_unknown(read):
    run = rows("abc") + "v,a\nv,b\nv,q\n"
    found = read("user,item\nu,a\nv,a\n", run, items="item\na\nb\nc\nd\ne\n")
    exposure = found.run().exposure
    assert (exposure > 0).tolist() == [True, True, True, False, False]
    assert found.audit()["unknown_items"] == 1
    assert gini(exposure) == approx(np.abs(exposure[:, None] - exposure).sum() / (2 * 5 * exposure.sum()))


@pytest.mark.parametrize(
    ("truth", "run", "expected"),
    [
        (rows("abc"), "a", {"precision@5": 0.2, "ndcg@5": 0.4693}),
        (rows("abcde"), "abc", {"ndcg@2": 1, "recall@2": 0.4, "ap@2": 0.4}),
        (rows("abcde"), "abc", {"recall(capped)@2": 1, "ap(capped)@2": 1}),
        (
            "user,item,grade\nu,a,4\nu,b,1\n",
            "ba",
            {"ndcg": 0.7609, "ndcg(gain=exp)": 0.6694, "ndcg(discount=lenskit)": 1},
        ),
        ("user,item,relevance\nu,a,-3\nu,b,0\nu,c,2\n", "abc", {"ndcg": 0.5, "rr": 1 / 3}),
        ("user,item,rating\nu,a,0.5\nu,b,0.3\n", "ab", {"precision@2": 1}),
        ("user,item,weight\nu,a,350000\nu,b,1\n", "ba", {"ndcg": 1}),
        ("user,item,play count\nu,a,7\nu,b,1\nu,c,0\n", "cba", {"rr": 0.5, "recall": 1}),
        ("u,a,350000\nu,b,1\n", "ba", {"ndcg": 1}),
        ("u,a,964982400\nu,b,1064982400\n", "ab", {"ndcg": 1}),
        ("u,a,4\nu,b,1\n", "ba", {"ndcg": 0.7609}),
    ],
)
def test_conventions(read, truth, run, expected):
    found = read(truth, rows(run))
    assert {metric: found.mean(metric) for metric in expected} == approx(expected, abs=5e-5)


def test_a_named_column_is_a_gain(read, source):
    assert read(source("user,item,weight\nu,a,40\n", columns={"grade": "weight"})).grades() == {
        "u": {"a": 40}
    }


@pytest.mark.parametrize(
    ("truth", "message"),
    [(rows("a"), "needs grades"), ("user,item,rating\nu,a,3\n", "no grade of at least 4")],
)
def test_a_threshold_that_cannot_apply_is_refused(read, truth, message):
    with pytest.raises(UserError, match=message):
        read(truth, threshold=4)


REQUESTS = "user,session,item\nu,1,a\nu,2,b\nv,1,c\n"


def test_a_user_may_have_several_requests(read):
    found = read(REQUESTS, "user_id,session_id,item\nv,1,c\nu,2,a\nu,2,b\nu,3,a\nw,1,a\n")
    assert found.scores("rr") == {("u", "1"): 0, ("u", "2"): 0.5, ("v", "1"): 1}
    assert found.audit()["requests_without_truth"] == 2


def test_a_run_needs_only_request_ids_that_are_unique(read):
    found = read(
        "user,query,item\nu,q1,a\nu,q2,b\n", "query,item\nq2,b\n", requests="query,device\nq2,phone\n"
    )
    assert found.lists() == {("u", "q2"): "b"}
    assert found.truth.request_attributes.to_pydict() == {"device": [None, "phone"]}


def test_request_attributes_may_be_keyed_by_user_and_request(read):
    found = read(REQUESTS, requests="user,session,device\nv,1,tv\nu,1,phone\nu,2,desk\n")
    assert found.truth.request_attributes["device"].to_pylist() == ["phone", "desk", "tv"]


@pytest.mark.parametrize(
    ("run", "message"), [(rows("a"), "no request column"), ("session,item\n1,a\n", "needs a user")]
)
def test_a_run_must_say_which_request_it_answers(read, run, message):
    with pytest.raises(UserError, match=message):
        read(REQUESTS, run).lists()


def test_repetitions_become_scenarios_in_natural_order(read):
    truth = "user,item,repetition\nu,a,10\nu,b,2\n"
    found = read(truth, "model,user,item,rep\nB,u,a,2.0\nA,u,b,2\nA,u,a,10\n", train=rows("ab"))
    assert (
        list(found.corpus.truths)
        == list(found.corpus.trains)
        == found.file.scenarios
        == [Scenario(repetition="2"), Scenario(repetition="10")]
    )
    assert found.file.systems == ["B", "A"]
    assert found.lists(system="A", scenario=Scenario(repetition="2")) == {"u": "b"}
    with pytest.raises(UserError, match="none for repetition=10"):
        found.lists(system="B", scenario=Scenario(repetition="10"))
    with pytest.raises(UserError, match="several systems"):
        found.lists(scenario=Scenario(repetition="2"))


@pytest.mark.parametrize(
    "months",
    [
        ("2026-05", "2026-12"),
        ("2026/5", "2026/12"),
        ("May 2026", "Dec-2026"),
        ("01.05.2026", "01.12.2026"),
        ("05/2026", "12/2026"),
        ("2026-05-01 00:00:00", "2026-12-01"),
    ],
)
def test_periods_in_any_spelling_match(read, months):
    found = read("user,item,period\nu,b,{1}\nu,a,{0}\n".format(*months))
    assert list(found.corpus.truths) == [Scenario(period="2026-05"), Scenario(period="2026-12")]


def test_a_period_whose_day_and_month_could_be_swapped_is_refused(read):
    with pytest.raises(UserError, match="could be swapped"):
        read("user,item,period\nu,a,01/02/2026\n")


def test_a_file_is_read_once_for_all_its_systems(source):
    corpus = read_corpus({PLAIN: source(rows("a"))}, {})
    file = source("system,user,item\nA,u,a\nB,u,a\n")
    run = open_run(file)
    assert run.systems == ["A", "B"]
    file.path.unlink()
    assert [len(list(run.lists(corpus, corpus.truths[PLAIN], system=name))) for name in "AB"] == [1, 1]


def test_a_column_that_may_mark_rows_as_not_relevant_is_not_passed_over(read, source):
    text = "user,item,y\n" + "".join(f"u,{item},1\n" for item in range(3000)) + "u,last,0\n"
    with pytest.raises(UserError, match="'y' could say what is relevant"):
        read(text)
    assert len(read(source(text, columns={"grade": "y"})).truth.item) == 3000
    assert len(read(source(text, columns={"grade": "none"}), train=text).truth.item) == 3001
