import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("y_first", "lean", "merit", "expected"),
    [
        (1.0, 0.12, 0.0, "cannot tell"),
        (0.9, 0.25, 0.0, "cannot tell"),
        (0.5, 0.25, 0.0, "undecided"),
        (0.8, 0.1, 0.25, "better"),
        (1.0, 0.0, 0.35, "better"),
    ],
)
def test_a_liking_for_the_first_place_is_no_preference(written, y_first, lean, merit, expected):
    rng = np.random.default_rng(0)
    is_first = rng.random(600) < y_first
    wins = rng.random(600) < 0.5 + merit + np.where(is_first, lean, -lean)
    choices = pd.DataFrame(
        {
            "rater": np.arange(600) // 20,
            "item": np.arange(600) % 20,
            "first": np.where(is_first, "Y", "X"),
            "second": np.where(is_first, "X", "Y"),
            "choice": np.where(wins, "Y", "X"),
        }
    )
    report = written(["user-study"], user_study={"preferences": choices})
    assert report.pages["user-study"].preference.verdict == expected
