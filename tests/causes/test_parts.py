"""The parts of a difference add up, match known answers, describe nobody, and name only real causes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recreport
from benchmarks.calibration import causes
from recreport.results import ANY
from recreport.stats import Design
from recreport.stats.mix import split_mix

ONLY = ["causes"]
METRICS = ["ndcg@4", "rbp", "rr", "hit@3", "ap", "err", "recall@5", "precision", "f1@3", "rprec"]


def random_study(rng, design):
    """Grades, short and missing lists, several lists for a user, and items in no group or in two."""
    periods, users = ([1, 2] if design == "periods" else [1]), 60

    def lists(most, draws=(1,)):
        keys = [(period, user, draw) for period in periods for user in range(users) for draw in draws]
        table = pd.DataFrame(keys, columns=["period", "user", "sample"])
        items = [rng.permutation(24)[: rng.integers(1, most)].tolist() for _ in keys]
        unused = ["period"] * (design != "periods") + ["sample"] * (len(draws) == 1)
        return table.assign(item=items).explode("item").astype(int).drop(columns=unused)

    truth = lists(7).pipe(lambda table: table.assign(grade=rng.integers(1, 4, len(table))))
    systems = {"A": lists(10).query("user > 0"), "B": lists(10, (1, 2))}
    if design == "arms":
        systems = {"A": systems["A"].query("user % 2 == 0"), "B": systems["B"].query("user % 2 == 1")}
    genres = rng.choice(["a", "b", "a|c", "d|e|f", "g", "h", ""], 20)
    return {
        "truth": truth,
        "systems": systems,
        "paired": design != "arms",
        "items": pd.DataFrame({"item": range(20), "genres": genres}),
        "users": pd.DataFrame({"user": range(users), "city": rng.choice(list("pqrstuvw"), users)}),
        "item_groups": ["genres"],
        "user_groups": ["city"],
        "min_group_size": 1,
    }


@settings(max_examples=24)
@given(st.integers(0, 10**6), st.sampled_from(METRICS), st.sampled_from(["paired", "arms", "periods"]))
def test_the_parts_add_up_to_the_difference(seed, metric, design):
    study = random_study(np.random.default_rng(seed), design) | {"metrics": [metric]}
    page = causes.pages_of(causes.Report(causes.evaluate(study, ONLY)))["causes"]
    assert len(page.facts.accounts) == 1 + (design == "periods")
    for account in page.facts.accounts:
        assert "item" in {split.kind for split in account.splits}
        for split in account.splits:
            assert sum(part.value for part in split.parts) == pytest.approx(account.total.value, abs=1e-12)


def alike(items, users=range(20)):
    return pd.DataFrame([(user, item) for user in users for item in items], columns=["user", "item"])


def parts(report, statistic):
    return {row.group: row.value for row in report.results.rows.select(statistic, group=ANY, scenario=ANY)}


def test_lost_gained_and_moved_items_by_hand(written):
    """Under RBP(0.5) the ranks earn 1/2, 1/4 and 1/8. B loses a, gains c and moves b up."""
    report = written(
        ONLY,
        truth=alike("abc"),
        systems={"A": alike("axb"), "B": alike("ybc")},
        items=pd.DataFrame({"item": list("abcxy"), "genres": ["p", "p|q", "q", "p", "p"]}),
        item_groups=["genres"],
        metrics=["rbp(0.5)"],
    )
    assert parts(report, "move-part") == pytest.approx({"lost": -0.5, "gained": 0.125, "moved": 0.125})
    assert parts(report, "item-part") == pytest.approx({"genres=p": -0.4375, "genres=q": 0.1875})


def test_losses_at_retrieval_and_in_ranking_by_hand(written):
    study = {
        "truth": alike("abcd"),
        "systems": {"A": alike("awxy"), "B": alike("abxy")},
        "metrics": ["recall"],
    }
    report = written(ONLY, **study, retrieved={"A": alike("wxyzabc"), "B": alike("axyz")})
    losses = [
        report.row("recall", f"{at}-loss", name).value for name in "AB" for at in ("retrieval", "ranking")
    ]
    assert losses == pytest.approx([0.25, 0.5, 0.5, 0])
    assert parts(report, "stage-part") == pytest.approx({"retrieval": -0.25, "ranking": 0.5})
    assert "B lists 20 relevant items that its candidates lack" in report.text("causes")
    with pytest.raises(recreport.UserError, match="'retrieved' names 'C', which is no system"):
        written(ONLY, **study, retrieved={"C": alike("a")})


def test_a_category_that_is_dropped_in_the_last_week_is_named_on_page_one(written):
    rng = np.random.default_rng(0)
    weeks = [causes.two_systems(rng, 1000, gain=0.1, without=3 if week == 3 else -1) for week in (1, 2, 3)]

    def joined(table_of):
        return pd.concat(table_of(one).to_pandas().assign(period=f"w{at}") for at, one in enumerate(weeks, 1))

    systems = {name: joined(lambda one, name=name: one["systems"][name]) for name in "AB"}
    study = weeks[0] | {"truth": joined(lambda one: one["truth"]), "systems": systems}
    headline = written(ONLY, **study).text("causes", "headline")
    assert "Items whose category is c3 have vanished from B's lists in w3" in headline


def test_a_group_that_floods_the_lists_is_named_though_the_score_is_unchanged(written):
    items = pd.DataFrame({"item": list("abcdez"), "kind": [*"ppppp", "advert"]})
    systems = {"A": alike("bac", range(40)), "B": alike("zac", range(40))}
    report = written(ONLY, truth=alike("a", range(40)), systems=systems, items=items, item_groups=["kind"])
    assert "Items whose kind is advert flood B's lists" in report.text("causes", "headline")


def test_no_cause_is_named_where_a_threat_could_reverse_the_difference(written):
    study = causes.two_systems(np.random.default_rng(0), 900)
    harmed = np.flatnonzero(np.asarray(study["users"]["age"]) == "x")
    lists = study["systems"]["B"].to_pandas()
    report = written(ONLY, **study | {"systems": study["systems"] | {"B": lists[~lists.user.isin(harmed)]}})
    assert not report.text("causes", "headline") and "No cause is sought" in report.text("causes")


@pytest.mark.parametrize("cell", [*causes.PLANTED, *causes.UNPLANTED], ids=lambda cell: cell.name)
def test_page_one_names_the_planted_cause_and_no_other(cell):
    assert all(rate.is_met(percent) for rate, percent in cell.measure(3).items())


def test_the_intervals_of_mix_and_service_cover():
    rng, covered = np.random.default_rng(0), []
    later = np.repeat([False, True], 300)
    for _ in range(400):
        is_free = rng.random(600) < np.where(later, 0.6, 0.4)
        values = rng.exponential(np.where(is_free, 1, 3) + 0.2 * later)
        sides = np.where(later, values, np.nan), np.where(later, np.nan, values)
        mix, within, _ = split_mix(*sides, is_free.astype(int), 2, Design())
        covered.append([mix.low < -0.4 < mix.high, within.low < 0.2 < within.high])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.03)


def test_a_dropped_category_does_not_make_a_cause_of_one_that_gains_like_the_rest(written):
    truth = pd.DataFrame(
        [(user, item) for user in range(200) for item in "abcdefg"], columns=["user", "item"]
    )
    items = pd.DataFrame({"item": list("abcdefg"), "kind": [*["large"] * 4, "small", "small", "garden"]})
    systems = {"A": alike("abeg", range(200)), "B": alike("abcdef", range(200))}
    report = written(
        ONLY, truth=truth, systems=systems, items=items, item_groups=["kind"], metrics=["recall"]
    )
    assert not parts(report, "item-cause")
    assert "garden have vanished" in report.text("causes", "headline")


def test_a_category_dropped_amid_gains_is_the_source_of_the_weeks_fall(written):
    report = written(["monitoring", "causes"], **causes.dropped_amid_gains(np.random.default_rng(0)))
    headline = report.text("causes", "headline")
    assert "B's fall from period 1 to period 2 comes" in headline and "category is c3" in headline


def test_page_one_names_each_category_that_vanished(written):
    truth = pd.DataFrame([(user, item) for user in range(200) for item in "abcd"], columns=["user", "item"])
    items = pd.DataFrame({"item": list("abcd"), "kind": ["books", "books", "garden", "toys"]})
    systems = {"A": alike("acd", range(200)), "B": alike("ab", range(200))}
    report = written(ONLY, truth=truth, systems=systems, items=items, item_groups=["kind"])
    assert "garden have vanished" in (headline := report.text("causes", "headline"))
    assert "toys have all but vanished too" in headline
