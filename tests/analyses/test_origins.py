"""Lists, truths and scores whose own files show that they came about unfairly."""

import numpy as np
import pandas as pd
import pytest

from recreport import UserError

USERS, LENGTH = 400, 5
EACH = np.arange(USERS)
TRUTH = pd.DataFrame({"user": EACH, "item": EACH})
DATED = TRUTH.assign(timestamp=pd.Timestamp("2026-05-01") + pd.to_timedelta(EACH % 20, "D"))
ONLY = ["estimates", "threats"]


def lists(seed, hit_rate, **columns):
    """Each user's test item is first in their list with this chance."""
    rng = np.random.default_rng(seed)
    items = USERS + np.argsort(rng.random((USERS, 50)))[:, :LENGTH]
    items[:, 0] = np.where(rng.random(USERS) < hit_rate, EACH, items[:, 0])
    table = pd.DataFrame({"user": EACH.repeat(LENGTH), "item": items.ravel()})
    by_row = {name: np.broadcast_to(own, USERS).repeat(LENGTH) for name, own in columns.items()}
    return table.assign(rank=np.tile(np.arange(1, LENGTH + 1), USERS), **by_row)


@pytest.fixture
def judge(written):
    """Gives the verdict on B against A, and the names of the threats that were found."""

    def verdict(a=None, b=None, **settings):
        usual = {"truth": TRUTH, "metrics": ["hit@5"], "systems": {"A": a, "B": b}} if a is not None else {}
        results = written(ONLY, **usual | settings).results
        row = results.rows.get(
            measure=results.study.primary, statistic="mean-difference", system="B", versus="A"
        )
        return results.claim(row).verdict, [threat.name for threat in results.threats]

    return verdict


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("2026-04-28", "2026-05-01 09:00", ("better", [])),
        ("2026-05-20 23:00", "2026-12-01", ("better", [])),
        ("2026-04-30", "2026-06-01", ("cannot tell", ["leaked-truth"])),
        ("2026-04-30", "2026-05-08", ("better", ["leaked-truth"])),
        ("2025-11-01", "2026-04-30", ("cannot tell", ["stale-lists"])),
        ("2025-10-01", "2025-12-01", ("better", [])),
        ("soon", 20260601, ("better", [])),
    ],
)
def test_the_times_of_lists_are_held_against_the_truths(judge, old, new, expected):
    assert judge(lists(1, 0.3, generated_at=old), lists(2, 0.6, generated_at=new), truth=DATED) == expected


def test_a_gain_only_on_rows_before_the_lists_is_no_gain(judge):
    a, b = lists(1, 0.3, as_of="2026-04-30"), lists(2, np.where(EACH % 20 < 9, 0.9, 0.25), as_of="2026-05-11")
    assert judge(a, b, truth=DATED) == ("cannot tell", ["leaked-truth"])
    assert judge(a, b) == ("better", [])
    one_file = pd.concat([a.assign(system="A"), b.assign(system="B")])
    assert judge(a, b, truth=DATED, systems=one_file) == ("cannot tell", ["leaked-truth"])


def test_a_backtest_on_a_named_training_set_may_be_made_afterwards(judge):
    a, b = lists(1, 0.3, created_at="2026-04-30"), lists(2, 0.6, created_at="2026-06-01")
    assert judge(a, b, truth=DATED, train=TRUTH.assign(item=999)) == ("better", [])


def test_each_request_has_its_own_time(judge):
    a, b = (
        lists(seed, rate, request=EACH, ts=DATED.timestamp).assign(user=lambda rows: rows.user // 4)
        for seed, rate in ((1, 0.3), (2, 0.6))
    )
    assert judge(a, b, truth=DATED.assign(request=EACH, user=EACH // 4)) == ("better", [])


@pytest.mark.parametrize(
    "marks", [{"is_fallback": EACH % 2 > 0}, {"source": np.where(EACH % 2, "Fallback", "model")}]
)
def test_a_lead_must_hold_without_fallbacks(judge, marks):
    down = lists(1, np.where(EACH % 2, 0.05, 0.5), **marks)
    assert judge(down, lists(2, 0.5)) == ("cannot tell", ["missing-lists"])
    assert judge(down, lists(2, 0.8)) == ("better", ["missing-lists"])
    assert judge(down, lists(2, 0.8, **marks)) == ("better", [])


def test_clicks_that_a_system_served_count_only_against_it(judge):
    a, b = lists(1, 0.3), lists(2, np.where(EACH % 3, 0.3, 0.9))
    for server, expected in ("b", "cannot tell"), ("A", "better"):
        truth = TRUTH.assign(served_by=np.where(EACH % 3, "organic", server))
        assert judge(a, b, truth=truth) == (expected, ["logged-clicks"])
    assert judge(a, b, truth=TRUTH.assign(served_by="C")) == ("better", [])


def test_a_lead_must_hold_on_the_items_that_both_could_list(judge):
    items = pd.DataFrame({"item": range(USERS + 50), "is_active": np.arange(USERS + 50) >= 160})
    filtered = lists(1, np.where(EACH < 160, 0, 0.5))
    assert judge(filtered, lists(2, 0.5), items=items) == ("cannot tell", ["different-candidates"])
    assert judge(filtered, lists(2, 0.8), items=items) == ("better", ["different-candidates"])
    assert judge(lists(1, 0.3), lists(2, 0.6), items=items) == ("better", [])


def test_copies_of_a_lucky_seed_count_once(judge):
    def seeds(*runs):
        return pd.concat(one.assign(seed=at) for at, one in enumerate(runs))

    lucky, plain = lists(2, 0.8), lists(3, 0.4)
    assert judge(lists(1, 0.3), seeds(*[lucky] * 5, plain)) == ("cannot tell", ["copied-runs"])
    assert judge(seeds(*[lists(1, 0.3)] * 3), seeds(lucky, lists(4, 0.8), lists(5, 0.8))) == ("better", [])


def test_copies_of_one_run_are_no_repetitions(written):
    copies = {
        name: pd.concat(lists(at, 0.3 * at).assign(seed=seed) for seed in range(3))
        for at, name in ((1, "A"), (2, "B"))
    }
    text = written(truth=TRUTH, systems=copies, metrics=["hit@5"]).text("summary")
    assert "B is better" in text and "3 of 3" not in text and "and the repetition" not in text


def test_one_run_does_not_serve_splits_for_which_another_was_retrained(judge):
    truth = pd.concat([TRUTH.assign(fold=1), TRUTH.assign(fold=2, item=np.where(EACH % 9, EACH, 999))])
    retrained = pd.concat(lists(fold, 0.6).assign(fold=fold) for fold in (1, 2))
    with pytest.raises(UserError, match="do not say which they were made for"):
        judge(lists(0, 0.1), retrained, truth=truth)
    judge(lists(0, 0.1), lists(1, 0.6), truth=truth)


def test_a_job_that_died_is_not_beaten_on_its_last_users(judge, long):
    rng = np.random.default_rng(0)
    a, b = rng.random((2, USERS)) * (rng.random((2, USERS)) < 0.7)
    ids, directed = rng.permutation(USERS), {"higher-is-better": ["gain"]}
    died = long({"A": np.where(EACH < 260, a, 0), "B": b}, user=ids)
    assert judge(scores=died, **directed) == ("cannot tell", ["missing-scores"])
    assert judge(scores=long({"A": -np.sort(-a), "B": b + 0.3}, user=ids), **directed) == ("better", [])


def test_means_pasted_from_another_data_set_are_refused(written):
    def table(ndcg, recall):
        rows = [("Books", "A", 0.0411, 0.0733), ("Yelp", "A", 0.0302, 0.0551)]
        rows += [(name, "B", ndcg, recall) for name in ("Books", "Yelp")]
        return pd.DataFrame(rows, columns=["dataset", "model", "ndcg@10", "recall@10"])

    with pytest.raises(UserError, match="B has the same means on Books as on Yelp"):
        written(scores=table(0.0452, 0.0791))
    written(scores=table(0.05, 0.08))


def test_untidy_columns_of_origins_change_nothing(judge):
    made = pd.Series(pd.Timestamp("2026-04-30"), EACH).where(EACH % 7 > 0)
    a = lists(1, 0.3).groupby("user").item.agg(list).rename("items").reset_index().assign(created_at=made)
    b = lists(2, 0.6, fallback_reason=None, date=None).assign(source=[{"job": 1}] * (USERS * LENGTH))
    truth = DATED.assign(source=[{"page": 1}] * USERS, model=None)
    assert judge(a, b, truth=truth) == ("better", [])
    assert judge(a.assign(created_at=made - pd.Timedelta(days=90)), b.assign(date="2026-04-30"), truth=truth)[
        1
    ] == ["stale-lists"]


def test_each_period_has_its_own_times(judge):
    truth = pd.concat([DATED.assign(period=1), DATED.assign(period=2, timestamp=pd.Timestamp("2026-08-01"))])
    a, b = (
        pd.concat(
            lists(seed + at, rate, period=at, dt=day) for at, day in ((1, "2026-04-30"), (2, "2026-07-31"))
        )
        for seed, rate in ((0, 0.3), (5, 0.6))
    )
    assert judge(a, b, truth=truth) == ("better", [])
    assert judge(a.assign(dt="2026-04-30"), b, truth=truth) == ("cannot tell", ["stale-lists"])


@pytest.mark.parametrize("name", ["trained_until", "train_end", "Training Cutoff", "model_trained_at"])
def test_a_model_that_was_trained_through_the_test_period_gets_no_verdict(judge, name):
    def verdict(old, new):
        a, b = lists(1, 0.3, **{name: old}), lists(2, 0.6, **{name: new})
        return judge(a.assign(created_at="2026-06-09"), b.assign(created_at="2026-06-09"), truth=DATED)

    assert verdict("2026-04-30", "2026-06-01") == ("cannot tell", ["leaked-truth"])
    assert verdict("2025-10-01", "2026-04-30") == ("better", [])


def test_rows_of_the_day_before_the_lists_do_not_clear_them(judge):
    truth = TRUTH.assign(timestamp=np.where(EACH % 2, "2026-05-01", "2026-05-10"))
    a, b = lists(1, 0.3, generated_at="2026-04-30"), lists(2, 0.7, generated_at="2026-05-11")
    assert judge(a, b, truth=truth) == ("cannot tell", ["leaked-truth"])


@pytest.mark.parametrize(
    ("column", "value", "is_leak"),
    [
        ("event_date", 20260305, True),
        ("event_timestamp", 1772668800000000, True),
        ("purchased_at", "2026-03-05", True),
        ("order_date", "20260312", False),
        ("signup_date", "2026-03-05", False),
        ("watch_time", 1800, False),
    ],
)
def test_a_truth_may_be_dated_by_the_name_of_the_act(judge, column, value, is_leak):
    a, b = lists(1, 0.3, trained_through="2026-03-01"), lists(2, 0.6, trained_through="2026-03-09")
    expected = ("cannot tell", ["leaked-truth"]) if is_leak else ("better", [])
    assert judge(a, b, truth=TRUTH.assign(**{column: value})) == expected


def test_deleted_rows_of_lists_are_not_scored_unasked(judge):
    a = lists(1, 0.3)
    b = pd.concat([lists(2, 1).assign(_fivetran_deleted=True), lists(3, 0.1).assign(_fivetran_deleted=False)])
    with pytest.raises(UserError, match="marks 2,000 of the rows, which may have been deleted"):
        judge(a, b)
    assert judge(a, {"frame": b, "where": {"_fivetran_deleted": "false"}}) == ("worse", [])


def test_data_as_of_a_date_end_there(judge):
    a, b = lists(1, 0.3, data_as_of="2026-04-30"), lists(2, 0.6, data_as_of="2026-06-01")
    assert judge(a, b, truth=DATED) == ("cannot tell", ["leaked-truth"])


@pytest.mark.parametrize(
    ("period", "old", "new", "expected"),
    [
        ("2026-05", "2026-04-30", "2026-05-31", ("cannot tell", ["leaked-truth"])),
        ("2026-W19", "2026-05-03", "2026-06-01", ("cannot tell", ["leaked-truth"])),
        ("2026-05", "2026-04-30", "2026-05-03", ("better", [])),
        ("2026-05", "2026-06-01", "2026-07-01", ("better", [])),
        ("2026-05", "2026-04-30", [f"2026-05-{min(1 + at, 30):02}" for at in EACH], ("better", [])),
        ("2026-05", "2025-11-01", "2026-04-30", ("cannot tell", ["stale-lists"])),
        ("sprint 3", "2026-04-30", "2026-05-31", ("better", [])),
    ],
)
def test_a_truth_with_no_times_is_dated_by_its_period(judge, period, old, new, expected):
    a, b = lists(1, 0.3, period=period, generated_at=old), lists(2, 0.6, period=period, generated_at=new)
    assert judge(a, b, truth=TRUTH.assign(period=period)) == expected


def test_gates_ask_about_months_with_users_of_their_own(judge):
    month = np.where(EACH % 2, "2026-04", "2026-05")
    a, b, gates = lists(1, 0.3, month=month), lists(2, 0.6), [{"better-than": "A"}]
    with pytest.raises(UserError, match="'month' could be the period"):
        judge(a, b, gates=gates)
    assert judge({"frame": a, "columns": {"period": "none"}}, b, gates=gates) == ("better", [])
