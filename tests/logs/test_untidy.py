"""Logs with rows that an export added."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError


@pytest.fixture
def rows():
    at = np.arange(300)
    columns = {"request": at // 3, "user": at // 6, "item": at % 7, "position": at % 3 + 1}
    return pd.DataFrame(columns | {"click": (at % 6 == 0).astype(int), "new": at % 5 / 5, "genre": "a"})


def clicks(written, **log):
    systems = {"Old": "logged", "New": {"score": "new"}}
    study = written(["estimates"], log={"examination": [1, 0.5, 0.3], **log}, systems=systems)
    return study.row("log:click", "mean", "Old").value


def test_copies_from_a_resend_or_a_join_count_once(written, rows):
    for again in rows[:100], rows[rows.item == 2].assign(genre="b"):
        assert clicks(written, frame=pd.concat([rows, again])) == pytest.approx(0.5)


def test_rows_that_may_be_events_of_their_own_are_not_dropped(written, rows):
    visits = rows.assign(user=rows.request).drop(columns="request")
    for parts in (rows, rows[rows.click == 1]), (rows, rows.assign(click=0)), (visits, visits):
        with pytest.raises(UserError, match="same item in this position twice"):
            clicks(written, frame=pd.concat(parts))


def test_a_total_may_stand_in_the_requests_column(written, rows, tmp_path):
    total = pd.DataFrame([{"request": "Grand Total", "click": 50}])
    pd.concat([rows.astype(object), total]).to_csv(tmp_path / "log.csv", index=False)
    assert clicks(written, path=tmp_path / "log.csv") == pytest.approx(0.5)


@pytest.mark.parametrize("time", ["2026-05-04 10:00:00", pd.Timestamp("2026-05-04"), 1_777_593_600])
def test_the_time_of_a_click_counts_as_one(written, rows, time):
    systems = {"Old": "logged", "New": {"score": "new"}}
    log = rows.assign(clicked_at=rows.click.map({1: time})).drop(columns="click")
    study = written(["estimates"], log={"frame": log}, systems=systems, outcomes=["clicked_at"])
    assert study.row("log:clicked_at", "mean", "Old").value == pytest.approx(0.5)


def test_other_shapes_of_log_are_named(written, rows):
    with pytest.raises(UserError, match="'event' may say what happened"):
        clicks(written, frame=rows.drop(columns="click").assign(event="view"))
    slates = rows.groupby("request", as_index=False).agg(item_ids=("item", lambda own: str(list(own))))
    with pytest.raises(UserError, match="'item_ids' holds lists written as text"):
        clicks(written, frame=slates)
    log = rows.assign(clicked_at=np.where(rows.pop("click"), "2026-05-04 10:00:00", "1970-01-01 00:00:00"))
    with pytest.raises(UserError, match="'1970-01-01 00:00:00' is no real time"):
        written(["estimates"], log={"frame": log}, systems={"Old": "logged"}, outcomes=["clicked_at"])


def test_an_id_that_requests_share_may_be_the_users(written, rows):
    log = rows.rename(columns={"user": "context_key"}).assign(seller_id=np.arange(300) % 40)
    with pytest.raises(UserError, match="'context_key' holds the users' ids") as error:
        clicks(written, frame=log)
    assert "seller_id" not in str(error.value)
    for user in "context_key", "none":
        assert clicks(written, frame=log, columns={"user": user}) == pytest.approx(0.5)


@pytest.mark.parametrize("name", ["userToken", "User_Id__c", "buyer"])
def test_a_few_people_under_another_heading_are_asked_about(written, rows, name):
    log = rows.drop(columns="user")
    with pytest.raises(UserError, match=f"'{name}' holds the users' ids"):
        clicks(written, frame=log.assign(**{name: log.request % 5}))


def test_a_flag_or_a_kind_of_user_is_no_id(written, rows):
    log = rows.drop(columns="user").assign(buyer=rows.request % 2, user_type=rows.request % 5)
    assert clicks(written, frame=log) == pytest.approx(0.5)


def test_positions_in_a_postgres_array_are_named(written, rows):
    with pytest.raises(UserError, match="list written as text"):
        clicks(written, frame=rows.assign(position="{1,2,3}"))


def test_a_session_may_span_several_lists(written, rows):
    log = rows.rename(columns={"request": "page_view"}).assign(session=rows.user)
    with pytest.raises(UserError, match="If one 'session' spans several lists"):
        clicks(written, frame=log)


def test_a_model_that_was_trained_through_the_log_is_asked_about(written, rows):
    log = rows.assign(ts=np.where(rows.request < 40, "2026-05-04", "2026-05-14"))
    assert clicks(written, frame=log.assign(trained_until="2026-05-04")) == pytest.approx(0.5)
    late = log.assign(trained_until="2026-05-10")
    with pytest.raises(UserError, match="'trained_until' is after 'ts' in 120 of the rows"):
        clicks(written, frame=late)
    assert clicks(written, frame=late, where={"trained_until": "(filled)"}) == pytest.approx(0.5)


def test_a_distance_is_not_read_upside_down(written, rows):
    def mean(distance, key):
        log = {"frame": rows.assign(cosine_distance=distance), "examination": [1, 0.5, 0.3]}
        study = written(["estimates"], log=log, systems={"Old": "logged", "New": {key: "cosine_distance"}})
        return study.row("log:click", "mean", "New").value

    with pytest.raises(UserError, match="looks like a distance"):
        mean(rows.position / 7, "score")
    assert mean(rows.position / 7, "rank") == mean(-rows.position / 7, "score") == pytest.approx(0.5)


def test_a_list_of_the_clicked_items_is_named(written):
    log = pd.DataFrame({"request": [1, 2], "items": [[4, 5], [5, 6]], "clicked_items": [[5], []]})
    with pytest.raises(UserError, match="'clicked_items' names items in place of an outcome"):
        clicks(written, frame=log)


def test_ids_of_clicks_are_not_added_up(written, rows):
    joined = rows.drop(columns="click").assign(click_id=np.where(rows.click, rows.index + 900, np.nan))
    with pytest.raises(UserError, match="'click_id' holds ids"):
        written(["estimates"], log=joined, outcomes=["click_id"], systems={"Old": "logged"})


def test_an_outcome_that_is_a_kind_of_event_is_explained(written, rows):
    events = rows.drop(columns="click").assign(event=np.where(rows.click, "click", "impression"))
    with pytest.raises(UserError, match="If 'event' says what happened"):
        written(["estimates"], log=events, outcomes=["click"], systems={"Old": "logged"})


def test_lists_without_positions_are_told_what_they_lack(written, rows):
    slates = rows.groupby(["request", "user"], as_index=False)[["item", "position", "click", "new"]].agg(list)
    with pytest.raises(UserError, match="Add a list `position`"):
        clicks(written, frame=slates.drop(columns="position"))
    assert clicks(written, frame=slates) == pytest.approx(0.5)


def test_positions_may_be_named_slots(written, rows):
    assert clicks(written, frame=rows.assign(position="slot_" + rows.position.astype(str))) == 0.5


def test_lists_in_cells_are_named_as_the_cause(written, rows):
    with pytest.raises(UserError, match="list written as text"):
        clicks(written, frame=rows.assign(position="[1, 2, 3]"))
    with pytest.raises(UserError, match="seems to name items"):
        clicks(written, frame=rows.drop(columns="click").assign(clicked_items="[4]"))


@pytest.mark.parametrize("name", ["click_timestamp", "tapped"])
def test_a_named_outcome_of_dates_counts_as_one(written, rows, name):
    log = rows.assign(**{name: rows.pop("click").map({1: "2026-05-04 10:00:00"})})
    study = written(["estimates"], log={"frame": log}, systems={"Old": "logged"}, outcomes=[name])
    assert study.row(f"log:{name}", "mean", "Old").value == pytest.approx(0.5)


def test_gates_ask_whether_weeks_are_periods(written, rows):
    def mean(**log):
        study = written(["estimates"], log=log, gates=[{"at-least": 0.1}])
        return study.row("log:click", "mean", "Logged").value

    weekly = rows.assign(week=rows.request // 50)
    with pytest.raises(UserError, match="'week' could be the period"):
        mean(frame=weekly)
    assert mean(frame=weekly, columns={"period": "none"}) == pytest.approx(0.5)
    assert mean(frame=rows.assign(week=1, signup_month=rows.user % 3)) == pytest.approx(0.5)
    assert mean(frame=rows.assign(dt=[{"day": 1}] * len(rows))) == pytest.approx(0.5)
