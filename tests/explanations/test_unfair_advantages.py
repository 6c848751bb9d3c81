"""A generator that was given the start of its reference, and a judge of its own texts."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.explanations.analyses.self_judging import is_same_model

TRUE = np.random.default_rng(0).integers(0, 500, (60, 14))


def table(right):
    """Texts that have the reference's words at these places."""
    own = np.where(np.isin(np.arange(14), right), TRUE, TRUE + 1000)
    own[::2, -1] = TRUE[::2, -1]
    text, reference = ([" ".join(f"w{word}" for word in row) for row in side] for side in (own, TRUE))
    return pd.DataFrame({"user": range(60), "item": 1, "text": text, "reference": reference})


def claim(measure, systems, **settings):
    claims = recreport.evaluate(explanations=systems, **settings).claims
    return next(one for one in claims if (one.estimate.measure, one.estimate.versus) == (measure, "Base"))


@pytest.mark.parametrize(
    ("right", "expected"),
    [([0, 1, 2, 3, 8], "cannot tell"), ([0, 1, 2, *range(5, 13)], "better"), ([1, 2, 3, 4, 8], "better")],
)
def test_a_win_must_hold_without_the_references_first_words(right, expected):
    base = table([7, 8]).assign(text=lambda rows: rows.text + " so" * 2)
    base.loc[::3, "text"] += " too"
    assert claim("rouge-l", {"Base": base, "Ours": table(right)}).verdict == expected


@pytest.mark.parametrize(
    ("judge", "base", "ours", "expected"),
    [
        ("Llama 3", {"generator": "PETER"}, {"generator": "llama-3-8b"}, "cannot tell"),
        ("Llama 3", {}, {"model": "llama-3-8b"}, "cannot tell"),
        (None, {"judge": "gpt-4o"}, {"judge": "gpt-4o", "llm": "GPT-4o"}, "cannot tell"),
        ("Llama 3", {"generator": "llama-3-8b"}, {"generator": "PETER"}, "better"),
        ("Llama 3", {"generator": "llama-3-8b"}, {"generator": "llama-3-8b"}, "better"),
        ("GPT-4o", {"generator": "PETER"}, {"generator": "llama-3-8b"}, "better"),
    ],
)
def test_a_judges_own_texts_can_lose_but_not_win(judge, base, ours, expected):
    wit = 1 + np.arange(60) % 4
    systems = {
        "Base": table([7]).assign(wit=wit, **base),
        "Ours": table([7]).assign(wit=wit[::-1] + 1, **ours),
    }
    settings = {"explanation_options": {"judges": {"wit": judge}}, "higher_is_better": ["wit"]}
    assert claim("wit", systems, **settings).verdict == expected


@pytest.mark.parametrize(
    ("judge", "generator", "expected"),
    [
        ("GPT-4o", "RAG + gpt4o", True),
        ("meta-llama/Llama-3-70B-Instruct", "Llama", True),
        ("gpt4_score", "GPT-4", True),
        ("GPT-4o", "gpt-4o-mini", False),
        ("Llama 3", "Llama 2", False),
        ("llm_score", "LLM", False),
        ("a model", "A", False),
        ("Qwen base", "Base", False),
    ],
)
def test_names_of_one_model(judge, generator, expected):
    assert is_same_model(judge, generator) is expected
