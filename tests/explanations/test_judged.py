"""A judge's scores must be of each system's own finished texts, and from one time."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.settings import UNNAMED, Explainer, ExplanationOptions

ROWS = pd.DataFrame(
    [(name, f"u{n}", "h1", f"a {name} pool for {n}") for name in ("Old", "New") for n in range(20)],
    columns=["system", "user", "item", "text"],
)
IS_NEW = ROWS.system == "New"
ROWS["mark"] = 1 + ROWS.index % 4 + IS_NEW * (ROWS.index % 5 > 0)


def read(frame, **settings):
    explainer = Explainer.model_validate({"table": {"frame": frame, **settings}})
    return read_explanations({UNNAMED: explainer}, ExplanationOptions(judges={"mark": "Llama"}))


def test_scores_of_other_rows_are_refused():
    with pytest.raises(recreport.UserError, match="'judged_text' holds another row's text"):
        read(ROWS.assign(judged_text=np.roll(ROWS.text, 1)))
    assert len(read(ROWS.assign(judged_text=ROWS.text.where(IS_NEW, ROWS.text.str.upper())))) == 20


def test_sittings_months_apart_are_asked_about():
    frame = ROWS.assign(judged_at=np.where(IS_NEW, "2026-01-01", "2025-01-01"))
    with pytest.raises(recreport.UserError, match="New was judged 365 days after Old"):
        read(frame)
    assert len(read(frame, where={"judged_at": ["(filled)", "(blank)"]})) == 20
    assert len(read(frame.replace("2025-01-01", "2025-12-01"))) == 20


def test_unfilled_templates_are_refused():
    with pytest.raises(recreport.UserError, match=r"Old's texts are templates.* 5 in all"):
        read(ROWS.assign(text=ROWS.text.where(ROWS.index >= 5, "a {{feature}} for you")))
