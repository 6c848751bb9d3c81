"""Test questions, skipped tasks and a model's scores stay out of people's means."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.stats.rating_scales import zeros_stand_apart

COLUMNS = ["rater", "system", "item", "trust"]
PEOPLE = pd.DataFrame(
    [
        (f"r{n}", system, f"i{item}", 3 + (system == "Ours") * (item % 2))
        for n in range(15)
        for item in range(4)
        for system in ("Base", "Ours")
    ],
    columns=COLUMNS,
)
OTHERS = pd.DataFrame([("x", "Base", f"g{item}", 1) for item in range(6)], columns=COLUMNS)


def _difference(frame, questions=("trust",), **settings):
    study = {"ratings": {"frame": frame, **settings}, "questions": list(questions), "baseline": "Base"}
    return recreport.evaluate(user_study=study).claims.to_pandas().value[0]


@pytest.mark.parametrize(
    ("name", "usual", "mark"),
    [
        ("source", "ANNOTATION", "EVAL"),
        ("source_type", "HUMAN", "LLM_JUDGE"),
        ("feedback_source", "app", "model"),
        ("origin", "manual", "prediction"),
        ("GOLDEN:trust", None, "0"),
        ("_golden", "false", "true"),
        ("answer", "accept", "ignore"),
    ],
)
def test_marked_rows_are_asked_about(name, usual, mark):
    frame = pd.concat([PEOPLE.assign(**{name: usual}), OTHERS.assign(**{name: mark})])
    with pytest.raises(UserError, match=f"'{name}' marks responses that may not count"):
        _difference(frame)
    assert _difference(frame, where={name: [usual or "(blank)"]}) == pytest.approx(0.5)


@pytest.mark.parametrize("is_model", [PEOPLE.system == "Ours", PEOPLE["item"] == "i1"])
def test_the_source_of_an_explanation_is_no_kind_of_rater(is_model):
    assert _difference(PEOPLE.assign(source=np.where(is_model, "llm", "human"))) == pytest.approx(0.5)


def test_psychopys_counters_are_no_questions():
    frame = PEOPLE.copy()
    frame.insert(0, "trials.thisN", PEOPLE.groupby("rater").cumcount())
    assert _difference(frame, questions=()) == pytest.approx(0.5)


def test_a_repeat_says_that_users_were_taken_for_the_raters():
    frame = PEOPLE.rename(columns={"rater": "CASE"}).assign(user="u1", trust=np.arange(120) % 5 + 1)
    with pytest.raises(UserError, match="Each user is taken to be the rater"):
        _difference(frame)


def test_one_real_zero_does_not_hide_another_systems_untouched_sliders():
    moved = np.arange(101.0)
    assert zeros_stand_apart([np.r_[moved, np.zeros(60)], moved])
    assert not zeros_stand_apart([np.r_[moved, np.zeros(30)]] * 2)


def test_redcaps_form_status_is_no_question():
    found = recreport.evaluate(user_study={"ratings": PEOPLE.assign(survey_complete=2)})
    assert not found.results.measure.str.contains("complete").any()
