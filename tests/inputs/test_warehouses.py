"""Tables as databases and hosted recommenders write them."""

import json

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

TRUTH = "user,item\n1,5\n2,9\n"
GRADES = {"1": {"5": 1}, "2": {"9": 1}}
RULE = "+---------+---------+\n"


@pytest.mark.parametrize(
    "text",
    [
        "t.user_id\tt.item_id\n1\t5\n2\t9\n",
        f"{RULE}| user_id | item_id |\n{RULE}|       1 |       5 |\n|       2 |       9 |\n{RULE}"
        "2 rows in set (0.00 sec)\n",
        "user,item,purchased\n1,5,t\n1,7,f\n2,9,t\n",
        "user,item,label\n1,5,Y\n1,7,N\n2,9,Y\n",
        "user,item\n1,5\n\\N,7\n2,9\n\\N,5\n",
    ],
)
def test_a_truth_with_one_reading_needs_no_setting(read, text):
    assert read(text).grades() == GRADES


def test_a_qualified_name_may_still_be_given_in_full(read, source):
    columns = {"user": "t.user_id", "item": "t.item_id"}
    assert read(source("t.user_id,t.item_id\n1,5\n2,9\n", columns=columns)).grades() == GRADES


@pytest.mark.parametrize("extra", [{}, {"error": None}])
def test_amazon_personalize_batch_output(read, extra):
    output = {"recommendedItems": ["9", "5"], "scores": [0.7, 0.2]}
    lines = [json.dumps({"input": {"userId": user}, "output": output, **extra}) for user in "12"]
    assert read(TRUTH, "\n".join(lines)).lists() == {"1": "9 5", "2": "9 5"}


def test_json_records_in_a_cell(read):
    cell = json.dumps([{"score": 0.2, "item_id": 5}, {"score": 0.7, "item_id": 9}])
    run = pd.DataFrame({"user": [1, 2], "recs": [cell, "[]"]})
    assert read(TRUTH, run.to_csv(index=False)).lists() == {"1": "9 5"}
    with pytest.raises(UserError, match="line 3: expected a list of records"):
        read(TRUTH, run.assign(recs=[cell, cell[:-5]]).to_csv(index=False)).lists()


@pytest.mark.parametrize("cells", [("1,234.5", "80.5"), ("1.234,5", "80,5"), ("1\xa0234,5", "80,5")])
def test_an_attribute_with_thousands_marks_is_a_number(read, cells):
    users = pd.DataFrame({"user": [1, 2], "spend": cells}).to_csv(index=False).encode("utf-8-sig")
    assert read(TRUTH, users=users).corpus.user_attributes["spend"].to_pylist() == ["1234.5", "80.5"]


def test_a_system_spelt_in_two_ways_is_not_taken_for_two_arms():
    truth = pd.DataFrame({"user": range(40), "item": 5})
    runs = truth.assign(model=["New", "new"] * 20, rank=1)
    with pytest.raises(UserError, match="differ only in letter case"):
        recreport.evaluate(truth=truth, systems=runs)
