"""Wording beside the answers that turns a scale round, and records beside them that hold no answer."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.user_studies.inputs.anchors import _anchors
from recreport.user_studies.inputs.answers import runs_downwards
from recreport.user_studies.settings import Scale


def verdict(**user_study):
    return next(iter(recreport.evaluate(user_study=user_study).claims)).verdict


@pytest.fixture
def table():
    """Y gets the lower numbers."""
    trust = np.random.default_rng(0).integers(1, 4, 60) + np.tile([2, 0], 30)
    return pd.DataFrame({"rater": np.arange(60) // 2, "system": ["X", "Y"] * 30, "trust": trust})


@pytest.mark.parametrize(
    ("wording", "is_turned"),
    [
        ("How much? (1 = completely, 5 = not at all)", True),
        ("From 1 (very trustworthy) to 5 (very untrustworthy)", True),
        ("Strongly agree (1) to Strongly disagree (5)", True),
        ("1: best; 5: worst", True),
        ("where 1 is high and 5 is low", True),
        ("1 = not at all, 5 = completely", False),
        ("1 = confusing, 5 = understandable", False),
        ("1 = good, 5 = outstanding", False),
        ("1 = strongly disagree 5 = strongly agree", False),
        ("1 = poor, 5 = never wrong", False),
        ("Rate from 1-5, where 5 is best", False),
    ],
)
def test_anchors(wording, is_turned):
    assert runs_downwards(*_anchors(wording, Scale())) == is_turned


@pytest.mark.parametrize(
    "columns",
    [{"asked": "1 = very much, 5 = not at all"}, {"left_label": "Agree", "right_label": "Disagree"}],
)
def test_a_turned_scale_needs_a_direction(table, columns):
    with pytest.raises(UserError, match=r"`lower-is-better: \[trust\]`"):
        verdict(ratings=table.assign(**columns))
    assert verdict(ratings=table.assign(**columns), lower_is_better=["trust"]) == "better"


def test_qualtrics_wording_turns_a_scale(table, tmp_path):
    words = {"ResponseId": "Response ID", "system": "system", "trust": "Trust? 1 = fully, 5 = not at all"}
    table = table.rename(columns={"rater": "ResponseId"})
    pd.concat([pd.DataFrame([words]), table]).to_csv(tmp_path / "f.csv", index=False)
    with pytest.raises(UserError, match="1 is 'fully' and 5 is 'not at all'"):
        verdict(ratings=tmp_path / "f.csv")


def test_one_comment_turns_nothing(table):
    assert verdict(ratings=table.assign(remark=["1 = best, 5 = worst"] + [None] * 59)) == "worse"


def test_a_negative_wording_in_rows_gives_no_direction(table):
    assert verdict(ratings=table.assign(question_text="I do not trust it")) == "lower"


def test_a_list_of_records_is_named(table):
    table = table.assign(options=[[{"id": 1, "text": "1"}]] * 60)
    with pytest.raises(UserError, match=r"'options' holds several values.*name the `questions:`"):
        verdict(ratings=table)
    assert verdict(ratings=table, questions=["trust"]) == "worse"
