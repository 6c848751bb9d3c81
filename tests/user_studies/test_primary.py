"""A trait does not pass for the primary question, and rated wordings keep users' details."""

import numpy as np
import pandas as pd
import pytest

import recreport

ROWS = pd.DataFrame(
    [(rater, item, system) for rater in range(20) for item in range(6) for system in "XY"],
    columns=["rater", "item", "system"],
)
TRUST = np.random.default_rng(0).integers(1, 5, len(ROWS)) + (ROWS.system == "Y")


def evaluate(table, **settings):
    return recreport.evaluate(user_study={"ratings": table, **settings}, resamples=200)


@pytest.mark.parametrize(("key", "sign"), [("rater", "describe the rater"), ("item", "a count")])
def test_a_trait_in_the_first_column_is_asked_about(key, sign):
    table = ROWS.assign(familiarity=ROWS[key] % 5 + 1, trust=TRUST)
    with pytest.raises(recreport.UserError, match=f"{sign}.*such as 'trust'"):
        evaluate(table)
    assert evaluate(table, questions=["trust"]).summary[0].startswith("Y is better")


def test_one_overall_rating_of_one_system_is_a_question():
    table = ROWS.assign(satisfaction=ROWS.rater % 5 + 1, trust=TRUST)
    assert "Satisfaction" in evaluate(table[(ROWS.rater < 10) == (ROWS.system == "X")]).summary[0]


@pytest.mark.parametrize("column", ["home_town", "guest_name", "title"])
def test_wordings_that_repeat_a_detail_are_not_quoted(column, tmp_path):
    own = "Zel" + ROWS["item"].astype(str)
    table = ROWS.assign(user="u" + ROWS["item"].astype(str), trust=TRUST, text="For " + own, **{column: own})
    evaluate(table).save(tmp_path)
    assert ("Zel" in (tmp_path / "results.json").read_text()) == (column == "title")


def test_helpful_and_not_helpful_are_votes():
    votes = ROWS.assign(vote=np.where(TRUST > 3, "Helpful", "Not helpful"))
    means = recreport.evaluate(user_study={"votes": votes}).results.query("statistic == 'mean'")
    assert means.value.tolist() == pytest.approx((TRUST > 3).groupby(ROWS.system).mean().tolist())


def test_a_repeated_answer_names_the_column_that_tells_repeats_apart():
    table = ROWS.assign(user="u1", trust=TRUST, Film="f" + ROWS["item"].astype(str), item="i1")
    with pytest.raises(recreport.UserError, match=r"The repeats differ in '?Film"):
        evaluate(table)
