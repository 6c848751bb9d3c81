"""What is taken out of a text before a case quotes it."""

import pyarrow as pa
import pytest

from recreport.explanations.analyses.quoting import REVIEW_WORDS, Redactor
from recreport.explanations.data import ExplainedPairs

REVIEWS = ["Great pool"] * 10 + ["My divorce trip!", "Meh", "We came late. My son Tim fell ill here. Sad."]


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("My divorce trip", "#"),
        ("A guest wrote my Divorce-trip and left", "A guest wrote # and left"),
        ("meh", "#"),
        ("One said: my son Tim fell ill. Go!", "One said: #. Go!"),
        ("As when my son Tim fell ill on a guest, bring a doctor", "As when # on a guest, bring a doctor"),
        ("Great pool", "Great pool"),
        ("A trip that your son will like", "A trip that your son will like"),
        ("Ask ann.lee+x@mail.example.", "Ask (a user)."),
    ],
)
def test_a_short_review_or_sentence_is_quoted_only_if_many_wrote_it(text, quoted):
    users = pa.array([f"u{at}" for at in range(len(REVIEWS))])
    redactor = Redactor(ExplainedPairs({}, users, reference=pa.array(REVIEWS)), users, False, 10)
    assert redactor.redact(text) == quoted.replace("#", REVIEW_WORDS)


def test_stock_phrases_that_one_review_happens_to_join_are_quoted():
    reviews = ["the staff was kind"] * 10 + ["it was very clean"] * 10 + ["Oh, the staff was very clean too"]
    users = pa.array([f"u{at}" for at in range(len(reviews))])
    redactor = Redactor(ExplainedPairs({}, users, reference=pa.array(reviews)), users, False, 10)
    assert redactor.redact(text := "Guests say the staff was very clean here") == text
