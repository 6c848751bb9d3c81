"""Texts that were picked by their scores, and references under an unknown heading."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.settings import UNNAMED, Explainer, ExplanationOptions

ROWS = pd.DataFrame(
    [(system, f"u{n}", "h1", "a pool", 1 + n % 5) for system in ("Old", "New") for n in range(20)],
    columns=["system", "user", "item", "text", "mark"],
)
IS_NEW = ROWS.system == "New"
IS_LOW = IS_NEW & (ROWS.mark < 3)
JUDGED = ExplanationOptions(judges={"mark": "Llama"})


def read(frame, options, **settings):
    explainer = Explainer.model_validate({"table": {"frame": frame, **settings}})
    return read_explanations({UNNAMED: explainer}, options)


@pytest.mark.parametrize(
    "columns",
    [
        {"best_of": np.where(IS_NEW, 5, 1)},
        {"regenerated": IS_LOW},
    ],
)
def test_more_tries_for_one_system_are_asked_about(columns):
    frame, name = ROWS.assign(**columns), list(columns)[-1]
    with pytest.raises(UserError, match=f"'{name}' says that New had more tries than Old"):
        read(frame, JUDGED)
    assert len(read(frame, JUDGED, where={name: ["(filled)", "(blank)"]})) == 20


@pytest.mark.parametrize("columns", [{"best_of": 5}, {"attempt": 1 + IS_NEW * (ROWS.index % 2)}])
def test_equal_tries_and_retried_calls_are_sound(columns):
    assert len(read(ROWS.assign(**columns), JUDGED)) == 20


@pytest.mark.parametrize("name", ["label", "reference.explanation", "expected_output"])
def test_sentences_that_may_be_the_references_are_asked_about(name):
    frame, options = ROWS.assign(**{name: "we loved the pool " + ROWS.user}), ExplanationOptions()
    with pytest.raises(UserError, match="no reference column"):
        read(frame, options)
    assert read(frame, options, columns={"reference": name}).reference[0].as_py() == "we loved the pool u0"
    assert read(frame, options, columns={"reference": "none"}).reference is None
    assert read(ROWS.assign(**{name: "good"}), options).reference is None
