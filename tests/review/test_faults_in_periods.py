"""Missing lists must not carry a gate or pass for a change, wherever in the study they lie."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

import recreport

USERS = np.arange(400)
GATES = [{"no-worse-than": "Old", "margin": 0.1}]


def lists(rate, seed, users=USERS, period=1):
    """A share `rate` of the users get their one relevant item."""
    hits = np.random.default_rng(seed).random(len(users)) < rate
    return pd.DataFrame({"period": period, "user": users, "item": np.where(hits, "a", "b")})


def truth(periods):
    return pd.concat(lists(1, 0, period=period) for period in periods)


def gates(report):
    return [gate["verdict"] for gate in report.results.sections["gates"]["gates"]]


def test_users_whom_no_system_serves_do_not_shrink_a_loss_into_a_pass(written):
    systems = {"Old": lists(0.8, 1, USERS[:60]), "New": lists(0.5, 2, USERS[:60])}
    study = {"truth": truth([1]), "systems": systems, "metrics": ["rr"], "gates": GATES}
    report = written(["estimates", "gates", "threats"], **study)
    assert gates(report) == ["inconclusive"]
    assert "no system has a list for 85% of users" in report.text("gates")
    assert gates(written(["estimates", "gates"], **study, accept={"missing-lists": "New users."})) == ["pass"]


def test_a_share_of_missing_lists_says_that_it_pools_the_periods(written):
    systems = {"Old": truth([1, 2]), "New": pd.concat([lists(1, 0), lists(1, 0, USERS[:200], period=2)])}
    (threat,) = written(["estimates"], truth=truth([1, 2]), systems=systems, metrics=["rr"]).results.threats
    assert "25% of users over all periods" in threat.finding


def test_lists_missing_from_the_latest_period_carry_no_gate_and_show_no_change(written):
    old = [lists(0.8, period, USERS[: 200 if period == 6 else None], period) for period in range(1, 7)]
    new = [lists(0.6 if period == 6 else 0.8, 9 + period, USERS, period) for period in range(1, 7)]
    systems = {"Old": pd.concat(old), "New": pd.concat(new)}
    only = ["estimates", "monitoring", "gates"]
    report = written(only, truth=truth(range(1, 7)), systems=systems, metrics=["rr"], gates=GATES)
    assert gates(report) == ["inconclusive"]
    text = report.text("monitoring")
    assert "New's mean RR clearly fell" in text
    assert "Old's mean" not in text and "distribution of Old" not in text and "clearly rose" not in text


def test_a_fall_from_missing_lists_alone_is_withheld(written):
    live = pd.concat([lists(0.8, 1), lists(0.8, 2, USERS[:200], 2)])
    report = written(["monitoring"], truth=truth([1, 2]), systems={"Live": live}, metrics=["rr"])
    answer = report.text("monitoring", "answer")
    assert answer.startswith("Cannot tell whether Live's mean RR changed") and "Over 2" not in answer


def test_a_truth_with_its_own_name_for_periods_is_asked_about():
    weekly = pd.DataFrame({"week": [1, 2], "user": "u", "item": ["a", "b"]})
    run = {"A": weekly.rename(columns={"week": "period"})}
    with pytest.raises(recreport.UserError, match="'week' could be the period"):
        recreport.score(weekly, run, ["recall"])
    for period, recall in ("week", 1), ("none", 0.5):
        scored = recreport.score({"frame": weekly, "columns": {"period": period}}, run, ["recall"])
        assert scored["value"].tolist() == [recall]


def test_unpadded_weeks_over_a_new_year_are_refused(written):
    both = truth([202653, 20271])
    with pytest.raises(recreport.UserError, match="202653 to 20271 may run over a new year"):
        written(["monitoring"], truth=both, systems={"Live": both})


def test_a_gate_finds_a_pooled_group_and_the_groups_of_items(written):
    users = pd.DataFrame({"user": USERS[1:], "plan": np.where(USERS[1:] < 100, "pro", "free")})
    report = written(
        ["estimates", "subgroups", "exposure", "gates"],
        truth=truth([1]),
        systems={"Old": lists(0.5, 1), "New": lists(1, 2)},
        users=users,
        items=pd.DataFrame({"item": ["a", "b"], "kind": ["toy", "book"]}),
        user_groups=["plan"],
        item_groups=["kind"],
        gates=[
            {"better-than": "Old", "group": "plan=pro"},
            {"measure": "exposure", "statistic": "share", "group": "kind", "at-least": 0.1},
        ],
    )
    assert gates(report) == ["pass", "fail"]
    assert "for plan=pro or other" in report.results.sections["gates"]["gates"][0]["name"]


@pytest.mark.parametrize("old_rate", [0, 0.5])
def test_page_one_says_when_a_group_vanished_for_the_baseline_too(written, old_rate):
    systems = {
        "Old": pd.concat([lists(0.5, 1), lists(old_rate, 2, period=2)]),
        "New": pd.concat([lists(0.5, 3), lists(0, 4, period=2)]),
    }
    items = pd.DataFrame({"item": ["a", "b"], "kind": ["toy", "book"]})
    only = ["estimates", "monitoring", "causes"]
    text = written(only, truth=truth([1, 2]), systems=systems, items=items, item_groups=["kind"]).text(
        "causes"
    )
    assert "vanished from New's lists" in text
    assert ("The same happened in Old's lists" in text) == (old_rate == 0)


@pytest.mark.parametrize(
    ("loaded", "rate", "words"),
    [(0.3, 0.5, "Cannot tell whether"), (0.3, 0.2, "clearly fell"), (1, 0.5, "did not clearly change")],
)
def test_a_partly_loaded_truth_is_no_fall_and_hides_none(written, loaded, rate, words):
    rng = np.random.default_rng(0)
    pairs = pd.MultiIndex.from_product([[1, 2], USERS, range(6)], names=["period", "user", "item"])
    pairs = pairs.to_frame(index=False)
    is_listed = rng.random(len(pairs)) < np.where(pairs.period == 2, rate, 0.5)
    live = pairs.assign(item=np.where(is_listed, pairs.item, pairs.item + 10), rank=pairs.item)
    held_out = pairs[(pairs.period == 1) | (rng.random(len(pairs)) < loaded)]
    report = written(["monitoring"], truth=held_out, systems={"Live": live}, metrics=["precision@6"])
    assert words in report.text("monitoring", "answer")
    assert [threat.name for threat in report.results.threats] == ["uneven-truth"] * (loaded < 1)


@pytest.mark.parametrize("heading", ["timestamp", "event_ts", "purchased_at"])
def test_a_truth_with_only_times_is_not_pooled_unasked(heading):
    pairs = pd.DataFrame({"user": "u", "item": ["a", "b"]})
    timed = pairs.assign(**{heading: ["2026-05-05 10:00:00", "2026-05-12 11:30:00"]})
    run = {"A": pairs.assign(period=["2026-05-04", "2026-05-11"])}
    with pytest.raises(recreport.UserError, match=f"only the times in '{heading}'"):
        recreport.score(timed, run, ["recall"])
    scored = recreport.score({"frame": timed, "columns": {"period": "none"}}, run, ["recall"])
    assert scored["value"].tolist() == [0.5]


@pytest.mark.parametrize(
    ("gate", "lacking", "verdict"),
    [
        ({"group": "every"}, 2, "inconclusive"),
        ({"group": "plan=pro"}, 2, "inconclusive"),
        ({"group": "plan", "scenario": "period=2"}, 2, "inconclusive"),
        ({"group": "plan=free"}, 2, "pass"),
        ({"group": "every"}, 1, "pass"),
    ],
)
def test_a_group_that_the_latest_truth_lacks_prevents_a_pass(written, gate, lacking, verdict):
    users = pd.DataFrame({"user": USERS, "plan": np.array(["free", "plus", "pro", "free"])[USERS % 4]})
    rows = truth([1, 2]).query("period != @lacking or user % 4 != 2")
    systems = {
        name: pd.concat(lists(rate, seed + period, period=period) for period in (1, 2))
        for name, rate, seed in (("Old", 0.3, 1), ("New", 0.8, 5))
    }
    study = {"users": users, "user_groups": ["plan"], "metrics": ["rr"], "gates": [GATES[0] | gate]}
    only = ["subgroups", "monitoring", "gates"]
    assert gates(written(only, truth=rows, systems=systems, resamples=200, **study)) == [verdict]


def test_a_gate_on_groups_in_every_period_does_not_pass_on_the_latest_alone(written):
    users = pd.DataFrame({"user": USERS, "plan": np.where(USERS % 2, "free", "pro")})
    old, new = (pd.concat(lists(rate, 3, period=period) for period in (1, 2)) for rate in (0.3, 0.8))
    gate = GATES[0] | {"group": "plan", "scenario": "period=*"}
    study = {"users": users, "user_groups": ["plan"], "metrics": ["rr"], "gates": [gate]}
    with pytest.raises(recreport.UserError, match="for the latest alone"):
        written(["monitoring", "gates"], truth=truth([1, 2]), systems={"Old": old, "New": new}, **study)


@pytest.mark.parametrize(
    ("column", "values", "asks"),
    [
        ("ds", ["2026-09-07", "2026-09-14"], True),
        ("date_key", [20260801, 20260901], True),
        ("sprint", [9, 10], True),
        ("ds", ["2026-09-07", "2026-09-08"], False),
        ("signup_date", ["2026-09-07", "2026-09-14"], False),
    ],
)
def test_gates_ask_whether_dates_weeks_apart_are_periods(written, column, values, asks):
    held, run = (lists(rate, 1).drop(columns="period") for rate in (1, 0.5))
    systems = {"Old": run.assign(**{column: np.repeat(values, 200)})}
    with pytest.raises(recreport.UserError, match="could be the period") if asks else nullcontext():
        written(["estimates"], truth=held, systems=systems, metrics=["rr"], gates=[{"at-least": 0.1}])
