"""No published estimate describes under ten people, directly or by subtraction."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.results import ANY, SOME, PrivacyChange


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


ONLY = ["online", "explanation-text", "user-study"]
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
        written(ONLY, **settings(9)).results.refuse_if_too_few()
    assert not written(ONLY, **settings(10)).results.too_few
    assert not written(ONLY, **settings(9), min_group_size=9).results.too_few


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


def test_the_one_user_whom_a_system_lacks_is_left_out_of_both_means(written):
    table = scores(20).query("system == 'A' or user != 7")
    report = written(["estimates", "privacy"], scores=table)
    mean = report.row("gain", "mean", "A")
    assert (mean.n, mean.value) == (19, pytest.approx(table.query("system == 'A' and user != 7").gain.mean()))
    assert report.results.privacy_changes == [PrivacyChange("aligned", "gain", people=1)]
    assert "An aligned measure" in report.text("privacy")
    assert recreport.evaluate(scores=table).per_user.gain.count() == 39


def test_blanks_that_hide_each_other_or_belong_to_topics_change_nothing(written):
    report = written(["estimates", "privacy"], scores=scores(40).query("system == 'A' or user >= 10"))
    assert report.row("gain", "mean", "A").n == 40 and "privacy" not in report.results.sections
    topics = scores(20).query("system == 'A' or user != 7").rename(columns={"user": "qid"})
    assert written(["estimates"], scores=topics).row("gain", "mean", "A").n == 20


def test_a_secondary_measure_is_aligned_on_its_own_blanks(written):
    table = scores(20, spend=np.arange(20.0))
    table["spend"] = table.spend.where((table.system == "A") | (table.user != 7))
    report = written(["estimates"], scores=table)
    assert [report.row(measure, "mean", "A").n for measure in ("gain", "spend")] == [20, 19]


@pytest.mark.parametrize(("returning", "is_shown"), [(1, False), (10, True)])
def test_users_own_means_are_withheld_where_few_users_have_a_second_request(written, returning, is_shown):
    table = scores(30 + returning).assign(request=lambda t: t.user, user=lambda t: t.user % 30)
    report = written(["estimates", "distribution", "privacy"], scores=table)
    assert bool(report.row("gain", "mean", "A", scenario="unit=user")) == is_shown
    assert ("privacy" in report.sections) != is_shown


def test_the_one_user_in_two_of_three_groups_is_hidden(written):
    user = np.arange(36)
    uses = {name: user % 3 == at for at, name in enumerate(["phone", "web", "tv"])}
    uses["web"][0] = True
    table = scores(36, **{name: np.where(flags, "yes", "no") for name, flags in uses.items()})
    report = written(["subgroups"], scores=table, user_groups=list(uses))
    assert list(sizes(report)) == ["phone=no", "phone=yes", "web=no", "web=yes", "tv=other"]


@pytest.mark.parametrize("shared", [1, 9])
@pytest.mark.parametrize(("rank", "blank"), [(20, True), (13, False)])
def test_no_percentile_that_two_groups_share_points_at_the_few_people_in_both(written, rank, blank, shared):
    """In each group of 41 one person has the same rank: the median, or the lower end of its interval."""
    others = np.r_[np.linspace(0.1, 0.4, rank), np.linspace(0.6, 0.9, 40 - rank)]
    both, own = others[: shared - 1], others[shared - 1 :]
    gain = np.r_[0.5, both, own, own + 0.001, np.linspace(0.01, 0.99, 40)]
    sizes = [shared, len(own), len(own), 40]
    table = scores(len(gain), "A", gain=gain, a=np.repeat([*"xxyy"], sizes), b=np.repeat([*"xyxy"], sizes))
    settings = {"scores": table, "user_groups": ["a", "b"]}

    def medians(report):
        return [report.row("gain", "median", "A", group=group) for group in ("a=x", "b=x")]

    assert all(0.5 in (row.value, row.low) for row in medians(written(["subgroups"], **settings)))
    report = written(["subgroups", "privacy"], **settings)
    for row in medians(report):
        assert row.low < 0.5 < row.high and np.isnan(row.value) == blank
    assert "nan" not in report.text("subgroups").split()


def test_a_rater_who_skipped_a_system_is_left_out_of_the_means_and_shares(written):
    report = written(["user-study"], user_study={"ratings": ratings(11)})
    for statistic in ("mean", "share-3"):
        assert [report.row("rating:clarity", statistic, system).n for system in "AB"] == [165, 165]


@pytest.mark.parametrize(("unusual", "is_shown"), [(1, False), (10, True)])
def test_users_own_rates_are_withheld_where_few_users_saw_more(written, unusual, is_shown):
    totals = log(40).assign(click=np.arange(80) % 4, impressions=np.where(np.arange(80) < unusual, 9, 5))
    report = written(["online"], online={"log": totals})
    assert report.row("online:click-through", "mean", "control")
    assert bool(report.row("online:click-through", "mean", "control", scenario="unit=user")) == is_shown


def test_an_online_outcome_with_few_values_in_a_group_is_not_broken_down(written):
    user = np.arange(80)
    table = log(40).assign(
        device=np.where(user % 2, "tv", "web"), dwell=np.where((user % 2) | (user < 2), user, np.nan)
    )
    online = {"log": table, "groups": ["device"], "outcomes": ["click", "dwell"], "blank-outcomes": "missing"}
    rows = written(["online"], online=online).results.rows
    assert {row.measure for row in rows.select("mean", group=SOME)} == {"online:click-through"}


@pytest.mark.parametrize(
    ("run", "settings", "are_people"),
    [
        ("run.trec", {}, False),
        ("run.json", {}, False),
        ("topics.csv", {}, False),
        ("people.csv", {}, True),
        ("run.trec", {"users": pd.DataFrame({"user": ["ann", "bob"], "age": [31, 45]})}, True),
    ],
)
def test_qrels_hold_topics_only_when_nothing_suggests_people(written, tmp_path, run, settings, are_people):
    files = {
        "qrels.txt": "ann 0 a 1\nbob 0 b 1\n",
        "run.trec": "ann Q0 a 1 0.9 A\nbob Q0 a 1 0.9 A\n",
        "run.json": '{"ann": {"a": 0.9}, "bob": {"a": 0.9}}',
        "topics.csv": "qid,item,rank\nann,a,1\nbob,a,1\n",
        "people.csv": "user,item,rank\nann,a,1\nbob,a,1\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    report = written([], truth=tmp_path / "qrels.txt", systems={"A": tmp_path / run}, **settings)
    assert bool(report.results.too_few) == are_people


@pytest.mark.parametrize(
    "path",
    [
        "{user} -watched-> Alien -watched by-> {peer} -watched-> Gladiator",
        "{user} > Alien > viewer:{peer} > Gladiator",
        "{user} -shares Alien with {peer}-> Gladiator",
        "{user}, Alien, {peer}, Gladiator",
    ],
)
@pytest.mark.parametrize("quoting", [False, True])
def test_a_path_names_no_known_user(written, path, quoting):
    users, peers = ([f"A{number}{kind}" for number in range(12)] for kind in ("XQ", "PEER"))
    paths = [[path.format(user=user, peer=peer)] for user, peer in zip(users, peers, strict=True)]
    report = written(
        ["explanation-cases"],
        explanations={"KG": pd.DataFrame({"user": users, "item": "Gladiator", "paths": paths})},
        users=pd.DataFrame({"user": users + peers, "age": 30}),
        explanation_options={"quote-users": quoting},
    )
    shown = str(report.results.sections["explanation-cases"])
    assert "a user" in shown and "XQ" not in shown and "PEER" not in shown


def item_parts(written, liked, **attributes):
    """The parts that are published where each user likes one item, which only B lists."""
    truth = pd.DataFrame({"user": range(len(liked)), "item": liked})
    items = pd.DataFrame({"item": list("abcz"), **{name: list(text) for name, text in attributes.items()}})
    systems = {"A": truth.assign(item="z"), "B": truth}
    report = written(["causes"], truth=truth, systems=systems, items=items, item_groups=list(attributes))
    return {row.group for row in report.results.rows.select(["item-part", "item-part-rest"], group=SOME)}


def test_no_part_of_a_difference_rests_on_the_items_of_a_few_people(written):
    def shown(few):
        return item_parts(written, [*"a" * 30, *"b" * 20, *"c" * few], genre="pqrp")

    assert shown(10) == {"genre=p", "genre=q", "genre=r"}
    # With q shown too, the total would give away r.
    assert shown(9) == {"genre=p", "genre"}


def test_parts_by_two_item_attributes_that_nearly_coincide_are_not_both_shown(written):
    def shown(between):
        return item_parts(written, [*"a" * 30, *"b" * 20, *"c" * between], genre="pqpp", maker="mnnm")

    assert shown(10) == {"genre=p", "genre=q", "maker=m", "maker=n"}
    assert shown(2) == {"genre=p", "genre=q"}


def test_a_group_that_is_small_in_one_period_has_no_part_or_share_of_its_own(written):
    plans = [np.repeat(["free", "paid", "trial"], sizes) for sizes in ([30, 30, 30], [50, 37, 3])]
    table = pd.concat(
        scores(90, period=at, plan=plan).assign(user=lambda t, at=at: t.user + 100 * at)
        for at, plan in enumerate(plans)
    )
    rows = written(["causes"], scores=table, user_groups=["plan"]).results.rows
    groups = {row.group for row in rows.select(["user-part", "share-after"], group=SOME, scenario=ANY)}
    assert len(groups) == 2 and "plan=trial" not in groups
