"""A form's codes and ticks, and what was asked beforehand, do not pass for the rating."""

import numpy as np
import pandas as pd
import pytest

import recreport

ROWS = pd.DataFrame(
    [(rater, item, system) for rater in range(12) for item in range(10) for system in "XY"],
    columns=["rater", "item", "system"],
)
TRUST = np.random.default_rng(0).integers(1, 5, len(ROWS)) + (ROWS.system == "Y")


def evaluate(**settings):
    return recreport.evaluate(user_study=settings, resamples=200)


def means(**settings):
    return evaluate(**settings).results.query("statistic == 'mean'").value.tolist()


@pytest.mark.parametrize("unsure", [2, 3])
def test_codes_for_yes_and_no_are_asked_about(unsure):
    table = ROWS.assign(helpful=np.select([TRUST > 3, TRUST == 3], [1, unsure], 2))
    with pytest.raises(recreport.UserError, match="1 for yes and 2 for no"):
        evaluate(ratings=table)


@pytest.mark.parametrize("settings", [{"higher-is-better": ["helpful"]}, {"scale": [1, 3]}])
def test_low_ratings_count_once_the_study_says_so(settings):
    table = ROWS.assign(helpful=TRUST.clip(1, 3))
    assert means(ratings=table, **settings) == pytest.approx(table.groupby("system").helpful.mean().tolist())


def test_ticks_and_blanks_are_asked_about():
    with pytest.raises(recreport.UserError, match="checkbox"):
        evaluate(votes=ROWS.assign(helpful=np.where(TRUST > 2, 1, np.nan)))


@pytest.mark.parametrize("first", ["trust_before", "pre_trust", "n_features"])
def test_an_earlier_answer_or_a_count_is_not_primary_unasked(first):
    with pytest.raises(recreport.UserError, match=r"its name suggests.*such as 'trust_after'"):
        evaluate(ratings=ROWS.assign(**{first: TRUST.to_numpy()[::-1]}, trust_after=TRUST))


def test_a_number_in_brackets_may_lead_its_label():
    words = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    table = ROWS.assign(trust=[f"({point}) {words[point - 1]}" for point in TRUST])
    assert means(ratings=table) == pytest.approx(TRUST.groupby(ROWS.system).mean().tolist())


def test_answers_that_became_dates_are_named():
    with pytest.raises(recreport.UserError, match="made dates"):
        evaluate(ratings=ROWS.assign(trust=[pd.Timestamp(2026, point, 5) for point in TRUST]))
