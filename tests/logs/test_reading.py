import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.logs.scores import score_log
from recreport.study import make_study

EXAMINATION = [1, 0.5, 0.25]
SYSTEMS = {"Old": "logged", "New": {"score": "new"}}


def clicks(frame, systems=SYSTEMS, log=None, **settings):
    """Each request's estimated clicks under the system called New."""
    log = {"examination": EXAMINATION} if log is None else log
    source = {"frame": frame} if isinstance(frame, pd.DataFrame) else {"path": frame}
    scores = score_log(make_study({"log": source | log, "systems": systems, **settings}))
    return np.concatenate([units.values["New", "log:click"] for units in scores.scenarios.values()]).tolist()


def test_a_click_is_worth_the_ratio_of_examinations(small):
    assert clicks(small) == [0.25 + 4, 1]


def test_row_order_and_counting_from_zero_change_nothing(small):
    assert clicks(small.assign(position=small.position - 1).sample(frac=1, random_state=1)) == [4.25, 1]


def test_a_column_of_examination_equals_the_setting(small):
    assert clicks(small.assign(examination=EXAMINATION * 2), log={}) == [4.25, 1]


def test_placement_counts_only_the_slots_that_agree(small):
    assert clicks(small.assign(placement=0.25), log={}) == [0, 4]


@pytest.mark.parametrize("owner", ["user", "request"])
def test_lists_equal_the_score_that_they_follow(small, owner):
    lists = small[[owner, "item", "new"]].rename(columns={"new": "score"})
    assert clicks(small, {"Old": "logged", "New": lists}) == [4.25, 1]


def test_a_users_list_serves_all_their_requests_and_an_unshown_item_earns_nothing(small):
    lists = pd.DataFrame({"user": 7, "item": list("cza"), "rank": [1, 2, 3]})
    assert clicks(small.assign(user=7), {"Old": "logged", "New": lists}) == [4.25, 0]


def test_doubly_robust_adds_weighted_errors_to_the_prediction(small):
    frame = small.assign(placement=0.5, p=0.25, shown=0.5, own=0.1)
    systems = {"New": {"probability": "p", "predicted": {"click": "own"}}}
    assert clicks(frame, systems, {"predicted": {"click": "shown"}}) == pytest.approx([0.55, 0.05])
    with pytest.raises(UserError, match="same outcomes"):
        clicks(frame, {"New": {"probability": "p"}}, {"predicted": {"click": "shown"}})


@pytest.mark.parametrize(
    ("column", "value", "problem"),
    [
        ("position", "", "blank"),
        ("position", "1.5", "whole number"),
        ("position", "1", "another item in the same position"),
        ("placement", "0", "above 0 and at most 1"),
        ("placement", "1.2", "above 0 and at most 1"),
        ("placement", "", "blank"),
        ("new", "", "blank"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(small, tmp_path, column, value, problem):
    frame = small.assign(placement=0.5).astype(str)
    frame.loc[4, column] = value
    frame.to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(UserError, match=f"line 6, column '{column}'.*{problem}"):
        clicks(tmp_path / "log.csv", log={})


def test_an_unclear_propensity_is_asked_about_and_the_answer_is_used(small):
    frame = small.assign(propensity=EXAMINATION * 2)
    with pytest.raises(UserError, match=r"(?s)propensity: placement.*propensity: examination"):
        clicks(frame, log={})
    assert clicks(frame, log={"propensity": "examination"}) == [4.25, 1]
    assert clicks(frame, log={"propensity": "placement"}) == [0, 2]


def test_a_propensity_that_rises_and_falls_by_item_is_placement(small):
    assert clicks(small.assign(propensity=[0.2, 0.4, 0.1, 0.6, 0.5, 0.9]), log={}) == [0, 2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"log": {"examination": [1, 0.5]}}, "only 2 positions"),
        ({"systems": {"New": {"probability": "new"}}}, "needs the logging policy"),
        ({"systems": {"New": {"score": "nwe"}}}, "no column 'nwe'"),
        ({"metrics": ["rbp"]}, "under 'outcomes'"),
        ({"request_groups": ["item"]}, "changes within a request"),
    ],
)
def test_settings_that_cannot_work_are_refused(small, settings, message):
    with pytest.raises(UserError, match=message):
        clicks(small, **settings)


def test_rival_outcomes_and_a_log_of_clicks_alone_are_refused(small):
    with pytest.raises(UserError, match="primary outcome"):
        clicks(small.assign(purchase=0))
    with pytest.raises(UserError, match="no response"):
        clicks(small.assign(click=1))


def test_a_policy_needs_a_log(small):
    with pytest.raises(UserError, match="needs 'log'"):
        make_study({"truth": small, "systems": SYSTEMS})


@pytest.mark.parametrize(
    ("order", "sign"), [("item", "some items keep to higher"), ("new", "'new' follows position"), ("lot", "")]
)
def test_a_ranked_log_cannot_pass_for_a_shuffled_one(order, sign):
    rng, request = np.random.default_rng(0), np.repeat(np.arange(400), 3)
    log = pd.DataFrame(
        {"request": request, "item": np.arange(1200) % 30, "click": rng.integers(2, size=1200)}
    )
    log = log.assign(new=rng.random(1200), lot=rng.random(1200))
    log["position"] = log.groupby("request")[order].rank(ascending=False)
    if sign:
        with pytest.raises(UserError, match=sign):
            clicks(log, log={"randomised": True})
    else:
        assert len(clicks(log, log={"randomised": True})) == 400


def test_a_cluster_reads_a_folders_partitions(small, tmp_path):
    distributed = pytest.importorskip("distributed")
    for part in range(3):
        small.iloc[part::3].to_parquet(tmp_path / f"part-{part}.parquet", index=False)
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "threads_per_worker": 1}
    with distributed.LocalCluster(processes=False, protocol="tcp://", **options) as cluster:
        assert clicks(tmp_path, scheduler=cluster.scheduler_address) == clicks(tmp_path) == [4.25, 1]
        # The first task checks the workers' version.
        assert cluster.workers[0].state.executed_count == 1 + 3


def test_bots_and_missing_users_are_asked_about(small):
    with pytest.raises(UserError, match="may not be customers"):
        clicks(small.assign(is_bot=[0, 0, 0, 1, 1, 1]))
    with pytest.raises(UserError, match="missing id"):
        clicks(small.assign(user=["u1"] * 3 + ["00000000-0000-0000-0000-000000000000"] * 3))


def test_a_row_may_hold_a_whole_request(small, tmp_path):
    requests = small.groupby(["request", "user"])
    requests.agg(list).reset_index().to_parquet(tmp_path / "lists.parquet")
    records = requests[["item", "position", "click", "new"]].apply(lambda rows: rows.to_dict("records"))
    records.reset_index(name="shown").to_json(tmp_path / "records.jsonl", orient="records", lines=True)
    assert clicks(tmp_path / "lists.parquet") == clicks(tmp_path / "records.jsonl") == [4.25, 1]
    assert clicks(small.assign(history=[[{"item": "x"}, {"item": "y"}]] * 6)) == [4.25, 1]
