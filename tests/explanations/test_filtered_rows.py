"""Leaving rows out neither changes nor removes the baseline unnoticed."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.settings import ExplanationStudy
from recreport.study import make_study

ROWS = pd.DataFrame(
    [(user, 1, system, f"{system} text {user}") for user in range(4) for system in ("Zeta", "Mid", "Alpha")],
    columns=["user", "item", "system", "text"],
)


def read(source):
    study = ExplanationStudy.of(make_study({"explanations": source}))
    return read_explanations(study.explanations, study.explanation_options).systems


def test_the_systems_keep_their_order_without_the_first_row(tmp_path):
    ROWS.assign(lot=["b"] + ["a"] * 11).to_csv(path := tmp_path / "texts.csv", index=False)
    assert list(read({"path": path, "where": {"lot": "a"}})) == ["Zeta", "Mid", "Alpha"]


def test_a_choice_names_the_system_that_it_would_remove():
    rows = ROWS.assign(finish_reason=["length", "stop", "stop"] * 4)
    with pytest.raises(UserError, match="compare only 'Alpha', 'Mid', without 'Zeta'"):
        read(rows)
    with pytest.raises(UserError, match="no two systems") as stop:
        read(rows[rows.system != "Mid"])
    assert "[stop]" not in str(stop.value)


def test_a_response_is_the_text_only_if_nothing_else_is():
    for rows in ROWS.rename(columns={"text": "response"}), ROWS.assign(response="Looks fine"):
        assert read(rows)["Mid"].text[0].as_py() == "Mid text 0"


def test_a_usable_choice_is_not_said_to_leave_nothing():
    rows = ROWS.assign(parse_error=[True] + [False] * 11, score=[3, 4, 5, 2] * 3)
    with pytest.raises(UserError, match="Only those with 'false'") as stop:
        recreport.evaluate(explanations=rows, explanation_options={"judges": {"score": "Llama"}})
    assert "no two systems" not in str(stop.value)


def test_more_candidates_for_one_system_are_asked_about():
    rows = ROWS.assign(n_candidates=[8, 1, 1] * 4, score=[3, 4, 5, 2] * 3)
    with pytest.raises(UserError, match="Zeta had more tries"):
        recreport.evaluate(explanations=rows, explanation_options={"judges": {"score": "Llama"}})
