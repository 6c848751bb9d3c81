import pyarrow as pa
import pytest

from recreport.errors import UserError
from recreport.explanations.inputs.scores import refuse_mixed_scales, score_cells
from recreport.inputs import Table


def table(*texts):
    return Table("a.csv", pa.table({"judge": texts}), {"score": "judge"}, str)


@pytest.mark.parametrize(
    "form",
    [
        "Score (1-5): {}",
        "**Rating [1–5]:** {}/5",
        "Score (out of 5): {}",
        "- Coherence (1 to 5): {}",
        "<reasoning>It has 3 facts.</reasoning><score>{}</score>",
        "<think>Maybe Score: 2? No.</think>\n\nScore: {}",
        "<think>Perhaps [[1]].</think>{}",
        "I would rate this a {} out of 5.",
        "On a scale of 1 to 5, I give it a {}.",
        "{}\n\nIt names 3 features.",
        "It names 3 features.\nFinal score: {}",
    ],
)
def test_a_reply_with_one_score_is_read(form):
    assert score_cells(table(form.format(4), form.format(2), "1"), "score").tolist() == [4, 2, 1]


@pytest.mark.parametrize(
    "cells",
    [
        ["Clarity (1-5): 4\nTruth (1-5): 2"],
        ["Clarity (1-5): 4", "Truth (1-5): 2"],
        ["Score: 4\nOn reflection, I would give it 3."],
        ["<score>4</score> and then <score>2</score>"],
        ["Score (1-5): 4/10"],
        ["It covers 2 out of 5 aspects."],
        ["Error 429: rate limit"],
    ],
)
def test_a_reply_without_exactly_one_score_is_refused(cells):
    with pytest.raises(UserError, match="is not a number"):
        score_cells(table(*cells), "score")


def test_scales_that_replies_state_must_agree():
    with pytest.raises(UserError, match="may not be out of 5"):
        refuse_mixed_scales([table("Score (1-5): 3"), table("Score (1-10): 4")], "score")


def test_a_score_may_close_its_reasoning_on_one_line():
    assert score_cells(table("It names 2 features. Score: 3", "Vague! Score: 1"), "score").tolist() == [3, 1]
    with pytest.raises(UserError, match="not a number"):
        score_cells(table("Score: 2. Final score: 4"), "score")


def test_the_grade_that_is_neither_pass_nor_fail_is_named():
    with pytest.raises(UserError, match="'Does not pass'"):
        score_cells(table("PASS", "Does not pass"), "score")


def test_a_dash_after_a_label_is_a_minus_only_where_that_is_plain():
    assert score_cells(table("Score - 4", "Score:- 2", "Score: -1"), "score").tolist() == [4, 2, -1]
    assert score_cells(table("Score:-2", "Score:1"), "score").tolist() == [-2, 1]
    with pytest.raises(UserError, match="punctuation or a minus"):
        score_cells(table("Score:-4", "Score:-2"), "score")
