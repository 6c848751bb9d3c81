import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError


def log(extra, column, ordinary, mark, gain=0):
    """The arms' 1,000 users each pay alike but for `gain`. The new arm has `extra` users who pay 60."""
    user = np.arange(2000 + extra)
    is_extra = user >= 2000
    is_new = is_extra | (user % 2 == 1)
    revenue = np.where(is_extra, 60, 10 + user // 2 % 5 + gain * is_new)
    arm, cells = np.where(is_new, "new", "control"), np.where(is_extra, mark, ordinary)
    return pd.DataFrame({"user": user, "arm": arm, "revenue": revenue, column: cells})


@pytest.mark.parametrize("gain", [0, 5])
@pytest.mark.parametrize(
    "case",
    [
        (15, "segment", "retail", "QA"),
        (15, "forced", 0, 1),
        (15, "internal", False, True),
        (15, "country", "fr", "zz"),
        (120, "cohort", None, "c7"),
    ],
)
def test_a_verdict_must_hold_without_a_suspect_minority(written, case, gain):
    report = written(["online"], online=log(*case, gain))
    (threat,) = report.results.threats
    assert f"'{case[1]}' marks some users who are mostly in new" in threat.finding
    assert threat.rechecked[0].value == pytest.approx(gain)
    assert ("new is better" in report.text("summary").replace("*", "")) == bool(gain)


@pytest.mark.parametrize(
    "case", [("plan", "free", "pro"), ("used_widget", 0, 1), ("page", "home", "preview")]
)
def test_an_effect_of_the_arm_costs_no_verdict(written, case):
    rows = log(120, *case).query("not (user < 240 and arm == 'new')")
    assert not written(["online"], online=rows).results.threats


@pytest.mark.parametrize(
    "case",
    [
        ("qa_account", 0, 1),
        ("is_preview", 0, 1),
        ("was_forced", 0, 1),
        ("suspected_bot", 0, 1),
        ("user_type", "member", "Test User"),
        ("environment", "production", "preview"),
    ],
)
def test_a_plain_mark_is_asked_about(written, case):
    with pytest.raises(UserError, match=f"'{case[0]}' marks 15 of the rows"):
        written(["online"], online=log(15, *case))


@pytest.mark.parametrize("gain", [0, 5])
@pytest.mark.parametrize(
    ("column", "ordinary", "mark"),
    [
        ("email", "u{}@mail.example", "u{}@Ours.example"),
        ("domain", "gmail.com", "ours.example"),
        ("user", "u{}@mail.example", "u{}@ours.example"),
        ("user", "c{}", "emp-{}"),
    ],
)
def test_an_address_or_an_id_may_mark_staff(written, column, ordinary, mark, gain):
    rows = log(30, "form", ordinary, mark, gain)
    rows[column] = [form.format(at) for at, form in enumerate(rows.pop("form"))]
    (threat,) = written(["online"], online=rows).results.threats
    assert "marks some users who are mostly in new" in threat.finding
    assert threat.rechecked[0].value == pytest.approx(gain)


def test_an_arm_may_collect_more_addresses(written):
    rows = log(30, "email", None, "someone@mail.example")
    assert not written(["online"], online=rows).results.threats


def test_parquets_addresses_and_amounts_are_read_as_text(written, tmp_path):
    rows = log(30, "email", "u@mail.example", "u@ours.example", 5)
    rows.assign(revenue=rows.revenue.map("${}".format)).to_parquet(tmp_path / "log.parquet")
    (threat,) = written(["online"], online=tmp_path / "log.parquet").results.threats
    assert threat.rechecked[0].value == pytest.approx(5)
