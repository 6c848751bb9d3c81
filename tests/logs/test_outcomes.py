"""Outcomes that are blank, coded or written with the wrong sign."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.logs.scores import score_log
from recreport.study import make_study


def total(name, values, new=(2, 1), **settings):
    """The outcome's total in ten requests of two items, under a score that keeps their order."""
    rows = np.arange(20)
    frame = pd.DataFrame({"user": rows // 2, "item": rows, "position": rows % 2, "new": np.resize(new, 20)})
    log = {"frame": frame.assign(**{name: np.resize(values, 20)}), "examination": [1, 0.5]}
    systems = {"Old": "logged", "New": {"score": "new"}}
    scores = score_log(make_study({"log": log, "systems": systems, "outcomes": [name], **settings}))
    return sum(units.values["New", f"log:{name}"].sum() for units in scores.scenarios.values())


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("click", [-1, 0, 0, 0], "If -1 means yes"),
        ("Purchased", [-1, 0, np.nan, 0], "If -1 means yes"),
        ("liked", [-1, 0, 0, 0], "If -1 means yes"),
        ("click", [1, 0, -1, 0], "cannot be negative. Write 0"),
        ("click", [1, 0, 999, 0], "a code, an id or a time"),
        ("clicked", [1770000000, 0, 0, 0], "a code, an id or a time"),
        ("revenue", [-9.5, 0, 0, 0], "as credits"),
    ],
)
def test_codes_and_reversed_signs_are_refused(name, values, cause):
    with pytest.raises(UserError, match=cause):
        total(name, values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("clicks", [1, 0, 3, 150]),
        ("purchase", [129, 0, -129, 250]),
        ("revenue", [20, 0, -5, 0]),
        ("liked", [1, 0, -1, 1]),
        ("liked_penalty", [-1, 0, 0, 0]),
    ],
)
def test_counts_refunds_and_penalties_stand(name, values):
    assert total(name, values) == 5 * sum(values)


@pytest.mark.parametrize("setting", [{}, "missing", {"Click": "missing"}])
def test_blanks_are_offered_only_the_reading_that_works(setting):
    with pytest.raises(UserError, match=r"(?s)blank 10 times.*their requests.*\{click: zero\}") as stop:
        total("click", [1, np.nan], blank_outcomes=setting)
    assert "missing" not in str(stop.value)
    assert total("click", [1, np.nan], blank_outcomes={"click": "zero"}) == 10


def test_a_blank_score_says_what_to_do():
    with pytest.raises(UserError, match="Compute it for every item shown"):
        total("click", [1, 0], new=[1, np.nan])


@pytest.mark.parametrize(("name", "cause"), [("retained", "If -1 means yes"), ("GMV", "as credits")])
def test_an_experiment_refuses_reversed_signs_too(written, name, cause):
    rows = np.arange(60)
    log = pd.DataFrame({"user": rows, "arm": ["control", "new"] * 30, name: -1 * (rows % 3 == 0)})
    with pytest.raises(UserError, match=cause):
        written(["online"], online=log)
