"""History tables, dashboards' headings and labels, and pivoted layouts."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

USER = np.arange(200)
ROWS = pd.DataFrame({"user": USER, "arm": np.where(USER % 2, "treatment", "control"), "revenue": USER % 4.0})


def mean(written, log, measure="revenue"):
    return written(["online"], online={"log": log}).row(f"online:{measure}", "mean", "treatment").value


@pytest.mark.parametrize(
    ("name", "new", "old", "kept"),
    [
        ("is_current", True, False, "true"),
        ("dbt_valid_to", None, "2026-05-15", "(blank)"),
        ("valid_to", "9999-12-31", "2026-05-15", "9999-12-31"),
    ],
)
def test_older_versions_are_not_added_unasked(written, name, new, old, kept):
    history = pd.concat([ROWS.assign(**{name: new}), ROWS[:50].assign(revenue=9.0, **{name: old})])
    with pytest.raises(UserError, match="marks 50 of the rows, which may be older versions"):
        mean(written, history)
    assert mean(written, {"frame": history, "where": {name: [kept]}}) == 2
    assert mean(written, ROWS.assign(**{name: np.where(USER < 50, old, new)})) == 2


def test_a_change_feed_is_not_added_up(written):
    with pytest.raises(UserError, match="as in a change log"):
        mean(written, pd.concat([ROWS.assign(__op="c"), ROWS[:50].assign(revenue=9.0, __op="u")]))


def test_a_row_with_an_amount_is_no_header_although_it_says_treatment(written, tmp_path):
    rows = ROWS.assign(user="u" + ROWS.user.astype(str), revenue=ROWS.revenue.map("${:.2f}".format))
    rows.set_axis(["Users Key", "Tests Cell", "Orders Paid"], axis=1).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(UserError, match="Tests Cell"):
        mean(written, str(tmp_path / "a.csv"))


@pytest.mark.parametrize(("yes", "no"), [("✓", "✗"), ("Converted", "Not converted")])
def test_conversions_may_be_ticks_or_words(written, yes, no):
    assert mean(written, ROWS.assign(converted=np.where(USER < 50, yes, no)), "conversion") == 0.25


def test_pivoted_layouts_are_named(written):
    with pytest.raises(UserError, match="a column for each arm"):
        mean(written, ROWS.pivot(index="user", columns="arm", values="revenue").reset_index())
    with pytest.raises(UserError, match="named only once"):
        mean(written, ROWS.sort_values("arm").assign(arm=lambda rows: rows.arm.mask(rows.arm.duplicated())))
