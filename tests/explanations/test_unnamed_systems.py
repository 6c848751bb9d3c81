"""Files of explanations whose headings do not say what they hold."""

import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.settings import UNNAMED, Explainer, ExplanationOptions

ROWS = [(f"u{user}", "h1", name, f"{name} likes {user}") for user in range(12) for name in ("Old", "New")]


def read(headings, **columns):
    table = {"frame": pd.DataFrame(ROWS, columns=headings), "columns": columns}
    return read_explanations({UNNAMED: Explainer.model_validate({"table": table})}, ExplanationOptions())


def test_systems_under_an_unknown_heading_are_not_pooled():
    headings = ["user", "item", "experiment", "text"]
    with pytest.raises(UserError, match="system: experiment"):
        read(headings)
    assert list(read(headings, system="experiment").systems) == ["Old", "New"]
    assert len(read(headings, system="none").systems) == len(read(["user", "item", "sample", "text"]).systems)


def test_a_file_with_no_known_heading_is_not_called_empty():
    with pytest.raises(UserError, match="no column of text"):
        read(["inputs.user", "inputs.item", "session_name", "outputs.output"])
