"""Rows of staff, bots and testing count only if the study says so."""

import numpy as np
import pandas as pd
import pytest
import yaml

from recreport.errors import UserError

USER = np.arange(102)
STAFF = USER >= 100
LOG = pd.DataFrame(
    {
        "user": USER,
        "arm": np.where(USER % 2, "new", "control"),
        "revenue": 5.0 + USER // 2 + 51 * (USER == 101),
    }
)


def gain(written, **online):
    report = written(["online"], online=online)
    return report.row("online:revenue", "mean-difference", "new", versus="control").value


def answers(error):
    return [yaml.safe_load(text) for text in str(error.value).split("`")[1::2]]


@pytest.mark.parametrize(
    ("name", "mark", "usual"),
    [
        ("env", "staging", "production"),
        ("Account Type", "Internal", "Free"),
        ("traffic_type", "internal", None),
        ("is_test", "1", "0"),
        ("is_employee", "true", None),
    ],
)
def test_marked_rows_are_asked_about_and_each_answer_works(written, name, mark, usual):
    log = LOG.assign(**{name: np.where(STAFF, mark, usual)})
    with pytest.raises(UserError, match="marks 2 of the rows") as error:
        gain(written, log=log)
    assert [gain(written, log={"frame": log, **one}) for one in answers(error)] == pytest.approx([0, 1])


def test_ordinary_kinds_and_names_of_arms_are_no_marks(written):
    log = LOG.assign(env="staging", user_type=np.where(STAFF, "new", "returning"), is_test=USER % 2)
    assert gain(written, log=log) == pytest.approx(1)


def test_the_table_of_users_marks_only_those_in_the_log(written):
    users = pd.DataFrame({"user": USER, "is_employee": STAFF})
    with pytest.raises(UserError, match="marks 2 of the users") as error:
        gain(written, log=LOG, users=users)
    assert gain(written, log=LOG, users={"frame": users, **answers(error)[0]}) == pytest.approx(1)
    assert gain(written, log=LOG[~STAFF], users=users) == pytest.approx(0)


def test_a_truth_is_asked_about_too(read):
    with pytest.raises(UserError, match="marks 1 of the rows"):
        read("user,item,env\n1,a,prod\n1,b,staging\n2,a,prod\n")
