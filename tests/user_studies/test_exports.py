"""Exports in which a cell, a row or a heading is not what it first seems."""

import re

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


@pytest.fixture
def tidy():
    rows = [(f"r{rater}", item, system) for rater in range(20) for item in range(6) for system in "XY"]
    table = pd.DataFrame(rows, columns=["rater", "item", "system"])
    return table.assign(trust=np.random.default_rng(0).integers(1, 5, len(table)) + (table.system == "Y"))


@pytest.fixture
def pairs(tidy):
    table = tidy[tidy.system == "X"].drop(columns=["system", "trust"])
    rng = np.random.default_rng(0)
    first = rng.choice(["X", "Y"], len(table))
    winner = rng.choice(["a", "b", "tie"], len(table))
    return table.assign(model_a=first, model_b=np.where(first == "X", "Y", "X"), winner=winner)


def found(**study):
    return [
        (claim.estimate.value, claim.p, claim.verdict)
        for claim in recreport.evaluate(user_study=study).claims
    ]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("5-Apr", "is a date"),
        ("04. Mai", "is a date"),
        ("3 or 4", "two answers"),
        ("5 - No explanation shown", "code for no answer"),
    ],
)
def test_a_leading_number_is_not_always_the_answer(tidy, typed, cause):
    with pytest.raises(UserError, match=cause):
        found(ratings=tidy.assign(trust=tidy.trust.astype(str).replace("4", typed)))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("5 - N/A", None),
        ("6 - Not applicable", None),
        ("Don't know (5)", None),
        ("3 - No opinion", 3),
        ("3 - Maybe", 3),
        ("1 - No explanation", 1),
    ],
)
def test_a_numbered_non_answer_is_blank_unless_it_is_within_the_scale(tidy, typed, meant):
    kept = tidy.index % 7 > 0
    table = tidy.assign(trust=tidy.trust.astype(str).where(kept, typed))
    assert found(ratings=table) == found(ratings=tidy.assign(trust=tidy.trust.where(kept, meant)))


def test_school_grades_run_backwards(tidy):
    grades = ["1 - sehr gut", "2 - gut", "3 - befriedigend", "4 - ausreichend", "5 - mangelhaft"]
    table = tidy.assign(trust=[grades[5 - one] for one in tidy.trust])
    with pytest.raises(UserError, match="runs against its words"):
        found(ratings=table)
    assert found(ratings=table, scale=grades[::-1]) == found(ratings=tidy)


@pytest.mark.parametrize(
    "names",
    [
        ["ASSIGNMENT:worker_id", "INPUT:item_id", "INPUT:model", "OUTPUT:trust"],
        ["participant.code", "app.1.player.item", "player.treatment", "trust"],
    ],
)
def test_a_platforms_prefixes_hide_no_role(tidy, names):
    assert found(ratings=tidy.set_axis(names, axis=1)) == found(ratings=tidy)


@pytest.mark.parametrize("name", ["count", "n", "Freq", "n_votes", "responses"])
def test_a_tally_is_not_one_answer(tidy, pairs, name):
    votes = tidy.assign(vote=tidy.trust > 2).drop(columns="trust")
    for kind, table in {"ratings": tidy, "votes": votes, "preferences": pairs}.items():
        counted = table.drop(columns="rater").value_counts().rename(name).reset_index()
        with pytest.raises(UserError, match=f"'{name}' seems to count answers"):
            found(**{kind: counted})


def test_totals_of_up_and_down_are_tallies(tidy):
    votes = tidy.assign(upvotes=tidy.trust > 2, downvotes=tidy.trust <= 2)
    with pytest.raises(UserError, match="seems to count answers"):
        found(votes=votes.groupby(["item", "system"])[["upvotes", "downvotes"]].sum().reset_index())


def test_popularity_and_a_question_on_frequency_are_no_tallies(tidy):
    table = tidy.drop(columns="rater").assign(response_id=tidy.index)
    spare = table.assign(num_ratings=table["item"] * 9, frequency=table.index % 5 + 1)
    assert found(ratings=spare, questions=["trust"]) == found(ratings=table)


@pytest.mark.parametrize("name", ["gpt-4o", "claude-3-5-sonnet", "meta-llama/Llama-3-8B", "Qwen2.5-72B"])
def test_a_language_model_is_no_person(tidy, name):
    table = tidy.replace({"rater": {"r7": name}})
    with pytest.raises(UserError, match="looks like a language model"):
        found(ratings=table)
    assert found(ratings=table, simulated=True)


def test_people_may_share_a_models_name(tidy):
    assert found(ratings=tidy.replace({"rater": {"r1": "Claude", "r2": "gemma_smith", "r3": "gemini_1987"}}))


def test_a_thumb_has_any_skin_tone(tidy):
    table = tidy.drop(columns="trust").assign(vote=tidy.trust > 2)
    assert found(votes=table.assign(vote=np.where(table.vote, "👍🏽", "👎🏿"))) == found(votes=table)


def test_choices_may_be_graded_or_have_a_column_each(pairs):
    expected = found(preferences=pairs)
    degree = np.where(pairs["item"] % 2, " much better", " is slightly better")
    graded = pairs.winner.where(pairs.winner == "tie", pairs.winner + degree)
    assert found(preferences=pairs.assign(winner=graded)) == expected
    codes = pairs.winner.map({"a": 1, "b": -1, "tie": 0}) * (pairs["item"] % 2 + 1)
    choices = {"first": [1, 2], "second": [-1, -2], "tie": 0}
    assert found(preferences=pairs.assign(winner=codes), choices=choices) == expected
    sides = pairs.replace({"winner": {"a": "model_a", "b": "model_b"}})
    assert found(preferences=pd.get_dummies(sides, columns=["winner"], dtype=int)) == expected


def test_a_winner_and_a_loser_give_no_order(pairs):
    with pytest.raises(UserError, match="always the winner"):
        found(preferences=pairs.drop(columns="winner"))


def test_the_scale_that_is_suggested_for_reversed_numbers_is_accepted(written):
    words = ["Strongly agree", "Agree", "Neutral", "Disagree", "Strongly disagree"]
    typed = [f"{word} ({at})" for at, word in enumerate(words, 1)]
    answers = [typed[0], typed[1], typed[2], typed[3], typed[4], typed[0]] * 5
    ratings = pd.DataFrame({"rater": range(30), "system": "A", "trust": answers})
    scale = [f"{at} - {word}" for at, word in enumerate(words, 1)][::-1]
    with pytest.raises(UserError, match=re.escape(f"scale: {scale}")):
        written(["user-study"], user_study={"ratings": ratings})
    report = written(["user-study"], user_study={"ratings": ratings, "scale": scale})
    assert report.row("rating:trust", "mean", "A").value == pytest.approx(20 / 6)
