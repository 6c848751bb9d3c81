"""Only wording that users share is quoted, and only the text that they were shown is scored."""

import pandas as pd
import pytest

import recreport
from recreport.explanations.inputs.files import EXPLANATIONS
from recreport.explanations.inputs.system_rows import systems_in
from recreport.study import Source
from recreport.support.shared_wording import SharedWording

STOCK = "Guests who liked the park rose early to mark 12 days on this street with Ann and with Lee"


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("Guests liked the park with Priya Raman", "Guests liked the park with #"),
        ("Ann Lee liked the park", "# liked the park"),
        ("Guests liked 12 Park Street", "Guests liked #"),
        ("Mark Rose liked this", "# liked this"),
        ("Guests liked 4101 days", "Guests liked # days"),
        ("Guests liked 12 days, 4 early", "Guests liked 12 days, 4 early"),
        ("Guests liked Rose", "Guests liked #"),
        ("priya liked 12 park street", "# liked # street"),
        ("Guests liked Blade Runner and Alien", "Guests liked Blade Runner and Alien"),
        ("Early guests: (a user)", "Early #: (a user)"),
    ],
)
def test_what_few_users_were_shown_is_hidden(text, quoted):
    rows = [*((STOCK, at, at // 4) for at in range(60)), ("Alien", 0, 0), ("Alien", 1, 0), (text, 0, 0)]
    assert SharedWording(rows, ["Blade Runner (1982)"], 10).mask(text) == quoted.replace("#", "(hidden)")


def test_no_case_has_a_name_that_no_table_holds(tmp_path):
    texts = [f"A calm place, as Zel{at}a of {at} Quay Road found" for at in range(12)]
    texts = [text.replace("Quay", f"Quay{at}") for at, text in enumerate(texts)]
    table = pd.DataFrame({"user": [f"u{at}" for at in range(12)], "item": "h1", "text": texts})
    recreport.evaluate(explanations=table, resamples=200).save(tmp_path)
    published = (tmp_path / "results.json").read_text()
    assert "A calm place, as (hidden)" in published and "Zel" not in published and "Quay" not in published


@pytest.mark.parametrize(
    ("first", "second", "asks"),
    [
        ("output", "blurb", True),
        ("response", "final", True),
        ("text", "scratchpad", True),
        ("explanation", "final_answer", True),
        ("explanation", "scratchpad", False),
        ("output", "reasoning", False),
        ("output", "item_description", False),
    ],
)
def test_two_columns_of_sentences_are_asked_about(first, second, asks):
    rows = [(f"u{at}", "h1", f"Let me weigh {at} things", f"You will like these {at}") for at in range(4)]
    frame = pd.DataFrame(rows, columns=["user", "item", first, second])

    def read(**columns):
        return next(systems_in(Source(frame=frame, columns=columns), "X", EXPLANATIONS))[2].table.roles[
            "text"
        ]

    if asks:
        with pytest.raises(recreport.UserError, match="could be the explanation"):
            read()
        assert read(text=second) == second
    else:
        assert read() == first
