"""Previews stay out of the means of a survey that was reshaped after its export."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


def _difference(status, **settings):
    rows = [
        (f"r{n}", system, f"i{item}", 3 + (system == "Ours") * (2 if n < 3 else item % 2))
        for n in range(15)
        for item in range(4)
        for system in ("Base", "Ours")
    ]
    frame = pd.DataFrame(rows, columns=["rater", "system", "item", "trust"])
    frame["Status"] = [status] * 24 + ["IP Address"] * 96
    study = {"ratings": {"frame": frame, **settings}, "questions": {"trust": None}, "baseline": "Base"}
    return recreport.evaluate(user_study=study).claims.to_pandas().value[0]


@pytest.mark.parametrize("status", ["Survey Preview", "Survey Test"])
def test_previews_are_asked_about(status):
    with pytest.raises(UserError, match="'Status' marks responses that may not count"):
        _difference(status)
    assert _difference(status, where={"Status": ["IP Address"]}) == pytest.approx(0.5)


def test_imported_responses_count():
    assert _difference("Imported") == pytest.approx(0.8)
