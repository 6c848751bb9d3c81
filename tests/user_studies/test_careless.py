"""Raters whom the export itself marks as doubtful."""

import numpy as np
import pandas as pd
import pytest

import recreport

MARKS = [
    ("Duration (in seconds)", 9, 400),
    ("WorkTimeInSeconds", 2, 40),
    ("Q_RecaptchaScore", 0.1, 0.5),
    ("Q_RelevantIDFraudScore", 60, 0),
    ("DistributionChannel", "preview", "anonymous"),
    ("is_author", True, False),
    ("is_staff", 1, 0),
    ("role", "Co-author", "student"),
]


def first_claim(table, **settings):
    return next(iter(recreport.evaluate(user_study={"ratings": table, **settings}).claims))


def panel(gain):
    """The first 12 of 40 raters favour Y. The others cancel each other out, but for the `gain`."""
    rows = [(rater, item, system) for rater in range(40) for item in range(6) for system in "XY"]
    table = pd.DataFrame(rows, columns=["rater", "item", "system"])
    is_y = table.system == "Y"
    honest = 2 + (table.rater + is_y + table["item"] // 4) % 2 + gain * is_y
    partial = 1 + 3 * is_y + table.rater // 2 ** table["item"] % 2
    return table.assign(trust=np.where(table.rater < 12, partial, honest))


@pytest.mark.parametrize(("column", "odd", "usual"), MARKS)
def test_a_verdict_must_hold_without_the_marked_raters(column, odd, usual):
    mark = {column: np.where(panel(0).rater < 12, odd, usual)}
    assert f"look doubtful by '{column}'" in first_claim(panel(0).assign(**mark)).reason
    assert first_claim(panel(1).assign(**mark)).verdict == "better"


def test_a_mark_that_everyone_has_is_the_design():
    assert first_claim(panel(0).assign(is_staff=True, duration=9)).verdict == "better"


def test_a_system_that_is_quick_for_everyone_has_no_speeders():
    table = panel(0).query("(rater % 4 == 0) == (system == 'X')")
    assert not first_claim(table.assign(duration=np.where(table.system == "X", 30, 300))).exposures


def test_qualtrics_records_are_seen_and_are_no_questions(tmp_path):
    table = panel(0).rename(columns={"rater": "ResponseId"})
    table.insert(0, "Q_RecaptchaScore", np.where(table.ResponseId < 12, 0.1, 1))
    pd.concat([pd.DataFrame([{name: name for name in table}]), table]).to_csv(tmp_path / "q.csv", index=False)
    claim = first_claim(tmp_path / "q.csv")
    assert (claim.estimate.measure, claim.verdict) == ("rating:trust", "cannot tell")


def test_marks_count_where_no_rater_is_named():
    table = panel(0).assign(is_author=lambda table: table.rater < 12).drop(columns=["rater", "item"])
    assert "look doubtful" in first_claim(table).reason


def test_unvarying_raters_who_reverse_a_clear_result_do_not_decide_it():
    table = panel(0).query("(rater % 2 == 0) == (system == 'X')")
    honest = np.where(table.system == "X", 2 + table["item"] % 3, 1 + table["item"] % 3)
    table = pd.concat([table.assign(trust=honest), table.query("system == 'Y'").assign(trust=5)])
    crowd = [table.query("trust == 5").assign(rater=lambda rows, n=n: rows.rater + 100 * n) for n in (1, 2)]
    table = pd.concat([table.query("trust < 5"), *crowd]).query("rater < 220")
    table = pd.concat([table.assign(item=table["item"] + 6 * n) for n in range(3)])
    assert "never varied" in first_claim(table).reason


def test_a_verdict_must_hold_without_copies_of_a_rater():
    assert "repeat another rater's" in first_claim(copied(0)).reason
    assert first_claim(copied(1)).verdict == "better"


def copied(gain):
    """Twelve raters hand in one sheet, which favours Y."""
    table = panel(0)
    honest = np.random.default_rng(0).integers(1, 5, len(table)) + gain * (table.system == "Y")
    return table.assign(trust=np.where(table.rater < 12, np.resize(table.trust[24:36], len(table)), honest))


def test_a_verdict_must_not_rest_on_raters_at_one_address():
    rater = panel(0).rater
    stuffed = "10.0.0." + rater.clip(lower=11).astype(str)
    assert "share an IP address" in first_claim(panel(0).assign(IPAddress=stuffed)).reason
    assert first_claim(panel(1).assign(IPAddress=stuffed)).verdict == "better"
    laboratory, couples = rater.clip(upper=3), rater // 2
    for address in laboratory, couples:
        assert first_claim(panel(0).assign(ip="10.0.0." + address.astype(str))).verdict == "better"


@pytest.mark.parametrize("column", ["PROLIFIC_PID", "email", "device_id"])
def test_a_verdict_must_not_rest_on_one_account(column):
    account = {column: "acct" + panel(0).rater.clip(lower=11).astype(str)}
    assert "or an account" in first_claim(panel(0).assign(**account)).reason
    assert first_claim(panel(1).assign(**account)).verdict == "better"


def test_an_account_in_the_table_of_raters_counts_and_is_not_printed():
    raters = pd.DataFrame({"rater": range(40), "prolific_id": ["Zel"] * 12 + [f"p{n}" for n in range(28)]})
    found = recreport.evaluate(user_study={"ratings": panel(0), "raters": raters})
    assert "or an account" in next(iter(found.claims)).reason
    assert "Zel" not in found.results.to_csv()


@pytest.mark.parametrize("check", ["attention_check", "Please select 2 to show you are reading"])
@pytest.mark.parametrize("is_long", [False, True])
def test_an_attention_check_marks_raters_and_is_no_question(check, is_long):
    def claim(gain):
        table = panel(gain)
        table.insert(3, check, np.where(table.rater < 12, 5, 2))
        keys = ["rater", "item", "system"]
        return first_claim(table.melt(keys, var_name="question", value_name="rating") if is_long else table)

    assert f"look doubtful by '{check}'" in claim(0).reason
    assert (claim(1).estimate.measure, claim(1).verdict) == ("rating:trust", "better")
