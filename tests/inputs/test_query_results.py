import json

import pandas as pd
import pytest

import recreport
from recreport.evidence.baselines import incumbent_among


def test_json_with_columns_and_rows(read):
    truth = json.dumps({"columns": ["user", "item"], "rows": [[1, 11], [2, 12]]})
    assert read(truth).grades() == {"1": {"11": 1}, "2": {"12": 1}}


def test_an_apostrophe_that_keeps_digits_as_text_is_no_part_of_the_id(read):
    truth = "user,item\n1,'011\n2,'71 film\n"
    assert read(truth).grades() == {"1": {"011": 1}, "2": {"'71 film": 1}}


def test_a_requests_subtotal_in_a_log_is_named():
    log = pd.DataFrame({"request": 1, "item": ["11", "12", "Total"], "position": [1, 2, None]})
    with pytest.raises(recreport.UserError, match=r"'Total'.*a summary of other rows"):
        recreport.evaluate(log=log.assign(click=[1, 0, 1]), systems={"Live": "logged"})


@pytest.mark.parametrize("label", ["(other)", "Others", "(Sonstiges)", "<Other>"])
def test_users_who_were_folded_into_one_row_are_named(label):
    users = [*(f"u{number}" for number in range(40)), label, label]
    log = pd.DataFrame({"user": users, "arm": ["control", "new"] * 21, "revenue": range(42)})
    with pytest.raises(recreport.UserError, match="stand for several users"):
        recreport.evaluate(online={"log": log})


def test_a_user_called_other_among_named_users_is_real(read):
    assert set(read("user,item\nann,1\nbob,2\nother,3\nu1,4\n").grades()) == {"ann", "bob", "other", "u1"}


def test_the_arm_called_original_is_the_control():
    assert incumbent_among(["Challenger 1", "Original"]) == "Original"
    assert incumbent_among(["Original", "Original with badge"]) is None
