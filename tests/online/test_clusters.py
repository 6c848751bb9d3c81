import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError


def cities(seed, gain=0.0, by_city=True, count=12):
    """Cities differ by much more than their users do."""
    rng = np.random.default_rng(seed)
    city = rng.integers(count, size=1200)
    is_new = (city if by_city else np.arange(1200)) % 2 == 1
    revenue = 20 + rng.normal(0, 3, count)[city] + rng.normal(0, 1, 1200) + gain * is_new
    arm = np.where(is_new, "new", "control")
    return pd.DataFrame({"user": range(1200), "arm": arm, "revenue": revenue, "market_id": city})


STUDIES = {
    "log": lambda rows: {"only": ["online"], "online": rows},
    "users table": lambda rows: {
        "only": ["online"],
        "online": {"log": rows.drop(columns="market_id"), "users": rows[["user", "market_id"]]},
    },
    "scores": lambda rows: {"only": ["estimates", "sample-ratio"], "scores": rows, "paired": False},
}


def is_clear(report):
    return any(claim.verdict in ("better", "worse") for claim in report.results.claims())


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_cities_that_were_assigned_whole_count_as_the_units(written, study):
    assert not is_clear(report := written(**study(cities(1))))
    assert "assigned-in-clusters" in [threat.name for threat in report.results.threats]
    accepted = {"assigned-in-clusters": "Users were assigned.", "sample-ratio": "Cities differ in size."}
    assert is_clear(written(**study(cities(1)), accept=accepted))
    assert is_clear(written(**study(cities(1, gain=15))))
    assert not written(**study(cities(1, by_city=False))).results.threats


def test_a_version_for_each_arm_is_no_cluster(written):
    log = cities(0, by_city=False).assign(build=lambda rows: rows["arm"] + (rows["user"] % 4).astype(str))
    assert not written(["online"], online=log).results.threats


@pytest.mark.parametrize("outcome", ["click", "converted"])
def test_ids_under_an_unknown_heading_are_asked_about(written, outcome):
    log = pd.DataFrame({"kunde": np.arange(400) // 4, outcome: np.arange(400) % 3 // 2})
    log["arm"] = np.where(log["kunde"] % 2, "new", "control")
    with pytest.raises(UserError, match=r"columns: {user: kunde}"):
        written(["online"], online=log)


def test_impressions_with_no_ids_are_asked_about_and_users_totals_are_not(written, tmp_path):
    log = pd.DataFrame({"arm": ["control", "new"] * 50, "click": [0, 0, 1, 1] * 25})
    with pytest.raises(UserError, match=r"columns: {user: none}"):
        written(["online"], online=log)
    log.to_csv(file := tmp_path / "log.csv", index=False)
    for given in (
        {"log": {"path": file, "columns": {"user": "none"}}},
        log.rename(columns={"click": "converted"}),
    ):
        assert "Each is taken as one user" in written(["online"], online=given).text("summary")


def test_what_served_a_row_is_no_cluster_but_a_day_that_was_assigned_whole_is(written):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"user": np.arange(4000) // 8, "slot": rng.integers(4, size=4000)})
    log["arm"] = np.where(log["user"] % 2, "new", "control")
    log["click"] = rng.random(4000) < 0.1 + 0.1 * (log["user"] % 2)
    report = written(["online"], online=log.assign(retriever=log["arm"] + log["slot"].astype(str)))
    assert is_clear(report)
    assert not report.results.threats
    log["shift"] = rng.integers(12, size=4000)
    report = written(["online"], online=log.assign(arm=np.where(log["shift"] % 2, "new", "control")))
    assert "assigned-in-clusters" in [threat.name for threat in report.results.threats]


def test_fractions_are_not_offered_as_users_ids(written):
    log = pd.DataFrame({"arm": ["control", "new"] * 50, "converted": [0, 0, 1, 1] * 25})
    report = written(["online"], online=log.assign(churn_risk=np.arange(100) // 2 / 100))
    assert "Each is taken as one user" in report.text("summary")


def test_sessions_or_impressions_may_be_assigned_one_by_one(written):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"user": np.arange(4000) // 8, "session_id": np.arange(4000) // 2})
    log = log.assign(hour=rng.integers(24, size=4000), click=rng.random(4000) < 0.2)
    for is_new in rng.random(4000) < 0.5, (rng.random(2000) < 0.5).repeat(2):
        arm = np.where(is_new, "new", "control")
        assert not written(["online"], online=log.assign(arm=arm)).results.threats


@pytest.mark.parametrize(("days_a_turn", "gain", "stands"), [(1, 0, False), (1, 20, True), (7, 20, False)])
def test_arms_that_took_turns_by_date_count_their_turns(written, days_a_turn, gain, stands):
    user, day = np.divmod(np.arange(1400), 14)
    is_new = day // days_a_turn % 2 == 1
    revenue = 20 + day % 5 + (day == 3) * 4 + user % 3 + gain * is_new
    log = pd.DataFrame({"user": user, "arm": np.where(is_new, "new", "control"), "revenue": revenue})
    report = written(["online"], online=log.assign(date=[f"2026-05-{one + 1:02}" for one in day]))
    (threat,) = report.results.threats
    assert threat.name == "assigned-in-clusters"
    assert f"in {14 // days_a_turn} turns" in threat.finding
    assert is_clear(report) == stands
