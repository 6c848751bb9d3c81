"""Rated texts that show a fault are asked about, and sound ones are not."""

import pandas as pd
import pytest

import recreport
from recreport.study import Source
from recreport.user_studies.inputs.judgments import read_judgments
from recreport.user_studies.settings import UserStudy

ROWS = pd.DataFrame(
    [(f"r{n % 12}", name, f"i{n % 25}", 1 + n % 5) for n in range(60) for name in ("Base", "Ours")],
    columns=["rater", "system", "item", "trust"],
)
TEXT = ROWS.system.map({"Base": "Fans of ", "Ours": "You liked "}) + ROWS["item"]
IS_SPARED = (ROWS.system == "Ours") | (ROWS.index % 3 > 0)


def read(text, **settings):
    source = Source.model_validate({"frame": ROWS.assign(text=text), **settings})
    return read_judgments(source, "rating", UserStudy(ratings=source))


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        (TEXT.where(IS_SPARED, "Error: 429"), "33% of Base's rated texts are error messages"),
        (TEXT.where(IS_SPARED, "Fans of {{item}}"), "33% of Base's rated texts are templates"),
        ("[" + ROWS.system + "] " + TEXT, "begins with its system's name"),
        ("You liked " + ROWS["item"], "the same text for every recommendation"),
    ],
)
def test_spoiled_texts_are_asked_about(text, finding):
    with pytest.raises(recreport.UserError, match=finding):
        read(text)
    read(text, where={"text": ["(filled)", "(blank)"]})


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.where(ROWS.system == "Ours", None),
        pd.Series("Popular now", ROWS.index).where(IS_SPARED, "Fans of {item}"),
    ],
)
def test_a_control_with_no_text_and_logged_templates_are_sound(text):
    read(text)


def test_a_raters_confidence_is_not_the_primary_question():
    table = ROWS.drop(columns="trust").assign(annotator_confidence=1 + ROWS.index % 5, trust=ROWS.trust)
    with pytest.raises(recreport.UserError, match=r"describes the rater.*such as 'trust'"):
        recreport.evaluate(user_study={"ratings": table})
