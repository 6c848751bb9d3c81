import json

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

USER = np.arange(200)
ARM = np.where(USER % 2, "new", "control")


def mean(written, log, measure, **settings):
    return written(["online"], online={"log": log, **settings}).row(f"online:{measure}", "mean", "new").value


@pytest.mark.parametrize("heading", ["Sum of {}", "SUM({})", "sum_{}"])
def test_a_sum_keeps_its_role(written, heading):
    columns = {"impressions": 10 + USER % 4, "clicks": 3, "revenue": USER}
    log = pd.DataFrame({"user": USER, "arm": ARM} | {heading.format(k): v for k, v in columns.items()})
    assert mean(written, log, "click-through") == pytest.approx(3 / 12)
    assert mean(written, log, "revenue") == pytest.approx(100)


def test_the_only_column_that_could_hold_arms_is_taken(written):
    log = pd.DataFrame({"user": USER, "revenue": USER})
    assert mean(written, log.assign(group_name=ARM), "revenue") == pytest.approx(100)
    report = written(["online"], online=log.assign(variation_id=USER % 2))
    assert report.row("online:revenue", "mean", "1").value == pytest.approx(100)
    for unclear in log.assign(first=ARM, second=ARM[::-1]), log.assign(variant_id=USER % 2):
        with pytest.raises(UserError, match="no arm column"):
            written(["online"], online=unclear)


def test_durations_are_seconds(written):
    log = pd.DataFrame({"user": USER, "arm": ARM, "watched": ["0:00:10", "1:01:01", None, "00:00:01"] * 50})
    assert mean(written, log, "watched", outcomes=["watched"], **{"blank-outcomes": "zero"}) == 1831


def test_clicks_may_be_a_kind_of_event(written):
    views = pd.DataFrame({"user": USER, "arm": ARM, "event": "Product Viewed"})
    log = pd.concat([views, views[:50].assign(event="Product Clicked")])
    with pytest.raises(UserError, match="Only 'Product Viewed' rows are impressions"):
        written(["online"], online=log)
    rows = {"impression-rows": {"event": "Product Viewed"}}
    assert mean(written, log, "click-through", **rows) == pytest.approx(0.25)


@pytest.mark.parametrize(("label", "kept"), [("Alle", ["ios", "web"]), (None, "(filled)")])
def test_a_users_total_over_devices_is_not_added_to_its_parts(written, label, kept):
    parts = {"ios": USER, "web": 1, label: USER + 1}
    log = pd.concat(
        pd.DataFrame({"user": USER, "arm": ARM, "device": device, "revenue": revenue})
        for device, revenue in parts.items()
    )
    with pytest.raises(UserError, match="hold the sum of their user's other rows"):
        written(["online"], online=log)
    assert mean(written, {"frame": log, "where": {"device": kept}}, "revenue") == pytest.approx(101)


def test_an_arms_total_is_no_user(written):
    log = pd.DataFrame({"user": USER.astype(str), "arm": ARM, "revenue": USER})
    totals = log.groupby("arm", as_index=False).revenue.sum()
    with pytest.raises(UserError, match="the sum of its arm's other rows"):
        written(["online"], online=pd.concat([log, totals.assign(user=totals.arm + " Ergebnis")]))


@pytest.mark.parametrize(
    ("doubled", "columns"),
    [
        ("clicks", {"clicks": USER // 2 % 2}),
        ("clicks", {"clicks": USER // 2 % 4, "impressions": 20}),
        ("impressions", {"clicks": USER // 2 % 4, "impressions": 20 + USER // 2 % 3}),
        ("revenue", {"revenue": 10 + USER // 2 * 0.07}),
    ],
)
def test_an_arm_that_counts_twice_gets_no_verdict(written, doubled, columns):
    log = pd.DataFrame({"user": USER, "arm": ARM, **columns})
    assert not written(["online"], online=log).results.threats
    log[doubled] *= 1 + USER % 2
    results = written(["online"], online=log).results
    assert [threat.name for threat in results.threats] == ["doubled-counts"]
    assert not any(one.is_clear for one in results.claims() if one.estimate.statistic == "mean-difference")


def test_clickhouses_row_of_types_is_no_user(written, tmp_path):
    types = pd.DataFrame([{"user": "UInt64", "arm": "LowCardinality(String)", "revenue": "Float64"}])
    log = pd.concat([types, pd.DataFrame({"user": USER, "arm": ARM, "revenue": USER})])
    log.to_csv(tmp_path / "log.tsv", sep="\t", index=False)
    assert mean(written, tmp_path / "log.tsv", "revenue") == pytest.approx(100)


@pytest.mark.parametrize("form", ["{:.2%}", "{:.3f}"])
def test_a_click_through_rate_shows_which_column_has_the_impressions(written, form):
    log = pd.DataFrame({"user": USER, "arm": ARM, "age": 30, "served": 10 + USER % 4, "clicks": 3})
    log["CTR"] = (log.clicks / log.served).map(form.format)
    assert mean(written, log, "click-through") == pytest.approx(3 / 12)
    assert mean(written, log.drop(columns="served"), "clicks") == 3


def test_values_that_are_also_names_of_columns_make_no_header(written, tmp_path):
    log = pd.DataFrame({"user_id": USER, "group_name": np.where(USER % 2, "treatment", "control")})
    log = log.assign(conversion=1 * (USER < 50), revenue=USER)
    log.melt(["user_id", "group_name"], var_name="metric_name").to_csv(tmp_path / "log.csv", index=False)
    report = written(["online"], online={"log": tmp_path / "log.csv"})
    assert report.row("online:conversion", "mean", "treatment").value == pytest.approx(0.25)


def test_a_comma_in_a_count_marks_thousands(written):
    log = pd.DataFrame({"user": USER, "arm": ARM, "Impr.": ["800", "800", "1,200", "1,200"] * 50})
    assert mean(written, log.assign(clicks=50), "click-through") == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("long", "short"),
    [("1 day 01:01:01", "00:00:01"), ("1 days 01:01:01", "0 days 00:00:01"), ("P1DT1H1M1S", "PT1S")],
)
def test_durations_may_have_days(written, long, short):
    log = pd.DataFrame({"user": USER, "arm": ARM, "wait": [short, long, None, short] * 50})
    assert mean(written, log, "wait", outcomes=["wait"], **{"blank-outcomes": "zero"}) == 45031


def test_an_id_is_offered_for_the_users_and_a_time_is_not(written):
    times = (pd.Timestamp("2026-05-01") + pd.to_timedelta(USER // 2, "h")).astype(str)
    log = pd.DataFrame({"unit_id": USER, "arm": ARM, "converted": USER % 3 == 0, "assigned_at": times})
    with pytest.raises(UserError, match="'unit_id' holds the users' ids") as error:
        written(["online"], online=log)
    assert "assigned_at" not in str(error.value)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_reply_from_a_query_api_is_named(written, tmp_path, indent):
    columns = [{"name": name, "base_type": "type/Text"} for name in ("user", "arm", "converted")]
    reply = {"data": {"cols": columns, "rows": [[1, "old", 0], [2, "new", 1]]}, "status": "completed"}
    (path := tmp_path / "reply.json").write_text(json.dumps(reply, indent=indent))
    with pytest.raises(UserError, match="only the first page"):
        written(["online"], online={"log": path})
