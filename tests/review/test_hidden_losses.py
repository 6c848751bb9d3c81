"""Exports on which a gate would pass a candidate that is no better, or worse."""

import pandas as pd
import pytest

import recreport

GATES = [{"no-worse-than": "Old", "margin": 0.1}]


def by_period(heading, periods):
    truth = pd.DataFrame(
        [(user, f"i{user + at}", period) for user in range(12) for at, period in enumerate(periods)],
        columns=["user", "item", heading],
    )
    return truth, truth.assign(rank=1)


@pytest.mark.parametrize(
    ("heading", "in_lists", "periods"),
    [
        ("sprint", "sprint", ["9", "10"]),
        ("window_start", "window_start", ["2026-10-01", "2026-11-01"]),
        ("release", "period", ["Sprint 9", "Sprint 10"]),
    ],
)
def test_the_truth_has_the_periods_of_the_lists(heading, in_lists, periods):
    truth, lists = by_period(heading, periods)
    run = {"frame": lists.rename(columns={heading: in_lists}), "columns": {"period": in_lists}}
    with pytest.raises(recreport.UserError, match=f"'{heading}' could be the period"):
        recreport.score({"frame": truth, "columns": {"grade": "none"}}, {"Old": run})


def test_a_year_may_be_part_of_the_period():
    truth, lists = by_period("yr", [2026, 2027])
    with pytest.raises(recreport.UserError, match="If 'yr' is part of the period"):
        recreport.score(truth, {"Old": lists})


@pytest.mark.parametrize(("losing", "verdict"), [(8, "inconclusive"), (25, "pass")])
def test_a_loss_on_cut_lists_is_scaled_to_whole_ones(losing, verdict):
    """Old was cut at two of four items. Failing one user in eight loses 0.125, or half that once cut."""

    def lists(depth, lost):
        rows = [
            (user, user + rank + 500 * lost(user), rank)
            for user in range(400)
            for rank in range(1, depth + 1)
        ]
        return pd.DataFrame(rows, columns=["user", "item", "rank"])

    systems = {"Old": lists(2, lambda _: False), "New": lists(4, lambda user: user % losing == 0)}
    truth = lists(4, lambda _: False).drop(columns="rank")
    result = recreport.evaluate(
        truth=truth, systems=systems, metrics=["recall@4"], gates=GATES, sections=["gates"], resamples=200
    )
    assert [gate.verdict for gate in result.gates] == [verdict]


def experiment(**columns):
    log = pd.DataFrame({"user": range(40), "arm": ["Old", "New"] * 20, "revenue": [9, 7, 0, 0] * 10})
    return recreport.evaluate(online={"log": log.assign(**columns), "outcomes": ["revenue"]}, resamples=200)


@pytest.mark.parametrize("heading", ["livemode", "is_production"])
def test_rows_that_are_not_live(heading):
    with pytest.raises(recreport.UserError, match=f"'{heading}' marks 3 of the rows"):
        experiment(**{heading: [False] * 3 + [True] * 37})


def test_a_first_order_before_assignment():
    with pytest.raises(recreport.UserError, match="'first_order_at' is before 'assigned_at', as in 10 rows"):
        experiment(assigned_at="2026-05-10", first_order_at=["2026-05-12", "2026-05-01", None, None] * 10)


def test_a_first_order_that_may_be_a_customers_first_ever():
    dates = ["2026-05-12", "2026-05-01", None, None] * 9 + ["2026-04-01"] * 4
    assert experiment(assigned_at="2026-05-10", first_order_at=dates).summary
