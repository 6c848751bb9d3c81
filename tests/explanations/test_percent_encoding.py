"""Percent-encoded texts have no words to score, unlike texts that hold a link."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


def _evaluate(text):
    rows = [{"user": f"u{n}", "item": "i", "text": text, "reference": f"a pool {n}"} for n in range(20)]
    return recreport.evaluate(explanations={"Ours": pd.DataFrame(rows)})


def test_percent_encoded_texts_are_refused():
    with pytest.raises(UserError, match="percent-encoded"):
        _evaluate("The%20pool%20is%20lovely")


@pytest.mark.parametrize("text", ["See the pool at https://example.org/a%20b%20c", "Pool at %20 or %20 off"])
def test_links_and_percentages_are_read(text):
    assert _evaluate(text).summary
