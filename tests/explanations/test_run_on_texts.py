"""Texts that hold more of a chat than its answer."""

import pandas as pd
import pytest

from recreport.errors import UserError

ANSWER = "The pool is warm."


def length(written, around):
    table = pd.DataFrame({"user": [f"guest{n}" for n in range(20)], "item": "inn"})
    table = table.assign(text=around.format(ANSWER))
    return written(["explanation-text"], explanations={"A": table}).row("length", "mean", "A").value


@pytest.mark.parametrize(
    ("around", "words"),
    [
        ("system\n\nBe brief.user\n\nWhy?assistant\n\n{}", 4),
        ("user\n\nTell me whyassistant\n\n{}", 4),
        ("{}\n\nSources:\n[1] reviews.txt\n[2] https://example.com/a", 4),
        ("{}\n\nSources:\n1. Alien", 7),
        ("User: Ann\nItem: inn\n{}", 8),
        ("{} Ask the shop assistant\n\nnow", 9),
        ('{} As in "Use <eos> well"', 9),
        ("{}</s><pad>", 4),
    ],
)
def test_only_the_answer_is_counted(written, around, words):
    assert length(written, around) == words


@pytest.mark.parametrize(
    "around",
    [
        "{}\n\nHuman: And another?",
        "{}\nUser: And another?\nAssistant: The spa.",
        "{}\nuser\nAnd another?\nassistant\nThe spa.",
        "{}assistant\n\nThe spa.",
        "{}<|im_end|>\n<|im_start|>user\nAnd another?<|im_end|>\n<|im_start|>assistant\nThe spa.",
        "{}<|endoftext|>Write a poem.",
        "<pad> {}</s> the the the",
        "{}<|im_end|>\n<|endoftext|>Human: Write a poem.",
        "{}</s><s> The spa is new.",
    ],
)
def test_a_text_that_runs_on_past_its_end_is_refused(written, around):
    with pytest.raises(UserError, match="A's texts are continued past an end marker"):
        length(written, around)
