"""Responses that a survey's owner marked as not counting."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

ROWS = pd.DataFrame(
    [(rater, item, system) for rater in range(20) for item in range(6) for system in "XY"],
    columns=["rater", "item", "system"],
).assign(trust=np.random.default_rng(0).integers(1, 6, 240))
DATES = pd.date_range("2026-03-01", periods=240, freq="h").astype(str)


def estimate(ratings):
    return next(iter(recreport.evaluate(user_study={"ratings": ratings}).claims)).estimate.value


@pytest.mark.parametrize(
    ("name", "mark", "ordinary"),
    [
        ("deleted_at", DATES, None),
        ("deleted_at", DATES, "NULL"),
        ("withdrawn_at", DATES, None),
        ("exclusion_reason", "Failed the check", None),
        ("excluded", "x", None),
        ("was_cancelled", "true", "false"),
        ("is_preview", "true", "false"),
        ("test_mode", "yes", "no"),
        ("status", "discarded", "submitted"),
    ],
)
def test_marked_rows_are_asked_about_and_an_unused_mark_is_not(name, mark, ordinary):
    is_marked = ROWS.rater < 4
    table = ROWS.assign(**{name: np.where(is_marked, mark, ordinary)})
    kept = "(blank)" if ordinary in (None, "NULL") else ordinary
    with pytest.raises(UserError, match=f"'{name}' marks") as question:
        estimate(table)
    assert kept in str(question.value)
    expected = estimate(ROWS[~is_marked])
    assert estimate({"frame": table, "where": {name: kept}}) == expected
    assert estimate(table[~is_marked]) == expected
