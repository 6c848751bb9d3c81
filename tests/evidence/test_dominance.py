"""One person's extreme value cannot be worked out from a mean and its spread."""

import numpy as np
import pandas as pd
import pytest

import recreport

PEOPLE = 400
USERS = pd.DataFrame({"user": range(PEOPLE), "plan": np.where(np.arange(PEOPLE) < 20, "firm", "home")})


def amounts(seed, largest=None):
    values = np.random.default_rng(seed).gamma(2, 20, PEOPLE)
    return np.r_[largest or values[0], values[1:]]


def as_scores(new, **settings):
    table = pd.concat(
        USERS[["user"]].assign(system=name, gain=own) for name, own in {"A": amounts(0), "B": new}.items()
    )
    return {"scores": table, "higher-is-better": ["gain"]} | settings, "gain"


def as_experiment(new, **settings):
    arms = [USERS.assign(arm="A", revenue=amounts(0), user=USERS.user + PEOPLE)]
    log = pd.concat([*arms, USERS.assign(arm="B", revenue=new)])
    return {"online": {"log": log}} | settings, "online:revenue"


@pytest.mark.parametrize("kind", [as_scores, as_experiment])
def test_values_between_two_steps_give_the_same_report(written, kind):
    reports = [written(**kind(amounts(1, largest))[0]) for largest in (66_000, 92_000)]
    measure = kind(amounts(1))[1]
    for report in reports:
        assert report.row(measure, "mean", "B").value == pytest.approx(amounts(1, 2**16.5).mean())
        assert "is rounded up" in report.text("summary")
    first, second = ([row[7:10] for row in one.results.rows.all()] for one in reports)
    assert np.allclose(first, second, equal_nan=True)

    settings = kind(amounts(1, 66_000), **{"min-group-size": 1})[0]
    exact, rounded = (one.row(measure, "mean", "B") for one in (written(**settings), reports[0]))
    assert exact.value == pytest.approx(amounts(1, 66_000).mean())
    assert rounded.low < exact.value < exact.high < rounded.high


def test_one_who_dominates_only_a_published_group_is_rounded_too(written):
    new = amounts(1, 1500)
    assert not written(["estimates", "privacy"], **as_scores(new)[0]).results.privacy_changes
    report = written(["estimates"], **as_scores(new, users=USERS, **{"user-groups": ["plan"]})[0])
    assert report.row("gain", "mean", "B").value == pytest.approx(amounts(1, 2048).mean())


def test_each_users_own_values_stay_exact():
    evaluation = recreport.evaluate(**as_scores(amounts(1, 66_000))[0])
    assert 66_000 in np.asarray(evaluation.per_user["gain"])
