import numpy as np
import pytest

from recreport.data import PLAIN, Scenario
from recreport.errors import UserError
from recreport.inputs import read_scores
from recreport.support import limits


def values(scores, scenario=PLAIN):
    found = scores.scenarios[scenario].values
    return {name: [None if np.isnan(value) else value for value in array] for name, array in found.items()}


@pytest.mark.parametrize(
    ("text", "measure"),
    [
        ("system,user,ndcg\nB,2,0.2\nB,10,0.1\nA,10,0.3\nA,2,0.4\n", "ndcg"),
        ("Model;User ID;Metric;Value\nB;2;ndcg;0,2\nB;10;ndcg;0,1\nA;10;ndcg;0,3\nA;2;ndcg;0,4\n", "ndcg"),
        ("user,metric,B,A\n10,ndcg,0.1,0.3\n2,ndcg,0.2,0.4\n", "ndcg"),
        (",topic,B,A\n0,10,0.1,0.3\n1,2,0.2,0.4\n", "score"),
    ],
)
def test_scores_are_paired_by_user(source, text, measure):
    scores = read_scores(source(text))
    assert (scores.systems, scores.user_ids.to_pylist()) == (["B", "A"], ["2", "10"])
    assert values(scores) == {("B", measure): [0.2, 0.1], ("A", measure): [0.4, 0.3]}


@pytest.mark.parametrize("text", ["A,B\n1,3\n2,4\n", "system,score\nA,1\nB,3\nA,2\nB,4\n"])
def test_without_ids_rows_are_the_units(source, text):
    scores = read_scores(source(text))
    assert scores.user_ids is None
    assert values(scores) == {("A", "score"): [1, 2], ("B", "score"): [3, 4]}


def test_arms_have_their_own_users_and_text_columns_are_attributes(source):
    scores = read_scores(source("userid,version,kept,country\n1,old,TRUE,NA\n2,new,FALSE,SE\n3,new,,SE\n"))
    assert values(scores) == {("old", "kept"): [1, None, None], ("new", "kept"): [None, 0, None]}
    assert scores.user_attributes.to_pydict() == {"country": ["NA", "SE", "SE"]}
    assert scores.audit["blank_scores"] == 1


def test_requests_and_repetitions(source):
    scores = read_scores(source("user,query,repetition,A\nu,q2,1,2\nu,q1,1,1\nv,q1,2,3\n"))
    assert values(scores, Scenario(repetition="1")) == {("A", "score"): [1, 2]}
    assert scores.scenarios[Scenario(repetition="2")].user.tolist() == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("system,user,ap\nA,1,1\nA,1,0\n", "line 3.*already has a value"),
        ("user,A\n1,0.5\n2,0.1\n3,oops\n", "line 4, column 'A': 'oops' is not a number"),
        ("user,name\n1,x\n", "no column of numbers"),
        ("A,B,C\n1,2,3\n", "Too many systems"),
        ("0.1,0.2\n0.3,0.4\n", "no header"),
    ],
)
def test_a_fault_is_named(source, monkeypatch, text, message):
    monkeypatch.setattr(limits, "SYSTEMS", 2)
    with pytest.raises(UserError, match=message):
        read_scores(source(text))


def test_unpaired_rows_are_units_of_their_own(source):
    scores = read_scores(source("arm,click,age\nA,1,20\nB,0,30\nA,0,40\n"), paired=False, attributes=["Age"])
    assert values(scores) == {("A", "click"): [1, 0, None], ("B", "click"): [None, None, 0]}
    assert scores.user_attributes.to_pydict() == {"age": ["20", "40", "30"]}


@pytest.mark.parametrize(("ids", "kept"), [(["401", "402", "all"], 2), (["ann", "bo", "all"], 3)])
def test_a_summary_row_is_no_user(source, ids, kept):
    assert len(read_scores(source("topic,A\n" + "".join(f"{one},0.5\n" for one in ids))).user_ids) == kept


def test_periods_are_in_the_order_of_time_or_refused(source):
    found = read_scores(source("user,period,A\n1,Q1 2026,1\n1,Q4 2025,2\n"))
    assert list(found.scenarios) == [Scenario(period="2025 Q4"), Scenario(period="2026 Q1")]
    with pytest.raises(UserError, match="do not say which comes first"):
        read_scores(source("user,period,A\n1,before,1\n1,after,2\n"))


@pytest.mark.parametrize("text", ["system,score\nA,2\nA,1\nA,3\nB,3\nB,4\nB,1\n", "A,B\n1,3\n2,4\n5,4\n"])
def test_pairing_rows_without_ids_is_not_guessed(source, text):
    with pytest.raises(UserError, match=r"(?s)no user column.*`paired: true`.*`paired: false`"):
        read_scores(source(text), paired=None)


def test_scores_that_share_a_row_are_paired_unasked(source):
    scores = read_scores(source("A,B\n1,3\n2,4\n5,1\n"), paired=None)
    assert values(scores) == {("A", "score"): [1, 2, 5], ("B", "score"): [3, 4, 1]}


@pytest.mark.parametrize("stray", ["OLD", "Old."])
def test_a_stray_spelling_is_no_system_of_its_own(source, stray):
    with pytest.raises(UserError, match=r"line 4.*seems to be 'Old'"):
        read_scores(source(f"system,user,ndcg\nOld,1,0.2\nOld,2,0.1\n{stray},3,0.3\n"))
