"""Times of conversions: stand-ins for blanks, and windows that one arm alone has."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

ONLY = ["online"]


def users(window=np.inf):
    """In each arm, 600 of 3,000 users convert, evenly over four days. The control's `window` may be short."""
    user = np.arange(6000)
    is_new, turn = user % 2 == 1, user // 2
    days = np.where(turn < 600, (turn + 0.5) / 150, np.nan)
    days[~is_new & (days > window)] = np.nan
    entry = pd.Timestamp("2026-05-01") + pd.to_timedelta(turn * 7919 % (14 * 1440), "min")
    times = (entry + pd.to_timedelta(days, "D")).floor("s")
    rows = {"user": user, "arm": np.where(is_new, "new", "control"), "assigned_at": entry}
    return pd.DataFrame(rows | {"converted_at": times, "days_to_convert": days})


@pytest.mark.parametrize("column", ["converted_at", "days_to_convert", None])
def test_a_verdict_must_hold_within_the_shorter_window(written, column):
    rows = users(window=1)
    told = {"conversion": rows.converted_at.notna() * 1} if column else {}
    rows = rows[["user", "arm", "assigned_at", column or "converted_at"]].assign(**told)
    report = written(ONLY, online=rows)
    (threat,) = (one for one in report.results.threats if one.name == "uneven-windows")
    assert threat.rechecked[0].value == pytest.approx(0)
    assert "Cannot tell" in report.text("summary")


def test_one_window_is_no_threat_however_it_is_written(written):
    rows = users().assign(conversion_window=lambda rows: np.where(rows.arm == "new", "168h", "7 days"))
    assert not written(ONLY, online=rows).results.threats


def test_the_last_day_of_a_window_is_not_taken_for_whole(written):
    rows = users(window=1)
    orders = rows.dropna().assign(timestamp=lambda rows: rows.converted_at, revenue=10 + rows.user // 2 % 3)
    rows = pd.concat([rows.assign(timestamp=rows.assigned_at, revenue=0), orders])
    report = written(ONLY, online=rows[["user", "arm", "timestamp", "revenue"]])
    assert "Cannot tell" in report.text("summary")


@pytest.mark.parametrize("stand_in", ["1970-01-01 00:00:00", "9999-12-31", "0000-00-00", "1/1/1900", "0"])
def test_a_stand_in_beside_blanks_is_no_response(written, stand_in):
    times = ["2026-05-01 10:00:00", None, stand_in, None] * 25
    rows = pd.DataFrame({"user": range(100), "arm": ["new"] * 50 + ["control"] * 50, "converted_at": times})
    with pytest.raises(UserError, match="is no real time, as in 25 of the rows"):
        written(ONLY, online=rows)
    shown = pd.DataFrame({"user": np.arange(100) // 2, "item": range(100), "position": [1, 2] * 50})
    with pytest.raises(UserError, match="is no real time, as in 25 of the rows"):
        written(["estimates"], log=shown.assign(clicked_at=times), systems={"Old": "logged"})
