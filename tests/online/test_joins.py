"""Logs that a join has spoilt, or that disagree with their table of users."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError


def shown():
    row = np.arange(1200)
    return pd.DataFrame(
        {
            "user": row // 6,
            "arm": np.where(row // 6 % 2, "new", "control"),
            "impression_id": row,
            "line": 1,
            "click": (row % 3 == 0).astype(int),
        }
    )


def mean(written, rows, measure, **settings):
    return written(["online"], online={"log": rows, **settings}).row(f"online:{measure}", "mean", "new").value


def test_a_second_click_on_an_impression_is_not_counted_unasked(written):
    rows = shown()
    twice = pd.concat([rows, rows[rows.click == 1].assign(line=2)])
    with pytest.raises(UserError, match="400 clicks repeat an 'impression_id'"):
        mean(written, twice, "click-through")
    assert mean(written, twice, "click-through", duplicates="keep") == pytest.approx(1 / 2)
    slates = rows.assign(impression_id=rows.user, line=rows.index)
    assert mean(written, slates, "click-through") == pytest.approx(1 / 3)


def test_an_orders_total_is_not_counted_for_each_of_its_lines(written):
    rows = shown().assign(revenue=lambda rows: rows.click * (5.0 + rows.index % 47))
    rows = rows.assign(order_id=rows.impression_id.where(rows.click == 1))
    rows = rows.drop(columns=["click", "impression_id"]).assign(line=rows.index)
    lines = rows[rows.revenue > 0].assign(line=-1)
    with pytest.raises(UserError, match="same on all rows of one 'order_id'"):
        mean(written, pd.concat([rows, lines]), "revenue")
    own = pd.concat([rows, lines.assign(revenue=1.0)])
    assert mean(written, own, "revenue") == pytest.approx(own[own.arm == "new"].revenue.sum() / 100)


@pytest.mark.parametrize("swapped", [200, 20])
def test_the_log_and_the_users_must_agree_on_the_arms(written, swapped):
    users = shown()[::6][["user", "arm"]]
    assert mean(written, shown(), "click-through", users=users) == pytest.approx(1 / 3)
    other = users.arm.map({"new": "control", "control": "new"})
    users = users.assign(arm=users.arm.where(users.user >= swapped, other))
    with pytest.raises(UserError, match=f"give {swapped} of 200 users different arms"):
        mean(written, shown(), "click-through", users=users)


def timed(step):
    """Each user sees two lists of the same three items, `step` apart, and clicks the first of each."""
    rows = shown().drop(columns=["impression_id", "line"]).assign(item_id=lambda rows: rows.index % 3)
    return rows.assign(timestamp=pd.Timestamp("2026-05-01") + rows.index // 3 % 2 * pd.Timedelta(step))


def test_copies_are_found_where_a_lists_items_share_their_time(written):
    rows = timed("7s")
    assert mean(written, rows, "click-through") == pytest.approx(1 / 3)
    twice = pd.concat([rows, rows[rows.click == 1]])
    with pytest.raises(UserError, match="'timestamp' and 'item_id', apart from 400 copies"):
        mean(written, twice, "click-through")
    assert mean(written, twice, "click-through", duplicates="drop") == pytest.approx(1 / 3)


def test_an_item_may_be_shown_twice_in_a_day(written):
    assert mean(written, timed("0s"), "click-through") == pytest.approx(1 / 3)


def test_an_event_that_was_sent_again_later_is_a_copy(written):
    rows = timed("7s").assign(event_id=range(1200), received_at="2026-05-01")
    again = rows[rows.click == 1].assign(timestamp=pd.Timestamp("2026-05-01 01:00"), received_at="2026-05-02")
    twice = pd.concat([rows, again])
    with pytest.raises(UserError, match=r"'event_id', apart from 400 copies(?s:.*)duplicates: resent"):
        mean(written, twice, "click-through")
    assert mean(written, twice, "click-through", duplicates="resent") == pytest.approx(1 / 3)


def test_a_return_to_a_concert_is_not_dropped_unasked(written):
    rows = timed("7s").assign(event_id=range(1200))
    twice = pd.concat([rows, rows[rows.click == 1].assign(timestamp=pd.Timestamp("2026-05-01 01:00"))])
    with pytest.raises(UserError, match="400 of the rows repeat an 'event_id'"):
        mean(written, twice, "click-through", duplicates="drop")
    source = {"frame": pd.concat([twice, rows[:9]]), "where": {"event_id": "(filled)"}}
    assert mean(written, source, "click-through", duplicates="drop") == pytest.approx(1 / 2)


@pytest.mark.parametrize("duplicates", [{}, {"duplicates": "drop"}])
@pytest.mark.parametrize("has_blanks", [False, True])
def test_rows_at_other_times_are_no_copies_without_an_id_of_their_own(written, duplicates, has_blanks):
    rows = timed("7s").assign(timestamp=pd.date_range("2026-05-01", periods=1200, freq="s"))
    ids = rows.index.where(rows.click == 0) if has_blanks else rows.click
    rows = rows.drop(columns="item_id").assign(event_id=ids)
    assert mean(written, rows, "click-through", **duplicates) == pytest.approx(1 / 3)


def test_one_item_twice_in_a_second_may_be_chance(written):
    rows = timed("7s")
    assert mean(written, pd.concat([rows, rows[:1]]), "click-through") == pytest.approx(1 / 3)


def test_a_click_that_fires_twice_is_not_counted_unasked(written):
    rows = shown().drop(columns=["impression_id", "line"])
    rows = rows.assign(item=rows.index % 6, timestamp=1_770_000_000 + 7 * rows.index)
    echo = rows.assign(timestamp=rows.timestamp + 1)
    twice = pd.concat([rows, echo[(echo.click == 1) & (echo.arm == "new")]])
    with pytest.raises(UserError, match="200 clicks repeat a user's click on the same item"):
        mean(written, twice, "click-through")
    assert mean(written, twice, "click-through", duplicates="keep") == pytest.approx(1 / 2)
    for sound in pd.concat([rows, echo]), rows.assign(item=1), rows.assign(timestamp=1_770_000_001):
        assert mean(written, sound, "click-through") == pytest.approx(1 / 3)


@pytest.mark.parametrize("days", [{}, {"date": "2026-05-01"}])
def test_doubled_clicks_are_found_without_exact_times(written, days):
    rows = shown().drop(columns=["impression_id", "line"])
    rows = rows.assign(item=rows.index % 6, **days)
    twice = pd.concat([rows, rows[(rows.click == 1) & (rows.arm == "new")]])
    with pytest.raises(UserError, match="200 clicks repeat a user's click on the same item, which"):
        mean(written, twice, "click-through")
    for sound in pd.concat([rows, rows]), rows.assign(item=1):
        assert mean(written, sound, "click-through") == pytest.approx(1 / 3)


def paid():
    return shown()[::6][["user", "arm"]].assign(revenue=lambda rows: 1.0 + rows.user, tag="a")


def test_what_a_join_repeated_can_be_counted_once(written):
    users = paid()
    orders = pd.concat([users, users.assign(revenue=2.0)], ignore_index=True).reset_index(names="order_id")
    events = timed("7s").assign(event_id=range(1200), tag="a")
    for rows, measure, right in (
        (users, "revenue", 101),
        (orders, "revenue", 103),
        (events, "click-through", 1 / 3),
    ):
        joined = pd.concat([rows, rows[::3].assign(tag="b")])
        with pytest.raises(UserError, match="duplicates: joined"):
            mean(written, joined, measure)
        for one in joined, rows:
            assert mean(written, one, measure, duplicates="joined") == pytest.approx(right)


@pytest.mark.parametrize(
    ("change", "settings"),
    [({"arm": "new"}, {}), ({"click": 1}, {}), ({}, {"groups": ["tag"]})],
)
def test_joined_rows_that_disagree_are_not_chosen_among(written, change, settings):
    rows = paid().assign(click=0)
    joined = pd.concat([rows, rows[::3].assign(tag="b", **change)])
    with pytest.raises(UserError, match="same on all of a user's rows") as error:
        mean(written, joined, "revenue", duplicates="joined", **settings)
    assert "duplicates: joined" not in str(error.value)


def test_an_events_rows_with_unlike_default_outcomes_all_count(written):
    rows = timed("7s").drop(columns=["click", "item_id"]).assign(event_id=range(1200), dwell=1)
    both = pd.concat([rows, rows.assign(dwell=3)])
    assert mean(written, both, "dwell", duplicates="joined") == pytest.approx(2)


def test_users_in_two_arms_are_not_taken_for_a_join(written):
    rows = shown()[["user", "arm"]].drop_duplicates().assign(revenue=lambda rows: 5.0 + rows.user)
    crossed = pd.concat([rows, rows[rows.arm == "control"][:40].assign(arm="new")])
    assert "several-arms" in [threat.name for threat in written(["online"], online=crossed).results.threats]
    with pytest.raises(UserError, match="If a join"):
        written(["online"], online=pd.concat([crossed.assign(line=1), crossed.assign(line=2)]))


@pytest.mark.parametrize("name", ["is_holdback", "In Global Holdout"])
def test_held_back_users_do_not_dilute_an_arm_unasked(written, name):
    rows = shown()
    held = rows.user >= 100
    rows = rows.assign(click=rows.click.where(~held, 0), **{name: held})
    with pytest.raises(UserError, match=f"'{name}' marks 600 of the rows"):
        mean(written, rows, "click-through")
    assert mean(written, {"frame": rows, "where": {name: "false"}}, "click-through") == pytest.approx(1 / 3)
    whole_arm = shown().assign(**{name: rows.arm == "control"})
    assert mean(written, whole_arm, "click-through") == pytest.approx(1 / 3)


def test_the_states_of_an_order_are_not_added_up(written):
    orders = shown()[["user", "arm"]].assign(
        order_id=np.arange(1200), revenue=np.arange(1200) % 2 * 10.0, op="c"
    )
    assert mean(written, orders, "revenue") == pytest.approx(30)
    with pytest.raises(UserError, match="rows of one 'order_id' differ in 'op'"):
        mean(written, pd.concat([orders, orders[:90].assign(op="u", revenue=12.0)]), "revenue")


def test_arms_that_only_the_users_have_are_pointed_to(written):
    with pytest.raises(UserError, match=r"has 'arm'\. Join that to the log"):
        mean(written, shown().drop(columns="arm"), "click-through", users=shown()[::6][["user", "arm"]])


def test_arms_that_only_the_users_have_may_be_named_as_in_a_log(written):
    users = shown()[::6][["user", "arm"]].rename(columns={"arm": "variation_id"})
    with pytest.raises(UserError, match=r"has 'variation_id'\. Join that to the log"):
        mean(written, shown().drop(columns="arm"), "click-through", users=users)


def test_a_time_stored_as_a_number_is_no_outcome(written):
    rows = shown()[::6][["user", "arm"]]
    rows = rows.assign(event_timestamp=1_777_593_600_000_000 + rows.user, minutes=rows.user % 5)
    measures = written(["online"], online={"log": rows}).results.measures
    assert "online:minutes" in measures
    assert "online:event_timestamp" not in measures


def test_ga4s_purchase_revenue_is_added_up_for_each_user(written):
    rows = shown()[["user", "arm"]].assign(purchase_revenue=np.arange(1200) % 2 * 10.0, line=np.arange(1200))
    assert mean(written, rows, "revenue") == pytest.approx(30)


def sales():
    """Every user has one order, and the new arm's are worth 105 on average."""
    user = np.arange(200)
    arm = np.where(user % 2, "new", "control")
    return pd.DataFrame({"user": user, "arm": arm, "order_id": user + 1000, "revenue": user + 5.0})


def test_an_order_is_not_credited_to_several_users_unasked(written):
    rows = sales()
    rows.loc[1:41:2, ["order_id", "revenue"]] = 777, 26.0
    with pytest.raises(UserError, match="20 sales repeat another user's 'order_id'"):
        mean(written, rows, "revenue")
    log = {"frame": rows, "where": {"order_id": ["(filled)", "(blank)"]}}
    assert mean(written, log, "revenue") == pytest.approx(105)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"order_id": np.arange(200) // 2 + 100}, 105),
        ({"order_id": np.arange(200) % 3 + 100, "revenue": 9.0}, 9),
        ({"order_id": np.arange(200) % 100 + 100, "revenue": 9.0, "store": np.arange(200) // 100}, 9),
    ],
)
def test_orders_may_be_numbered_for_each_shop_or_user(written, columns, expected):
    assert mean(written, sales().assign(**columns), "revenue") == pytest.approx(expected)


def test_an_order_that_a_reload_sent_again_can_count_once(written):
    rows = sales().assign(timestamp=pd.Timestamp("2026-05-01 10:00"))
    twice = pd.concat([rows, rows[1:60:2].assign(timestamp=pd.Timestamp("2026-05-01 13:00"))])
    with pytest.raises(UserError, match="duplicates: resent"):
        mean(written, twice, "revenue")
    assert mean(written, twice, "revenue", duplicates="resent") == pytest.approx(105)


def test_a_ticked_box_is_a_conversion(written):
    rows = sales()[["user", "arm"]].assign(converted=["checked", "checked", None, None] * 50)
    assert mean(written, rows, "conversion", blank_outcomes="zero") == pytest.approx(0.5)
