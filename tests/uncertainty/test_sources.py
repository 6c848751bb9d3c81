import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.study import make_study


def asking(**sources):
    return {"uncertainty": {"browsing": False, "bayes": False, "draws": 40, **sources}}


def with_sd(world, sd):
    return world | {"systems": {name: frame.assign(score_sd=sd) for name, frame in world["systems"].items()}}


@pytest.mark.parametrize("metric", ["rbp", "ndcg@10"])
def test_no_noise_gives_back_the_plain_result(report, world, metric):
    truth, world = world["truth"], with_sd(world, 0.0) | {"metrics": [metric]}
    quiet = {
        "labels": [{"wrong": 0}, truth[["user", "item"]].assign(probability=1), pd.concat([truth, truth])],
        "intents": [truth.assign(intent="only"), truth[truth.user < 9].assign(intent="only")],
        "model": [{"depth": 8}],
    }
    for source, settings in quiet.items():
        for setting in settings:
            found = report(**world, **asking(**{source: setting}, draws=10))
            spread = found.under(source, "mean-difference-spread")
            assert [spread.low, spread.high] == pytest.approx([found.row("mean-difference").value] * 2)
    assert found.under("model", "gini-difference-spread").low == found.row("gini-difference-found").value


def test_labels_scale_rbp_by_their_chance_of_standing(report, world):
    truth = world["truth"]
    raters = pd.concat([truth, truth, truth, truth.assign(grade=0)])
    for setting in {"wrong": 0.25}, truth[["user", "item"]].assign(probability=0.75), raters:
        found = report(**world, **asking(labels=setting))
        spread = found.under("labels", "mean-spread")
        assert spread.low < spread.high
        assert spread.value == pytest.approx(0.75 * found.row("mean").value, rel=0.03)


def test_missing_every_label_makes_each_list_perfect(report, world):
    found = report(**world, **asking(labels={"missed": 1}, draws=10))
    assert found.under("labels", "mean-spread").value == pytest.approx(1 - 0.8**20)
    assert found.under("labels", "mean-difference-holds").value == 0
    assert "depend on the labels" in found.text("robustness")


def test_intents_are_weighted_by_their_probability_even_for_items_outside_the_truth(report, lists):
    users = range(200)
    rows = [(user, *rest) for user in users for rest in (("work", "p", 0.25), ("play", "q", 0.75))]
    found = report(
        truth=pd.DataFrame({"user": users, "item": "p"}),
        systems={"A": lists(dict.fromkeys(users, "qp")), "B": lists(dict.fromkeys(users, "pq"))},
        metrics=["rr"],
        **asking(intents=pd.DataFrame(rows, columns=["user", "intent", "item", "probability"])),
    )
    assert found.row("mean", scenario="intents=weighted").value == pytest.approx(0.25 + 0.75 / 2)
    assert found.under("intents", "mean-spread").value == pytest.approx(0.625, abs=0.01)
    assert found.under("intents", "mean-difference-holds").value == 0
    assert "depends on the intents" in found.text("robustness")


def test_two_scores_swap_as_often_as_the_normal_law_says(report):
    users = np.repeat(np.arange(300), 2)
    run = pd.DataFrame({"user": users, "item": ["p", "q"] * 300, "score": [1.0, 0.0] * 300})
    found = report(
        truth=run[run.item == "p"][["user", "item"]],
        systems={"A": run, "B": run.assign(score_sd=0.5**0.5)},
        metrics=["hit@1"],
        **asking(model=True),
    )
    assert found.under("model", "mean-spread").value == pytest.approx(0.8413, abs=0.015)
    assert found.under("model", "mean-spread", "A").low == 1
    assert "no difference" in found.text("robustness")


def test_item_groups_are_drawn_by_their_probability(report, lists):
    users = range(20)
    study = {
        "truth": pd.DataFrame({"user": users, "item": ["p", "q"] * 10}),
        "systems": {"A": lists(dict.fromkeys(users, "pq")), "B": lists(dict.fromkeys(users, "p"))},
        "accept": {"cut-lists": "B shows one item."},
    }
    groups = pd.DataFrame({"item": list("ppq"), "mood": ["up", "down", "down"], "probability": [0.7, 0.3, 1]})
    found = report(**study, **asking(item_attributes={"mood": groups}, draws=1000))
    # With both items in one group, every system matches the ideal and the finding is gone.
    assert found.under("attributes", "expected-l2-difference-holds", group="mood").value == pytest.approx(
        0.7, abs=0.05
    )
    assert "less ideal exposure by mood" in found.text("robustness")

    sure = report(**study, **asking(item_attributes={"mood": groups.assign(probability=[1, 0, 1])}))
    spread = sure.under("attributes", "expected-l2-difference-spread", group="mood")
    assert [spread.low, spread.high] == pytest.approx([0.5 - 2 * (1 / 1.8 - 0.5) ** 2] * 2)


def test_shards_close_up_ranks_and_drop_requests_that_lack_one(report, lists):
    users = range(12)
    truth = pd.DataFrame([(user, item) for user in users for item in "pqrs"], columns=["user", "item"])
    found = report(
        truth=pd.concat([truth, pd.DataFrame({"user": [12], "item": ["p"]})]),
        systems={"A": lists(dict.fromkeys(range(13), "p")), "B": lists(dict.fromkeys(range(13), "pqrs"))},
        metrics=["rbp(0.5)"],
        accept={"cut-lists": "A shows one item."},
        **asking(shards=2),
    )
    spread = found.under("shards", "mean-spread")
    assert (spread.low, spread.high) == (0.75, 0.75)
    assert found.row("requests-dropped", "", scenario="items=sharded").value == 1
    assert found.row("mean-difference", scenario="items=sharded").value == 0.75 - 0.25
    assert "Solid" in found.text("robustness")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"labels": {"wrong": 1.5}}, "labels.wrong"),
        ({"browsing": {"prior": [0, 2]}}, "prior"),
        ({"browsing": {"cutoffs": [0]}}, "cutoffs"),
        ({"shards": 1}, "shards"),
        ({"draws": 10**9}, "draws"),
        ({"shard": 2}, "Did you mean 'shards'"),
    ],
)
def test_nonsense_settings_are_refused(world, setting, message):
    with pytest.raises(UserError, match=message):
        make_study(world | {"uncertainty": setting})


def test_settings_that_the_study_rules_out_are_refused(world):
    with pytest.raises(UserError, match="needs ranked lists"):
        make_study({"scores": world["truth"], **asking(shards=2)})
    trained = {"data": "simulated", "systems": {"Pop": {"lenskit": "pop"}}, "split": {"holdout": 2}}
    with pytest.raises(UserError, match="only 2 test items"):
        make_study(trained | asking(shards=3))


def test_nonsense_files_are_refused_before_any_run_is_scored(report, world, monkeypatch):
    monkeypatch.setattr("recreport.evidence.gathering.reduce_trials", None)
    truth = world["truth"]
    cases = {
        "between 0 and 1": {"labels": truth.assign(probability=1.2)},
        "no user in common": {"labels": truth.assign(user=truth.user + 1000)},
        "must sum to 1": {"intents": truth.assign(intent="a", probability=0.5)},
        "more than 1": {"item_attributes": {"kind": truth.assign(kind="a", probability=0.5)}},
        "score_sd": {"model": True},
        "in every shard": {"shards": 7},
    }
    for message, setting in cases.items():
        with pytest.raises(UserError, match=message):
            report(**world, **asking(**setting))
