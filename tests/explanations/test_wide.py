"""A table with columns for each system gives what one with a system column does."""

import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.settings import UNNAMED, Explainer, ExplanationOptions

SHARED = {"user": ["u", "v"], "item": ["a", "b"], "reference": ["a warm pool", "a big gym"]}
TEXTS = {"Ours": ["a pool", "a gym"], "Ours_v2": ["the spa", "the bar"]}


def read(columns, names=(UNNAMED,), **options):
    explainer = Explainer.model_validate({"table": pd.DataFrame(SHARED | columns)})
    return read_explanations(dict.fromkeys(names, explainer), ExplanationOptions.model_validate(options))


def texts(pairs):
    return {name: own.text.to_pylist() for name, own in pairs.systems.items()}


@pytest.mark.parametrize("heading", ["text_{}", "{}_explanation", "Explanation ({})", "generated_text.{}"])
def test_headings_name_systems_once_the_study_knows_one(heading):
    columns = {heading.format(name): own for name, own in TEXTS.items()}
    assert texts(read(columns, baseline="Ours")) == texts(read(columns, TEXTS)) == TEXTS
    with pytest.raises(UserError, match="could name the systems Ours, Ours_v2"):
        read(columns)


def test_each_system_has_its_own_scores_and_checks():
    columns = {"text_A": TEXTS["Ours"], "text_B": TEXTS["Ours_v2"], "quality_A": [1, 2], "quality_B": [4, 5]}
    options = {"baseline": "A", "judges": {"quality": "Judge"}}
    systems = read(columns, **options).systems
    assert [own.scores["quality"].tolist() for own in systems.values()] == [[1, 2], [4, 5]]
    with pytest.raises(UserError, match="Use one judge"):
        read(columns | {"judge_model_A": ["x", "x"], "judge_model_B": ["y", "y"]}, **options)


def test_other_columns_about_the_text_are_no_systems():
    columns = {"text_A": TEXTS["Ours"], "text_B": TEXTS["Ours"], "text_length": [6, 5], "text_id": ["p", "q"]}
    assert list(read(columns, baseline="A").systems) == ["A", "B"]
