import numpy as np
import pandas as pd
import pytest


def log(early, late):
    """Each of 400 users pays on each of 8 days. The new arm adds `early` on four days, and then `late`."""
    user, day = np.divmod(np.arange(3200), 8)
    return pd.DataFrame(
        {
            "user": user,
            "arm": np.where(user % 2, "new", "control"),
            "date": [f"2026-05-0{one + 1}" for one in day],
            "revenue": 10.0 + (user // 2 + day) % 5 + np.where(day < 4, early, late) * (user % 2),
        }
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_an_effect_that_turns_round_gets_no_verdict_and_no_pass(written, sign):
    report = written(online=log(3 * sign, -sign), gates=[{"better-than": "baseline"}])
    (threat,) = report.results.threats
    assert threat.name == "reversing-effect"
    assert threat.rechecked[0].value == pytest.approx(-4 * sign)
    summary = report.text("summary").replace("*", "")
    assert "in the later days" in summary
    assert "inconclusive" in summary
    assert "new is better" not in summary
    assert "new is worse" not in summary


@pytest.mark.parametrize(("early", "late"), [(1, 1), (3, 0), (-1, 3)])
def test_a_gain_that_lasts_or_only_ends_is_no_threat(written, early, late):
    assert not written(["online"], online=log(early, late)).results.threats


def test_an_arm_that_brings_back_small_buyers_is_not_losing(written):
    rows = log(1, 0)
    is_return = (rows.date > "2026-05-04") & (rows.user // 2 % 4 == 0)
    rows = rows.assign(revenue=rows.revenue.mask(is_return, 1))[~is_return | (rows.arm == "new")]
    assert not written(["online"], online=rows).results.threats


@pytest.mark.parametrize(("late", "threats"), [(-1, ["reversing-effect"]), (1, [])])
def test_periods_serve_where_a_log_has_no_days(written, late, threats):
    rows = log(3, late)
    rows["week"] = "Week " + (rows.pop("date").str[-1].astype(int) + 5).astype(str)
    assert [threat.name for threat in written(["online"], online=rows).results.threats] == threats
