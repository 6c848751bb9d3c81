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


@pytest.mark.parametrize("prefix", ["qa_test_", "TestUser", "bot-"])
def test_ids_of_testers_are_asked_about(written, prefix):
    log = LOG.assign(user=[f"{prefix}{user}" if user >= 100 else str(user) for user in USER])
    with pytest.raises(UserError, match="for 2 of the users") as error:
        gain(written, log=log)
    assert gain(written, log={"frame": log, **answers(error)[0]}) == pytest.approx(1)


@pytest.mark.parametrize(
    "ids",
    [
        [f"test_{user}" for user in USER],
        [f"test_{user}" if user % 2 else f"control_{user}" for user in USER],
        ["bot99", *("a" * user for user in USER[1:])],
        ["qa7f3k", "dev_12", *(f"x{user}" for user in USER[2:])],
    ],
)
def test_ids_that_only_resemble_those_of_testers_count(written, ids):
    assert gain(written, log=LOG.assign(user=ids)) == pytest.approx(1)


def test_ids_may_be_named_after_a_small_arm(written):
    ids = [f"test_{user}" if user < 10 else f"control_{user}" for user in USER]
    log = LOG.assign(
        user=ids, arm=np.where(USER < 10, "new", "control"), revenue=USER % 2 + 1.0 * (USER < 10)
    )
    assert gain(written, log=log, allocation={"control": 9, "new": 1}) == pytest.approx(1)


def test_users_who_were_forced_into_an_arm_are_asked_about(written):
    log = LOG.assign(assignment_reason=np.where(STAFF, "Override", "hash"))
    with pytest.raises(UserError, match="assigned at random") as error:
        gain(written, log=log)
    assert [gain(written, log={"frame": log, **one}) for one in answers(error)] == pytest.approx([0, 1])
    assert gain(written, log=LOG.assign(assignment_type=np.where(STAFF, "sticky", "hash"))) == pytest.approx(
        1
    )
