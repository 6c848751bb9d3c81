"""What agents, terminals and judges leave in a file must not decide a comparison."""

import pandas as pd
import pyarrow as pa
import pytest

import recreport
from recreport.errors import UserError
from recreport.explanations.inputs.markers import _LEFT_OUT, _without


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Thought: look it up\nAction: search\nFinal Answer: A fine pool", "A fine pool"),
        ("user\nSay why.\nmodel\nA fine pool", "A fine pool"),
        ("\x1b[32;1m\x1b[1;3mA fine pool\x1b[0m", "A fine pool"),
        ("\x1b[?25l\x1b[2KA fine pool\x1b[?25h", "A fine pool"),
        ("A fine pool【4:0†source】[1][2]", "A fine pool"),
        ("A fine pool\n(Word count: 3 words)\n\nNote: I kept it short.", "A fine pool"),
        ("A new\nModel\nof Alien [1979]\nNote: it is long", None),
    ],
)
def test_only_the_answer_is_scored(text, answer):
    texts = pa.array([text])
    for pattern in _LEFT_OUT.values():
        texts = _without(texts, pattern)
    assert texts.to_pylist() == [answer or text]


def test_a_judge_that_saw_more_for_one_system_is_refused():
    rows = [(system, f"u{n}", "i", "a pool", 3, system == "B") for n in range(20) for system in "AB"]
    frame = pd.DataFrame(rows, columns=["system", "user", "item", "text", "mark", "judge_saw_reference"])
    with pytest.raises(UserError, match="judged with different 'judge_saw_reference'"):
        recreport.evaluate(explanations=frame, explanation_options={"judges": {"mark": "Llama"}})
