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


@pytest.mark.parametrize("apart", [False, True])
def test_any_column_that_changes_with_the_system_is_asked_about(frame, apart):
    frame["rater"] += frame.system if apart else ""
    frame["xq"] = frame.system.map({"Base": "kiosk", "Ours": "phone"})
    with pytest.raises(UserError, match="'xq'"):
        _evaluate(frame)
    assert _difference({"frame": frame, "where": {"xq": ["(filled)"]}}) == pytest.approx(0.5)


def test_what_describes_a_system_or_an_item_is_not(frame):
    kinds = frame.system.map({"Base": "small", "Ours": "large"})
    frame = frame.assign(llm_size=kinds, file=frame.system + ".txt", shelf=frame["item"] + "x")
    assert _difference(frame) == pytest.approx(0.5)


def test_retries_of_one_system_are_asked_about(frame):
    is_again = frame.index % 7 < 2
    with pytest.raises(UserError, match="'attempt' shows that Ours got more retries"):
        _evaluate(frame.assign(attempt=1 + (is_again & (frame.system == "Ours"))))
    assert _difference(frame.assign(attempt=1 + is_again)) == pytest.approx(0.5)


def _threats(ratings, **settings):
    return " ".join(threat.finding for threat in _evaluate(ratings, **settings).stored.threats)


@pytest.mark.parametrize(("ours", "is_found"), [(range(6, 12), True), (range(0, 12, 2), False)])
def test_items_must_not_be_split_by_their_numbers(ours, is_found):
    rows = [
        (n, "Ours" if item in ours else "Base", f"m{item}", 2 + (item in ours) + (n + item) % 2)
        for n in range(6)
        for item in range(12)
    ]
    frame = pd.DataFrame(rows, columns=["rater", "system", "item", "trust"])
    assert ("separate ranges of items" in _threats(frame)) == is_found


@pytest.mark.parametrize(("highest", "is_found"), [(5, True), (6, False)])
def test_ratings_out_of_five_beside_ratings_out_of_ten(frame, highest, is_found):
    frame["trust"] = (2 + frame.index // 2 % 3) * (1 + (frame.system == "Ours"))
    frame.loc[0, "trust"] = highest
    assert ("out of 5 for Base" in _threats(frame, scale=[1, 10])) == is_found
