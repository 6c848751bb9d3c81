"""Parquet's text arrives dictionary-encoded, and must be read and checked as a CSV's is."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


@pytest.fixture
def table():
    rows = [(user, "h1", system, f"A fine pool, {system}") for user in range(20) for system in "XY"]
    return pd.DataFrame(rows, columns=["user", "item", "system", "text"])


def test_a_judges_replies_are_read(table, tmp_path):
    table.assign(mark=["Score: 2", "Score: 4", "Score: 3", "Score: 4"] * 10).to_parquet(
        tmp_path / "f.parquet"
    )
    options = {"judges": {"mark": "Llama"}, "primary": "mark", "cases": 0}
    evaluation = recreport.evaluate(explanations=tmp_path / "f.parquet", explanation_options=options)
    means = evaluation.results.query("statistic == 'mean'")
    assert means[means.measure.str.contains("mark")].value.tolist() == [2.5, 4]


def test_an_echoed_prompt_is_found(table, tmp_path):
    prompt = "Write one sentence on why the guest would like this hotel."
    table.assign(prompt=prompt, text=f"{prompt} " + table.text).to_parquet(tmp_path / "f.parquet")
    with pytest.raises(UserError, match="begins with its 'prompt'"):
        recreport.evaluate(explanations=tmp_path / "f.parquet")
