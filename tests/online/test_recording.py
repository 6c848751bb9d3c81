"""Arms that were recorded by different rules, and columns that contradict the arm or the outcome."""

import json

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

USERS = 2000
IS_NEW = np.arange(USERS) % 2 == 1


def twins(gain=1.0):
    """Both arms hold the same amounts, but for `gain`."""
    paid = np.repeat(np.random.default_rng(0).lognormal(1, 0.5, USERS // 2), 2) * np.where(IS_NEW, gain, 1)
    paid = paid.round(2) * (np.arange(USERS) % 8 < 6)
    arm = np.where(IS_NEW, "new", "control")
    return pd.DataFrame({"user_id": [f"u{n}" for n in range(USERS)], "variant": arm, "revenue": paid})


def mean(written, log, outcome="revenue", **settings):
    report = written(["online"], online={"log": log, **settings})
    return report.row(f"online:{outcome}", "mean", "new").value


@pytest.mark.parametrize(("gain", "verdict"), [(1, "cannot tell"), (2, "better")])
@pytest.mark.parametrize(
    "store", [lambda paid: paid.clip(upper=3), np.trunc, lambda paid: paid.mask(paid.index % 8 == 6, -2.5)]
)
def test_a_gain_must_outlast_one_arms_way_of_recording(written, store, gain, verdict):
    rows = twins(gain)
    rows["revenue"] = rows.revenue.where(IS_NEW, store(rows.revenue))
    report = written(["online"], online=rows)
    assert [threat.name for threat in report.results.threats] == ["different-scales"]
    row = report.row("online:revenue", "mean-difference", "new", versus="control")
    assert report.results.claim(row).verdict == verdict


def test_a_rule_for_all_arms_or_a_list_of_prices_is_no_threat(written):
    rows = twins(1.2)
    for paid in rows.revenue.clip(upper=3), rows.revenue // 1, rows.revenue // 1 + 0.99 * IS_NEW:
        assert not written(["online"], online=rows.assign(revenue=paid)).results.threats


@pytest.mark.parametrize("column", ["converted_at", "order_date"])
def test_sales_from_before_assignment_are_not_counted_unasked(written, column):
    rows = twins().assign(assigned_at="2026-05-10")
    rows[column] = np.where(rows.revenue > 0, "2026-05-11", None)
    rows.loc[:3, column] = "2026-05-01"
    with pytest.raises(UserError, match=f"'{column}' is before 'assigned_at', as in 4 rows"):
        mean(written, rows)
    rows.loc[:3, "revenue"] = 0
    assert mean(written, rows) == pytest.approx(rows.revenue[IS_NEW].mean())
    mean(written, rows.assign(**{column: "2026-04-01"}))


def test_arms_as_served_are_not_compared_unasked(written, tmp_path):
    rows = twins().assign(assigned_group=lambda rows: rows.variant)
    rows.loc[:20, "variant"] = "new"
    rows.to_csv(path := tmp_path / "log.csv", index=False)
    with pytest.raises(UserError, match="give 11 of the rows different arms"):
        mean(written, path)
    found = mean(written, {"path": path, "columns": {"arm": "assigned_group"}})
    assert found == pytest.approx(rows.revenue[IS_NEW].mean())


def test_copies_may_spell_their_arm_in_another_case(written):
    rows = twins()
    copied = pd.concat([rows, rows[:200].assign(variant=rows.variant.str.title())], ignore_index=True)
    assert mean(written, copied, duplicates="drop") == pytest.approx(rows.revenue[IS_NEW].mean())


def test_no_remedy_drops_the_purchases_or_the_visitors(written):
    rows = twins()
    with pytest.raises(UserError, match="only exposure events carry it"):
        mean(written, pd.concat([rows.assign(revenue=0), rows.assign(variant=None)], ignore_index=True))
    with pytest.raises(UserError, match=r"columns: \{user: user_pseudo_id\}"):
        mean(written, rows.assign(user_pseudo_id=rows.user_id, user_id=rows.user_id.where(rows.revenue > 0)))


@pytest.mark.parametrize(
    "headings",
    [
        ["Users[user_id]", "Tests[variant]", "[Sum of revenue]"],
        ["Users User ID", "Experiments Variant", "revenue"],
        ["contextKey", "groupName", "revenue"],
    ],
)
def test_a_tools_headings_need_no_setting(written, headings):
    rows = twins()
    halves = pd.concat([rows.assign(revenue=rows.revenue * part) for part in (0.3, 0.7)], ignore_index=True)
    assert mean(written, halves.set_axis(headings, axis=1)) == pytest.approx(rows.revenue[IS_NEW].mean())


def test_records_in_place_of_ids_are_named(written, tmp_path):
    rows = twins().to_dict("records")
    lines = (json.dumps(row | {"user_id": {"key": row["user_id"]}}) for row in rows)
    (path := tmp_path / "log.jsonl").write_text("\n".join(lines))
    with pytest.raises(UserError, match="has records under 'user_id'"):
        mean(written, path)


def test_a_conversion_may_be_ja_or_nein(written):
    rows = twins().assign(HAS_CONVERTED=lambda rows: np.where(rows.pop("revenue") > 0, "Ja", "Nein"))
    assert mean(written, rows, "conversion") == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("column", "cells"),
    [("WAS_CLICKED", [1, 0]), ("clicked_at", ["2026-05-01", None]), ("Log[click]", [1, 0])],
)
def test_an_impression_log_in_ga4s_words_needs_no_setting(written, column, cells):
    user, slot = np.divmod(np.arange(400), 2)
    rows = pd.DataFrame({"user_pseudo_id": user, "item_id": (user + slot) % 7, "item_list_index": slot})
    rows[column] = np.where(np.isin(np.arange(400) % 8, (0, 3)), *cells)
    report = written(log=rows.assign(new=slot), systems={"Old": "logged", "New": {"score": "new"}})
    assert report.row(f"log:{column}", "mean", "Old").value == pytest.approx(0.5)


def threats(written, rows):
    return [threat.name for threat in written(["online"], online=rows[:400]).results.threats]


@pytest.mark.parametrize(
    ("column", "values", "found"),
    [
        ("lookback_days", np.where(IS_NEW, 28, 7), ["uneven-windows"]),
        ("data_as_of", np.where(IS_NEW, "2026-11-30", "2026-11-16"), ["uneven-windows"]),
        ("data_as_of", "2026-11-30", []),
        ("sdk_version", np.where(~IS_NEW & (np.arange(USERS) % 4 < 2), "1.0", "1.1"), ["uneven-assignment"]),
        ("trial_days", np.where(IS_NEW, 28, 7), []),
        ("active_days", np.arange(USERS) % 3 + IS_NEW, []),
        ("revenue", twins().revenue * IS_NEW, ["lost-data"]),
        ("user_id", 48_213 + 7 * np.arange(USERS) + 2800 * IS_NEW, ["uneven-assignment"]),
        ("user_id", np.arange(USERS) // 2 + 200 * IS_NEW, []),
    ],
)
def test_arms_with_their_own_span_or_range_of_ids_or_only_zeros(written, column, values, found):
    assert threats(written, twins().assign(**{column: values})) == found


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("11-16 03:00", "11-30 03:00", True),
        ("11-15 23:59", "11-16 00:01", False),
        ("12-20 09:00", "12-23 09:00", False),
    ],
)
def test_an_arm_that_was_exported_while_the_test_ran_has_a_shorter_window(written, old, new, found):
    rows = twins().assign(
        assigned_at=[f"2026-11-{2 + user // 2 % 14:02}" for user in range(USERS)],
        extracted_at=np.where(IS_NEW, f"2026-{new}", f"2026-{old}"),
    )
    assert threats(written, rows) == ["uneven-windows"] * found


@pytest.mark.parametrize(("heading", "expected"), [("latency", 1.175), ("latency_ms", 1175)])
def test_durations_with_units(written, heading, expected):
    rows = twins()[:40].assign(**{heading: ["850 ms", "850 ms", "1.5 s", "1.5 s"] * 10})
    assert mean(written, rows, heading, outcomes=[heading]) == pytest.approx(expected)
    with pytest.raises(UserError, match="Only some of the logs"):
        mean(written, {"old": rows.assign(**{heading: 850}), "new": rows}, heading, outcomes=[heading])


def test_power_bis_footer_on_several_lines(written, tmp_path):
    text = "user,arm,revenue\n1,control,1\n2,control,2\n3,new,3\n4,new,5\n\nApplied filters:\nshop is DE\n"
    (path := tmp_path / "log.csv").write_text(text)
    assert mean(written, path) == 4
    path.write_text(text + "Exported data exceeded the allowed volume. Some data may have been omitted.\n")
    with pytest.raises(UserError):
        mean(written, path)
