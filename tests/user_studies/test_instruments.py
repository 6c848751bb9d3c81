"""How a survey was set up is neither an answer nor a difference between systems."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


@pytest.fixture
def frame():
    rows = [
        (f"r{n}", system, f"i{item}", 3 + (system == "Ours") * (item % 2))
        for n in range(15)
        for item in range(4)
        for system in ("Base", "Ours")
    ]
    return pd.DataFrame(rows, columns=["rater", "system", "item", "trust"])


def _evaluate(ratings, **settings):
    return recreport.evaluate(user_study={"ratings": ratings, **settings})


def _difference(ratings):
    return _evaluate(ratings).claims.to_pandas().value[0]


def test_a_form_for_each_system_is_asked_about(frame):
    frame["survey_version"] = frame.system.map({"Base": "v1", "Ours": "v2"})
    with pytest.raises(UserError, match="rated under different 'survey_version'"):
        _evaluate(frame)
    assert _difference({"frame": frame, "where": {"survey_version": ["(filled)"]}}) == pytest.approx(0.5)


def test_a_form_for_each_group_of_raters_is_a_condition(frame):
    frame["survey_version"] = frame.system.map({"Base": "v1", "Ours": "v2"})
    assert _difference(frame.assign(rater=frame.rater + frame.system)) == pytest.approx(0.5)


def test_a_constant_is_not_the_primary_question(frame):
    frame.insert(0, "lab", 1)
    assert _difference(frame) == pytest.approx(0.5)


def test_a_scale_around_zero_has_no_percentages(frame):
    evaluation = _evaluate(frame.assign(trust=frame.trust - 2), scale=[-3, 3])
    assert "relative-difference" not in set(evaluation.results.statistic)
    assert evaluation.claims.to_pandas().value[0] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("name", "values"),
    [("question_text", ["Is it superb?", "Is it passable?"]), ("Reward", ["$0.10", "$2.00"])],
)
def test_groups_of_raters_must_be_asked_and_paid_alike(frame, name, values):
    frame["rater"] += frame.system
    frame[name] = frame.system.map(dict(zip(["Base", "Ours"], values, strict=True)))
    with pytest.raises(UserError, match=name):
        _evaluate(frame)
    assert _difference({"frame": frame, "where": {name: ["(filled)"]}}) == pytest.approx(0.5)


def test_a_version_may_name_the_systems(frame):
    frame = frame.rename(columns={"system": "Version"}).assign(rater=frame.rater + frame.system)
    with pytest.raises(UserError, match="system: Version"):
        _evaluate(frame)
