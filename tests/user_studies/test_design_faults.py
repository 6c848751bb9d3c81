"""Faults in who saw what and when, and what survey tools write beside the answers."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


def first_claim(**user_study):
    return next(iter(recreport.evaluate(user_study=user_study).claims))


def likert(rng, means):
    return np.clip(np.rint(rng.normal(means, 0.7)), 1, 5).astype(int)


@pytest.fixture
def crossed():
    rows = [(rater, item, system) for rater in range(30) for item in range(6) for system in "XY"]
    table = pd.DataFrame(rows, columns=["rater", "item", "system"])
    return table.assign(trust=likert(np.random.default_rng(0), 3 + 0.4 * (table.system == "Y")))


@pytest.mark.parametrize("factor", ["rater", "item"])
@pytest.mark.parametrize(
    ("lean", "merit", "expected"), [(0.35, 0, "cannot tell"), (0.35, 0.8, "better"), (0, 0.5, "better")]
)
def test_generous_raters_and_easy_items_are_no_merit(factor, lean, merit, expected):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"rater": np.arange(900) // 30, "item": np.arange(900) % 30})
    side = 2 * (table[factor] % 2) - 1
    is_y = rng.random(900) < 0.5 + lean * side
    table = table.assign(system=np.where(is_y, "Y", "X"), trust=likert(rng, 2.7 + 0.6 * side + merit * is_y))
    assert first_claim(ratings=table).verdict == expected


def test_a_small_gain_in_a_fixed_order_is_withheld(crossed):
    is_y = crossed.system == "Y"
    assert first_claim(ratings=crossed.assign(position=1 + is_y)).verdict == "cannot tell"
    assert first_claim(ratings=crossed.assign(position=1 + (is_y + crossed.rater) % 2)).verdict == "better"
    assert first_claim(ratings=crossed.assign(order=crossed.rater % 2)).verdict == "better"


def test_label_studios_ratings_are_read_without_its_records(crossed):
    exported = crossed.assign(trust=[f'[{{"rating": {one}}}]' for one in crossed.trust], lead_time=12.5)
    assert first_claim(ratings=exported).verdict == "better"


@pytest.mark.parametrize(
    ("wording", "expected"),
    [("I do not trust it", "higher"), ("I trust it. Skip this if you do not know", "better")],
)
def test_a_negative_wording_overrules_the_name(crossed, tmp_path, wording, expected):
    table = crossed.assign(ResponseId=crossed.rater).drop(columns="rater")
    words = pd.DataFrame([{name: name for name in table} | {"trust": wording}])
    pd.concat([words, table]).to_csv(tmp_path / "survey.csv", index=False)
    assert first_claim(ratings=tmp_path / "survey.csv").verdict == expected


def test_swapped_sides_must_be_written_as_shown():
    table = pd.DataFrame({"rater": range(40), "first": "X", "second": "Y", "swapped": [True, False] * 20})
    with pytest.raises(UserError, match="'swapped' says that sides were swapped"):
        first_claim(preferences=table.assign(choice=["A", "B"] * 20))
    assert first_claim(preferences=table.assign(choice="Y")).verdict == "better"


@pytest.mark.parametrize("column", ["date", "SubmitTime"])
def test_groups_that_answered_in_turn_are_not_compared(crossed, column):
    groups = crossed.assign(rater=crossed.system + crossed.rater.astype(str))
    in_turn = {column: np.where(groups.system == "Y", "2026-06-01", "2026-02-01")}
    assert "rated at different times" in first_claim(ratings=groups.assign(**in_turn)).reason
    for dates in np.where(crossed.rater % 2, "2026-06-01", "2026-02-01"), "2026-06-01", "01/02/2026":
        assert first_claim(ratings=groups.assign(**{column: dates})).verdict == "better"


def test_codes_that_run_against_their_labels_are_asked_about(crossed):
    words = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    table = crossed.assign(trust_label=words[crossed.trust - 1])
    assert first_claim(ratings=table, questions=["trust"]).verdict == "better"
    table = table.assign(trust=6 - table.trust)
    with pytest.raises(UserError, match="run against the words in 'trust_label'"):
        first_claim(ratings=table, questions=["trust"])
    assert first_claim(ratings=table, questions=["trust_label"]).estimate.value > 0


def test_a_wider_scale_is_no_cure_where_only_one_system_needs_it(crossed):
    with pytest.raises(UserError, match="only some systems have such answers, as Y does"):
        first_claim(ratings=crossed.assign(trust=crossed.trust + 2 * (crossed.system == "Y")))


@pytest.fixture
def groups():
    """Two groups of 40 raters, with 12 items each and no true difference."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"rater": np.arange(960) // 12, "item": np.arange(960) % 12})
    trust = likert(rng, 3 + rng.normal(0, 0.4, 80)[table.rater])
    return table.assign(system=np.where(table.rater % 2, "Y", "X"), trust=trust)


def test_a_win_that_unvarying_raters_made_is_withheld(groups):
    careless = groups.assign(trust=groups.trust.mask(groups.rater % 4 == 1, 5))
    assert "never varied" in first_claim(ratings=careless).reason
    with_merit = careless.assign(trust=(careless.trust + (groups.system == "Y")).clip(upper=5))
    assert first_claim(ratings=with_merit).verdict == "better"


def test_raters_who_give_up_on_one_system_are_missed(groups):
    is_y, mean = groups.system == "Y", groups.groupby("rater").trust.transform("mean")
    left = groups[~(is_y & (mean < 3)) | (groups["item"] == 0)]
    assert [threat.name for threat in first_claim(ratings=left).threats] == ["uneven-response"]
    shorter_by_design = groups[~is_y | (groups["item"] < 6)]
    assert not first_claim(ratings=shorter_by_design).threats


@pytest.mark.parametrize(
    ("column", "odd", "usual"),
    [
        ("phase", "Pilot", "main"),
        ("is_pilot", "yes", "no"),
        ("rater_type", "LLM", "human"),
        ("filter_$", "0", "1"),
    ],
)
def test_pilots_and_models_are_asked_about(crossed, column, odd, usual):
    table = crossed.assign(**{column: np.where(crossed.rater < 5, odd, usual)})
    with pytest.raises(UserError, match="marks responses that may not count"):
        first_claim(ratings=table)
    assert first_claim(ratings={"frame": table, "where": {column: usual}}).estimate.n == 150


def test_an_address_in_two_cases_is_not_two_raters(crossed):
    table = crossed.assign(rater="Rater" + crossed.rater.astype(str) + "@example.org")
    assert first_claim(ratings=table).verdict == "better"
    with pytest.raises(UserError, match="another letter case"):
        first_claim(ratings=table.assign(rater=table.rater.mask(table["item"] > 2, table.rater.str.lower())))


def test_a_spreadsheets_mean_is_no_rater(crossed):
    table = crossed.assign(rater=crossed.rater.astype(str).replace("29", "Mean"))
    with pytest.raises(UserError, match="'Mean' is a summary"):
        first_claim(ratings=table)


def test_answers_in_unknown_words_lead_to_the_scale(crossed):
    words = ["Not at all", "Slightly", "Moderately", "Very", "Extremely"]
    table = crossed.assign(trust=[words[int(point) - 1] for point in crossed.trust])
    with pytest.raises(UserError, match="under `scale:`"):
        first_claim(ratings=table)
    assert first_claim(ratings=table, scale=words).estimate == first_claim(ratings=crossed).estimate


@pytest.mark.parametrize(("merit", "expected"), [(0, "cannot tell"), (30, "better")])
def test_a_win_must_hold_without_untouched_sliders(crossed, merit, expected):
    slider = 40 + 10 * ((crossed.rater + crossed["item"]) % 4) + merit * (crossed.system == "Y")
    untouched = (crossed.system == "X") & (crossed["item"] == crossed.rater % 6)
    table = crossed.assign(trust=slider.mask(untouched, 0))
    assert first_claim(ratings=table, scale=[0, 100]).verdict == expected


def test_a_wider_scale_does_not_make_a_code_a_rating(crossed):
    table = crossed.assign(trust=likert(np.random.default_rng(0), np.full(360, 3.8)))
    table.loc[(table.system == "Y") & (table["item"] == table.rater % 6), "trust"] = 7
    with pytest.raises(UserError, match="code for no answer"):
        first_claim(ratings=table)
    assert "stray value such as 7" in first_claim(ratings=table, scale=[1, 7]).reason


def test_ratings_from_zero_beside_ratings_from_one(crossed):
    table = crossed.assign(trust=(crossed.rater + crossed["item"]) % 5 + (crossed.system == "Y"))
    assert "count from 0 for X" in first_claim(ratings=table, scale=[0, 5]).reason


@pytest.mark.parametrize("name", ["source", "recruited_via"])
def test_each_system_must_not_have_a_pool_of_its_own(crossed, name):
    apart = crossed[(crossed.rater < 15) == (crossed.system == "Y")]
    pooled = apart.assign(**{name: np.where(apart.system == "Y", "Students", "Prolific")})
    with pytest.raises(UserError, match=f"have no '{name}' in common"):
        first_claim(ratings=pooled)
    mixed = apart.assign(**{name: np.where(apart.rater % 2, "Students", "Prolific")})
    for sound in (
        {"frame": pooled, "where": {name: "(filled)"}},
        mixed,
        apart.assign(source=apart.system + " model"),
    ):
        assert first_claim(ratings=sound).estimate == first_claim(ratings=apart).estimate


def test_a_trials_number_is_its_place_unless_an_order_is_given(crossed):
    is_y = crossed.system == "Y"
    fixed, varied = crossed["item"] + 6 * is_y, crossed["item"] + 6 * ((is_y + crossed.rater) % 2)
    assert first_claim(ratings=crossed.assign(trial_index=fixed)).verdict == "cannot tell"
    assert first_claim(ratings=crossed.assign(trial_index=varied)).verdict == "better"
    assert first_claim(ratings=crossed.assign(trial_index=fixed, order=varied)).verdict == "better"


def test_times_give_the_order_where_no_column_does(crossed):
    in_turn = np.where(crossed.system == "Y", "2026-06-01", "2026-02-01")
    assert "met X before Y" in first_claim(ratings=crossed.assign(date=in_turn)).reason
    balanced = np.where((crossed.system == "Y") == (crossed.rater % 2), "2026-06-01", "2026-02-01")
    for dates in balanced, "2026-06-01 10:00:00.137":
        assert first_claim(ratings=crossed.assign(date=dates)).verdict == "better"


def test_practice_rows_are_asked_about_under_any_heading(crossed):
    with pytest.raises(UserError, match=r"where: \{display: \[main\]\}"):
        first_claim(ratings=crossed.assign(display=np.where(crossed.item, "main", "practice")))
    genres = crossed.assign(genre=np.where(crossed.item, "lecture", "tutorial"))
    assert first_claim(ratings=genres).verdict == "better"


def test_two_origins_are_found_with_few_answers_at_the_ends(crossed):
    trust = np.repeat([1, 2, 3, 4, 5], [1, 30, 118, 30, 1]).repeat(2)
    table = crossed.assign(trust=trust - (crossed.system == "X"))
    assert "count from 0 for X" in first_claim(ratings=table, scale=[0, 5]).reason
