"""No published estimate describes under ten people, directly or by subtraction."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.results import ANY, SOME


def scores(users, systems="AB", **columns):
    rng = np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame({"system": name, "user": range(users), "gain": rng.random(users)} | columns)
        for name in systems
    )


def ratings(raters):
    index = pd.MultiIndex.from_product([["A", "B"], range(12), range(15)], names=["system", "rater", "item"])
    table = pd.DataFrame({"clarity": np.arange(360) % 5 + 1}, index).reset_index()
    return table.query(f"system == 'A' or rater < {raters}")


def log(treated):
    arm = ["control"] * 40 + ["new"] * treated
    return pd.DataFrame({"user": range(len(arm)), "arm": arm, "click": np.arange(len(arm)) % 2})


def explanations(users):
    text = [f"a fine film number {n}" for n in range(60)]
    return {"A": pd.DataFrame({"user": np.arange(60) % users, "item": range(60), "explanation": text})}


STUDIES = {
    "a study": lambda n: {"scores": scores(n)},
    "requests": lambda n: {"scores": scores(60).assign(request=lambda t: t.user, user=lambda t: t.user % n)},
    "an arm": lambda n: {
        "scores": scores(40 + n).query("(system == 'A') == (user < 40)"),
        "paired": False,
    },
    "a pair": lambda n: {"scores": scores(60).query(f"user < {n} or (system == 'A') == (user < 35)")},
    "a measure": lambda n: {"scores": scores(40, spend=np.where(np.arange(40) < n, 5.0, np.nan))},
    "a condition": lambda n: {"user_study": {"ratings": ratings(n)}},
    "an online arm": lambda n: {"online": {"log": log(n)}},
    "explanations": lambda n: {"explanations": explanations(n)},
}


@pytest.mark.parametrize("settings", STUDIES.values(), ids=STUDIES)
def test_nine_people_are_too_few_unless_the_author_says_otherwise(written, settings):
    with pytest.raises(recreport.UserError, match=r"rests on 9 people.*`min-group-size: 9`"):
        written(["online"], **settings(9)).results.refuse_if_too_few()
    assert not written(["online"], **settings(10)).results.too_few
    assert not written(["online"], **settings(9), min_group_size=9).results.too_few


@pytest.mark.parametrize(("column", "are_people"), [("user", True), ("session", True), ("qid", False)])
def test_topics_are_not_people_and_private_results_take_any_size(column, are_people):
    truth = pd.DataFrame({column: [1, 2], "item": ["a", "b"]})
    run = pd.DataFrame({column: [1, 1, 2], "item": ["x", "a", "b"]})
    found = recreport.evaluate(truth=truth, systems={"A": run}, metrics="rr").stored
    assert found.rows.get(measure="rr", statistic="mean", system="A").value == 0.75
    assert bool(found.too_few) == are_people


def sizes(report, measure="gain", **keys):
    rows = report.results.rows.select("mean", measure=measure, system="A", group=SOME, **keys)
    return {row.group: row.n for row in rows}


def test_a_grouping_that_nearly_repeats_another_is_pooled(written):
    country = np.repeat(["de", "fr", "it"], 40)
    table = scores(120, country=country, language=np.r_[["fr"] * 2, country[2:]])
    found = sizes(written(["subgroups"], scores=table, user_groups=["country", "language"]))
    assert found == {
        "country=de": 40,
        "country=fr": 40,
        "country=it": 40,
        "language=it": 40,
        "language=other": 80,
    }


def test_groupings_that_nearly_coincide_for_one_measure_or_period_are_not_shown_there(written):
    user = np.arange(120)
    columns = {"a": np.where(user < 60, "x", "y"), "b": np.where(user < 40, "x", "y")}
    absent = (user >= 42) & (user < 60)
    table = scores(120, spend=np.where(absent, np.nan, user), **columns)
    report = written(["subgroups"], scores=table, user_groups=["a", "b"])
    assert (len(sizes(report)), list(sizes(report, "spend"))) == (4, ["a=x", "a=y"])
    table = pd.concat(
        [scores(120, period=1, **columns), scores(120, period=2, **columns)[np.tile(~absent, 2)]]
    )
    report = written(["monitoring"], scores=table, user_groups=["a", "b"])
    assert report.results.sections["monitoring"]["groups"] == {"a": ["a=x", "a=y"], "b": []}


def test_a_slice_that_nearly_repeats_another_is_left_out(written):
    """B and C hurt nearly the same users, and B's own mean is low among them."""
    user, rng = np.arange(2000), np.random.default_rng(0)
    known = {"app": np.where(user < 300, "old", "new"), "os": np.where(user < 306, "old", "new")}
    base = rng.normal(0, 0.1, 2000)
    table = scores(2000, "ABC", **known).assign(gain=np.r_[base, base - (user < 300), base - (user < 306)])
    table["gain"] += rng.normal(0, 0.01, 6000)
    report = written(["slices"], scores=table)
    harms, means = (
        report.results.rows.select(s, group=SOME) for s in ("slice-mean-difference", "slice-mean")
    )
    assert {(row.system, row.group) for row in harms} == {("B", "app=old"), ("C", "os=old")}
    # Both means would give A's total on both slices, and so on the users between them.
    assert len(means) == 1
    assert "is left out, since subtraction" in report.text("slices")


def test_a_small_first_period_is_described_nowhere(written):
    rng = np.random.default_rng(0)
    users = pd.DataFrame({"period": np.repeat([1, 2, 3], [9, 40, 40]), "user": np.r_[:9, :40, :40]})

    def lists(length):
        return users.assign(item=[rng.permutation(30)[:length].tolist() for _ in users.user]).explode("item")

    report = written(truth=lists(4), systems={"A": lists(12), "B": lists(12)})
    rows = report.results.rows
    assert not report.results.too_few and rows.select("mean", scenario="period=1 to 2")
    assert not [row for row in rows.all() if row.n == 9]
    assert [row.value for row in rows.select("users", measure="data", group=ANY)] == [40]
    assert [row.n for row in rows.select("top-overlap")] == [40]


def test_groupings_of_raters_and_of_an_online_log_are_kept_apart_too(written):
    def known(key, count):
        ids = np.arange(count)
        return pd.DataFrame({key: ids, "a": np.where(ids < 30, "x", "y"), "b": np.where(ids < 28, "x", "y")})

    index = pd.MultiIndex.from_product([["A", "B"], range(60), range(5)], names=["system", "rater", "item"])
    answers = pd.DataFrame({"clarity": np.arange(600) % 4 + 1}, index).reset_index()
    clicks = known("user", 60).assign(arm=["A", "B"] * 30, click=np.arange(60) % 3 == 0)
    report = written(
        ["user-study", "online"],
        user_study={"ratings": answers, "raters": known("rater", 60), "rater-groups": ["a", "b"]},
        online={"log": clicks, "groups": ["a", "b"]},
    )
    for measure in ("rating:clarity", "online:click-through"):
        assert list(sizes(report, measure)) == ["a=x", "a=y", "b=other"]


def test_a_grouping_that_nearly_repeats_the_periods_is_pooled(written):
    user = np.arange(80)
    table = scores(80, period=1 + (user >= 40), cohort=np.where(user < 43, "early", "late"))
    assert sizes(written(["subgroups"], scores=table, user_groups=["cohort"])) == {"cohort=other": 80}
