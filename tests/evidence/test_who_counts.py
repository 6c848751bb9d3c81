import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError
from recreport.metrics.built_in import BUILT_IN


@pytest.fixture(scope="module")
def log():
    """Of 60 users in each arm, 40 click the second item under control, and 15 the first under new."""
    rows = [
        (user + 60 * (arm == "new"), arm, position, position, int(position == clicked and user < responders))
        for arm, clicked, responders in (("control", 2, 40), ("new", 1, 15))
        for user in range(60)
        for position in (1, 2, 3)
    ]
    return pd.DataFrame(rows, columns=["user", "system", "item", "position", "click"])


def means(truth, lists, metrics="rr", **settings):
    return recreport.score(truth, lists, metrics, paired=False, **settings)


@pytest.mark.parametrize("clicks_only", [False, True])
@pytest.mark.parametrize("truth_has_requests", [False, True])
@pytest.mark.parametrize("lists_have_requests", [False, True])
def test_everyone_who_was_shown_a_list_counts(log, clicks_only, truth_has_requests, lists_have_requests):
    log = log.assign(request="r" + log.user.astype(str))
    truth = log[["user", "item", "click"] + ["request"] * truth_has_requests]
    lists = log[["user", "system", "item", "position"] + ["request"] * lists_have_requests]
    scored = means(truth.query("click == 1") if clicks_only else truth, lists)
    assert scored.value.tolist() == pytest.approx([40 / 2 / 60, 15 / 60])
    assert scored.n.tolist() == [60, 60]


@pytest.mark.parametrize("piece_rows", [3, 1000])
def test_a_non_responder_scores_zero_and_changes_no_one_else(log, monkeypatch, piece_rows):
    monkeypatch.setattr("recreport.metrics.ideal.PIECE_ROWS", piece_rows)
    metrics = [f"{definition.name}@3" for definition in BUILT_IN] + ["ndcg(gain=exp)"]
    clickers = log.user.isin(log.query("click == 1").user) & (log.user % 4 > 0)
    truth = log[clickers & (log.item > 1)][["user", "item"]].assign(grade=lambda rows: 1 + rows.user % 3)
    lists = log.drop(columns="click")
    everyone = means(truth, lists, metrics)
    responders = means(truth, lists[lists.user.isin(truth.user)], metrics)
    assert (everyone.value * everyone.n).tolist() == pytest.approx((responders.value * responders.n).tolist())


def test_a_blank_click_asks_whether_it_is_zero(log):
    truth, lists = (
        log[["user", "item"]].assign(click=log.click.where(log.click > 0)),
        log.drop(columns="click"),
    )
    with pytest.raises(UserError, match="click: zero"):
        means(truth, lists)
    assert means(truth, lists, blank_outcomes="zero").value.tolist() == pytest.approx([1 / 3, 1 / 4])


def test_ids_of_another_kind_are_not_taken_for_non_responders(log):
    lists = log.drop(columns="click").assign(user="u" + log.user.astype(str))
    with pytest.raises(UserError, match="no user in common"):
        means(log[["user", "item", "click"]], lists)


def test_every_section_copes_with_non_responders(written, example):
    truth = pd.read_csv(example["truth"])
    arms = {}
    for at, (name, file) in enumerate(example["systems"].items()):
        lists = pd.read_csv(file)
        arms[name] = lists[lists.user.astype("category").cat.codes % 3 == at]
    responders = truth[truth.user.isin(truth.user.unique()[1:-1:2])]
    changes = {"truth": responders, "systems": arms, "paired": False}
    report = written(**example | changes, uncertainty={"shards": 2})
    for name, lists in arms.items():
        assert report.row(report.results.study.primary, "mean", name).n == lists.user.nunique()
    assert "nan" not in " ".join(report.text(name) for name in report.sections).split()


@pytest.fixture
def sales():
    """Under control 60 of 100 users spend 20, and under new 30 spend 30."""
    place = np.arange(100)
    revenue = np.r_[np.where(place < 60, 20, np.nan), np.where(place < 30, 30, np.nan)]
    return pd.DataFrame({"user": range(200), "system": ["control"] * 100 + ["new"] * 100, "revenue": revenue})


def as_scores(frame):
    return "revenue", "arms", {"scores": frame, "paired": False}


def as_long_scores(frame):
    long = frame.assign(visits=1).melt(["user", "system"], var_name="metric").dropna()
    return as_scores(long)


def as_log(frame):
    return "online:revenue", "online", {"online": frame}


ONLY = ["estimates", "sample-ratio", "online", "audit"]


@pytest.mark.parametrize("form", [as_scores, as_long_scores, as_log])
def test_a_blank_outcome_asks_whether_it_is_zero(written, sales, form):
    measure, arms, study = form(sales)
    with pytest.raises(UserError, match=r"(?s)blank 110 times.*revenue: zero.*revenue: missing"):
        written(ONLY, **study)
    for reading, expected in ("zero", [12, 9]), ({"Revenue": "zero"}, [12, 9]), ("missing", [20, 30]):
        report = written(ONLY, **study, blank_outcomes=reading)
        assert [report.row(measure, "mean", arm).value for arm in ("control", "new")] == pytest.approx(
            expected
        )
        assert report.row(arms, "sample-ratio-p").value == 1


def test_with_a_column_for_each_arm_a_blank_is_another_arm(written, sales):
    wide = sales.fillna(0).pivot(index="user", columns="system", values="revenue").reset_index()
    assert written(ONLY, scores=wide, paired=False).row("score", "mean", "new").value == pytest.approx(9)


@pytest.mark.parametrize("stray_share", [{}, {"undefined": 0}, {"never seen": 0}])
@pytest.mark.parametrize("form", ["log", "scores", "lists"])
def test_an_arm_outside_the_plan_is_counted_and_left_out(written, log, form, stray_share):
    log = pd.concat([log, log[:3].assign(user=999, system="undefined")])
    totals = log.groupby(["user", "system"], as_index=False).click.sum()
    study = {
        "log": {"online": totals},
        "scores": {"scores": totals, "paired": False},
        "lists": {
            "truth": log[["user", "item", "click"]],
            "systems": log.drop(columns="click"),
            "paired": False,
        },
    }[form]
    report = written(ONLY, **study, allocation={"control": 50, "new": 50, **stray_share})
    counted = ("online", "outside-plan") if form == "log" else ("audit", "users-outside-plan")
    assert report.row(*counted).value == 1
    assert report.row("online" if form == "log" else "arms", "sample-ratio-p").value == 1
    assert not any(row.system == "undefined" for row in report.results.rows.all())
