"""A prompt that holds the reference is a leak, and columns that only resemble one are not."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


def _evaluate(column, template, review="We loved the pool and the quiet spa on day {n} of our stay"):
    rows = []
    for n in range(40):
        reference = review.format(n=n)
        for system, text in ("Base", f"A fine gym near gate {n}"), ("Ours", f"Pool {n} is lovely"):
            cell = template.format(text=text, reference=reference) if system == "Ours" else "Explain."
            row = {"system": system, "user": f"u{n}", "item": f"i{n}", "text": text, "reference": reference}
            rows.append(row | {column: cell})
    return recreport.evaluate(explanations=pd.DataFrame(rows))


def test_a_reference_in_the_prompt_is_refused():
    with pytest.raises(UserError, match="also in 'prompt', as on 50% of the rows"):
        _evaluate("prompt", "Explain. Review: {reference}")


@pytest.mark.parametrize(
    ("column", "template"),
    [
        ("prompt", "Explain. Earlier review: We loved the pool and the quiet spa last year"),
        ("prompt", "Grade '{text}' against '{reference}'"),
        ("source_text", "What a week. {reference}. We will be back."),
    ],
)
def test_other_prompts_and_sources_are_read(column, template):
    assert _evaluate(column, template).summary


@pytest.mark.parametrize(
    "review", ["Room {n} is great", "We loved the pool and the quiet spa on every day of our stay"]
)
def test_short_or_stock_reviews_may_recur_in_a_history(review):
    assert _evaluate("prompt", "Explain. Earlier review: {reference}", review).summary
