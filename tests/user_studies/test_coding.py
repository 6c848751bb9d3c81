"""Answers that do not mean what they seem to, by another column's word or by their labels."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

ROWS = pd.DataFrame(
    [(rater, item, system) for rater in range(20) for item in range(6) for system in "XY"],
    columns=["rater", "item", "system"],
).assign(trust=np.random.default_rng(0).integers(1, 6, 240))
IS_Y = ROWS.system == "Y"
FOUR = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]


def claim(table, kind="ratings", **settings):
    return next(iter(recreport.evaluate(user_study={kind: table, **settings}, resamples=200).claims))


def gain(values):
    return pytest.approx(values[IS_Y].mean() - values[~IS_Y].mean())


@pytest.mark.parametrize(
    ("name", "marked", "plain", "cause"),
    [
        ("skipped", "true", "false", "may not have given"),
        ("slider_moved", 0, 1, "may not have given"),
        ("reverse_scored", "yes", None, "reverse-keyed"),
        ("scale_max", 7, 5, "more than one scale"),
    ],
)
def test_a_column_about_coding_is_asked_about_where_it_marks_answers(name, marked, plain, cause):
    table = ROWS.assign(**{name: np.where(ROWS.item < 2, marked, plain)})
    with pytest.raises(UserError, match=f"'{name}' .*{cause}"):
        claim(table)
    settled = {"frame": table, "where": {name: ["(filled)", *["(blank)"] * (plain is None)]}}
    assert claim(settled).estimate.value == gain(ROWS.trust)
    assert claim(ROWS.assign(**{name: plain})).estimate.value == gain(ROWS.trust)


def test_skipped_rows_without_answers_need_no_question():
    trust = ROWS.trust.mask(ROWS.item == 0)
    assert claim(ROWS.assign(trust=trust, skipped=trust.isna())).estimate.value == gain(trust)


def test_labels_without_a_middle_are_four_points_or_five_as_the_study_says():
    points = ROWS.trust.clip(upper=4)
    table = ROWS.assign(trust=np.array(FOUR)[points - 1])
    with pytest.raises(UserError, match="no answer in 'trust' is neutral"):
        claim(table)
    assert claim(table, scale=FOUR).estimate.value == gain(points)
    assert claim(table, scale=[1, 5]).estimate.value == gain(points + (points > 2))


def test_unknown_labels_are_to_be_listed():
    labels = np.array(["Poor", "Fair", "Good", "Very good", "Excellent"])
    with pytest.raises(UserError, match="List the answers' labels"):
        claim(ROWS.assign(rating=labels[ROWS.trust - 1]).drop(columns="trust"))


def test_a_tools_own_records_and_lists_of_one_choice_are_read():
    table = ROWS.assign(trust=[str([str(one)]) for one in ROWS.trust])
    table.insert(0, "_trust", 1)
    assert claim(table).estimate.value == gain(ROWS.trust)


def test_raters_of_different_expertise_are_asked_about():
    table = ROWS[(ROWS.rater < 10) == IS_Y]
    with pytest.raises(UserError, match="no 'expertise' in common"):
        claim(table.assign(expertise=np.where(table.system == "Y", "high", "low")))


@pytest.mark.parametrize(("heading", "direction"), [("most_preferred", True), ("least_preferred", None)])
def test_to_be_least_preferred_is_no_win(heading, direction):
    pairs = ROWS[IS_Y][["rater", "item"]]
    left = np.where(pairs.item % 2, "X", "Y")
    sides = {"Input.model_left": left, "right_system": np.where(left == "X", "Y", "X")}
    table = pairs.assign(**sides, **{heading: np.where(pairs.rater < 3, "X", "Y")})
    assert claim(table, "preferences").higher_is_better is direction


@pytest.mark.parametrize(
    "ends",
    [
        ("Always", "Never"),
        ("Fully trust", "Fully distrust"),
        ("Muy de acuerdo", "Muy en desacuerdo"),
        ("Tout à fait d'accord", "Pas du tout d'accord"),
        ("stimme voll zu", "stimme gar nicht zu"),
    ],
)
def test_numbers_that_run_against_their_words_are_asked_about(ends):
    def worded(first, last):
        return ROWS.assign(trust=np.array([f"1 - {first}", "2", "3", "4", f"5 - {last}"])[ROWS.trust - 1])

    with pytest.raises(UserError, match="runs against its words"):
        claim(worded(*ends))
    assert claim(worded(*ends[::-1])).estimate.value == gain(ROWS.trust)


def test_a_study_that_was_not_blinded_is_asked_about():
    with pytest.raises(UserError, match="raters knew which system"):
        claim(ROWS.assign(blinded=False))
    settled = {"frame": ROWS.assign(blinded=False), "where": {"blinded": ["(filled)"]}}
    assert claim(settled).estimate.value == gain(ROWS.trust)
    assert claim(ROWS.assign(blinded=True)).estimate.value == gain(ROWS.trust)


def test_comments_that_one_system_did_not_load_are_asked_about():
    def remarked(rows, comment="It didn't load."):
        return ROWS.assign(comment=np.where(rows & ((ROWS.rater + ROWS.item) % 4 == 0), comment, None))

    with pytest.raises(UserError, match="Y's explanations failed to load"):
        claim(remarked(IS_Y))
    assert claim(remarked(True)).estimate.value == gain(ROWS.trust)
    assert claim(remarked(IS_Y, "It does not appear to fit me")).estimate.value == gain(ROWS.trust)


def test_one_raters_poor_connection_is_no_outage():
    table = ROWS.assign(rater=ROWS.rater // 4)
    table["comment"] = np.where(IS_Y & (table.rater == 0) & (table.item > 0), "Did not load", None)
    assert claim(table.assign(item=ROWS.index // 2)).estimate.value == gain(ROWS.trust)
