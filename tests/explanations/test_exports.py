"""Links, records and spare columns of an export neither decide a comparison nor tell of a user."""

import pandas as pd
import pyarrow as pa
import pytest

import recreport
from recreport.errors import UserError
from recreport.explanations.inputs.markers import _RECORDS, _refuse_undecoded, _unlinked
from recreport.inputs.personal import describes_users
from recreport.support.redacting import hide_users

ROWS = pd.DataFrame({"user": [f"u{n}" for n in range(60)], "item": [f"i{n % 20}" for n in range(60)]})


def test_only_a_links_words_are_scored():
    texts = ["A [fine pool](https://a.example/b_(c))[1](https://a.example)![x](/x.png)", "Alien [cut](1979)"]
    assert _unlinked(pa.array(texts)).to_pylist() == ["A fine pool", texts[1]]


@pytest.mark.parametrize("text", ["explanation: A pool\ntone: warm", "Reasoning: Hm\nExplanation: A pool"])
def test_a_records_other_fields_are_not_scored(text):
    with pytest.raises(UserError, match="records with fields"):
        _refuse_undecoded(pa.array([text]), "A's texts", _RECORDS)


@pytest.mark.parametrize("text", ["Explanation: A hotel\nPros: a pool", "pros: pool\ncons: noise"])
def test_headings_for_the_reader_are_no_record(text):
    _refuse_undecoded(pa.array([text]), "A's texts", _RECORDS)


def test_criteria_under_any_heading_are_not_averaged_unasked():
    long = pd.concat([ROWS.assign(text="a pool", mark=3, key=key) for key in ("helpful", "toxic")])
    with pytest.raises(UserError, match="a row for each 'key'"):
        recreport.evaluate(explanations={"A": long}, explanation_options={"judges": {"mark": "Llama"}})


def test_a_nested_user_column_is_offered():
    with pytest.raises(UserError, match=r"'inputs\.user' holds the users' ids"):
        recreport.evaluate(explanations={"A": ROWS.add_prefix("inputs.").assign(text="a pool")})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Ann Lee", "Bo", "Cy"] * 20, True),
        (["Alien", "Up"] * 30, False),
        (["pool", "spa", "gym"] * 20, False),
    ],
)
def test_names_that_differ_within_an_item_are_a_users(cells, expected):
    assert describes_users("for", *map(pa.array, (cells, ROWS.user, ROWS["item"]))) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See https://a.example/b?t=SECRET.", "See (a link)."),
        ("From 10.77.3.1, by 4111 1111 1111 1111.", "From (a number), by (a number)."),
        ("Born 1971-03-09, you live at 44 Finch Road.", "Born (hidden), you live at (hidden)."),
        ("21 Jump Street, born in 1987, ran 1987-1991 at 4.5", None),
    ],
)
def test_details_that_no_table_holds_are_hidden(text, expected):
    assert hide_users(text, "u1", pa.array(["u1"])) == (expected or text)
