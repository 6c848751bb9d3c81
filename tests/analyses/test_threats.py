"""Broken studies get no verdict and no pass, and a fault that cannot reverse a result takes nothing away."""

import numpy as np
import pandas as pd
import pytest

from recreport import UserError

USERS, ITEMS, LENGTH = 400, 2000, 10
ONLY = ["estimates", "threats", "gates", "sample-ratio", "online"]
GATE = [{"no-worse-than": "A", "margin": 0.02}]
TRUTH = pd.DataFrame({"user": range(USERS), "item": np.arange(USERS)})
CATALOGUE = pd.DataFrame({"item": range(ITEMS)})


def lists(seed, hit_rate, users=slice(None), filler=(USERS, ITEMS)):
    """Each user's test item is in their list with this chance, at any rank."""
    rng = np.random.default_rng(seed)
    items = np.array([rng.choice(np.arange(*filler), LENGTH, replace=False) for _ in range(USERS)])
    hit = np.flatnonzero(rng.random(USERS) < hit_rate)
    items[hit, rng.integers(LENGTH, size=len(hit))] = hit
    table = pd.DataFrame({"user": np.repeat(range(USERS), LENGTH), "item": items.ravel()})
    return table[table.user.isin(np.arange(USERS)[users])]


@pytest.fixture
def run(written):
    def study(a, b, **settings):
        usual = {"truth": TRUTH, "items": CATALOGUE, "metrics": ["hit@10"], "gates": GATE}
        report = written(ONLY, systems={"A": a, "B": b}, **usual | settings)
        claim = report.results.claim(
            report.row(report.results.study.primary, "mean-difference", "B", versus="A")
        )
        return report, claim, report.pages["gates"].facts.verdict

    return study


def names(claim):
    return [threat.name for threat in claim.threats]


def test_a_sound_study_has_no_threat(run):
    report, claim, gate = run(lists(1, 0.3), lists(2, 0.6))
    assert (report.results.threats, claim.verdict, gate) == ([], "better", "pass")


def test_lists_that_open_with_nearly_every_new_test_item_get_no_verdict(run):
    def on_top(share):
        table = lists(2, 0)
        return table.assign(
            item=table.item.mask((table.index % LENGTH == 0) & (table.user < share * USERS), table.user)
        )

    train = TRUTH.assign(item=ITEMS)
    _, claim, gate = run(lists(1, 0.3), on_top(0.97), train=train)
    assert (names(claim), gate) == (["leaked-truth"], "inconclusive")
    for weaker, stronger in (lists(1, 0.3), on_top(0.7)), (on_top(0.6), on_top(0.97)):
        assert run(weaker, stronger, train=train)[1].verdict == "better"


@pytest.mark.parametrize(
    ("relevant", "foreseen", "found"), [(5, 5, ["leaked-truth"]), (5, 4, []), (1, 1, [])]
)
def test_without_a_training_set_it_takes_several_foreseen_items_each(run, relevant, foreseen, found):
    drawn = np.random.default_rng(0).permuted(np.tile(np.arange(200), (USERS, 1)), axis=1)

    def table(places):
        return pd.DataFrame({"user": np.repeat(range(USERS), len(places)), "item": drawn[:, places].ravel()})

    old, new = table([50, 0, *range(51, 59)]), table([*range(foreseen), *range(60, 70 - foreseen)])
    assert names(run(old, new, truth=table(range(relevant)))[1]) == found


def test_a_gain_that_is_only_on_leaked_pairs_is_no_gain(run):
    leaked = np.arange(USERS) < 150
    train = pd.concat([TRUTH[leaked], TRUTH.assign(item=ITEMS - 1)])
    report, claim, gate = run(lists(1, 0.3), lists(2, np.where(leaked, 0.99, 0.2)), train=train)
    assert claim.is_significant and claim.is_favourable and "leaked-truth" in names(claim)
    assert (claim.verdict, gate) == ("cannot tell", "inconclusive")
    assert "cannot tell, because 38% of the relevant test pairs" in report.text("estimates", "headline")
    assert "clearly" not in report.text("summary")


def test_a_small_leak_leaves_a_large_gain_standing(run):
    train = pd.concat([TRUTH[:4], TRUTH.assign(item=ITEMS - 1)])
    report, claim, gate = run(lists(1, 0.3), lists(2, 0.6), train=train)
    assert (claim.verdict, gate) == ("better", "pass")
    assert "each one held" in report.text("threats")


def test_a_baseline_without_lists_for_many_is_not_beaten_by_default(run):
    _, claim, gate = run(lists(1, 0.6, users=slice(150)), lists(2, 0.45))
    assert claim.is_significant and (names(claim), gate) == (["missing-lists"], "inconclusive")


def test_sampled_candidates_are_not_compared_with_the_whole_catalogue(run):
    _, claim, gate = run(lists(1, 0.3), lists(2, 1))
    assert (names(claim), gate) == (["different-candidates"], "inconclusive")


def test_a_lead_that_comes_from_leaving_out_seen_items_is_not_clear(run):
    same = lists(1, 0.6)
    train = pd.DataFrame(
        {"user": np.repeat(range(USERS), 5), "item": np.tile(range(ITEMS, ITEMS + 5), USERS)}
    )
    _, claim, _ = run(pd.concat([train, same]).sort_values("user", kind="stable"), same, train=train)
    assert claim.is_significant and names(claim) == ["different-candidates"]


def test_one_file_given_twice_passes_no_gate(run):
    _, claim, gate = run(lists(1, 0.3), lists(1, 0.3))
    assert (claim.p, names(claim), gate) == (1, ["identical-systems"], "inconclusive")


def test_clicks_under_a_ranker_decide_nothing_unless_the_study_accepts_that(run):
    truth = TRUTH.assign(position=1, click=1)
    _, claim, gate = run(lists(1, 0.3), lists(2, 0.6), truth=truth)
    assert (names(claim), gate) == (["logged-clicks"], "inconclusive")
    reason = {"logged-clicks": "Positions were shuffled."}
    report, claim, gate = run(lists(1, 0.3), lists(2, 0.6), truth=truth, accept=reason)
    assert (claim.verdict, gate) == ("better", "pass")
    assert "Its reason: Positions were shuffled." in report.text("summary")


@pytest.mark.parametrize(
    "accept, message", [(["leaked-truth"], "give the reason"), ({"leak": "x"}, "no threat")]
)
def test_a_threat_is_accepted_by_name_and_with_a_reason(run, accept, message):
    with pytest.raises(UserError, match=message):
        run(lists(1, 0.3), lists(2, 0.6), accept=accept)


def test_a_system_that_scores_only_easy_users_is_not_better(written, long):
    rng = np.random.default_rng(0)
    base = rng.random(USERS)
    scores = long({"A": base, "B": np.where(base > 0.4, base + rng.normal(0.02, 0.01, USERS), np.nan)})
    report = written(ONLY, scores=scores)
    assert names(report.results.claim(report.row("gain", "mean-difference", "B", versus="A"))) == [
        "missing-scores"
    ]


@pytest.mark.parametrize("plan, verdict", [({}, "inconclusive"), ({"control": 5, "new": 4}, "pass")])
def test_arms_of_the_wrong_size_pass_no_gate(written, plan, verdict):
    arm = np.repeat(["control", "new"], [5000, 4000])
    converts = np.random.default_rng(0).random(len(arm)) < np.where(arm == "new", 0.2, 0.1)
    log = pd.DataFrame({"user": range(len(arm)), "arm": arm, "conversion": converts.astype(int)})
    report = written(ONLY, online={"log": log, "allocation": plan}, gates=[{"better-than": "control"}])
    assert report.pages["gates"].facts.verdict == verdict
    assert ("clearly better" in report.text("summary")) == (verdict == "pass")


def test_a_real_gain_survives_a_leaked_pair_for_every_user_but_not_its_size(run):
    leaked = TRUTH.assign(item=ITEMS - 1)
    a, b = lists(1, 0.2, filler=(USERS, ITEMS - 1)), lists(2, 0.6, filler=(USERS, ITEMS - 1))
    a, b = (pd.concat([leaked, one]).sort_values("user", kind="stable") for one in (a, b))
    report, claim, gate = run(a, b, truth=pd.concat([TRUTH, leaked]), train=leaked, metrics=["recall@10"])
    assert (claim.verdict, gate) == ("better", "pass")
    assert "misstate by how much" in report.text("estimates", "headline")


def test_a_gain_over_the_strongest_has_no_size_where_that_of_the_pair_has_none(written):
    seen = TRUTH.assign(item=ITEMS)
    a = pd.concat([seen, lists(1, 0.8)]).sort_values("user", kind="stable")
    report = written(
        [*ONLY, "proposed"],
        systems={"A": a, "B": lists(2, 0.95)},
        truth=TRUTH,
        train=seen,
        metrics=["hit@10"],
        proposed="B",
    )
    pair, strongest = (
        report.results.claim(report.row("hit@10", statistic, "B", versus="A"))
        for statistic in ("mean-difference", "strongest-difference")
    )
    assert strongest.verdict == "better"
    assert [threat.name for threat in strongest.distortions] == ["different-candidates"]
    assert strongest.distortions == pair.distortions


def tastes():
    """Users of twenty tastes, each with five test items among the thirty of that taste, three ids apart."""
    rng = np.random.default_rng(0)

    def draw(size):
        items = [100 * (user % 20) + 3 * rng.choice(30, size, replace=False) for user in range(USERS)]
        return pd.DataFrame({"user": np.repeat(range(USERS), size), "item": np.ravel(items)})

    return draw(5), draw(LENGTH), draw(LENGTH)


def test_a_win_over_another_data_sets_lists_is_withheld(run, written):
    truth, _, good = tastes()
    foreign = lists(1, 0, filler=(0, ITEMS))
    report, claim, gate = run(foreign, good, truth=truth)
    assert (names(claim), gate) == (["wrong-lists"], "inconclusive")
    assert "made for this data set" in report.text("threats")
    assert run(foreign, good, truth=truth, accept={"wrong-lists": "It is untrained."})[1].verdict == "better"
    assert not written(ONLY[:2], truth=truth, systems={"Random": foreign, "B": good}).results.threats
    # Where neither is above chance, nothing says that a file is wrong.
    assert not run(foreign, lists(2, 0, filler=(0, ITEMS)), truth=truth)[0].results.threats


@pytest.mark.parametrize(("step", "way"), [(1, "lower"), (-1, "higher")])
def test_item_ids_that_are_off_by_one_are_named(run, step, way):
    truth, other, good = tastes()
    # An id of −1 would be refused outright.
    _, claim, _ = run(other.assign(item=(other.item + step) % ITEMS), good, truth=truth)
    assert names(claim) == ["wrong-lists"] and claim.reason.endswith(f"were one {way}")


def test_lists_under_other_users_ids_are_named(run):
    rng = np.random.default_rng(0)

    def draw(size):
        items = [30 * (user % 4) + rng.choice(30, size, replace=False) for user in range(USERS)]
        return pd.DataFrame({"user": np.repeat(range(USERS), size), "item": np.ravel(items)})

    liked, a, b = draw(20), draw(LENGTH), draw(LENGTH)
    study = {"truth": liked[::2], "train": liked[1::2]}
    assert not run(a, b, **study)[0].results.threats
    _, claim, _ = run(a.assign(user=rng.permutation(USERS)[a.user]), b, **study)
    assert names(claim) == ["wrong-lists"] and "do not suit the users whom they name" in claim.reason


def test_lists_under_item_ids_in_order_of_appearance_are_named(run, real_data):
    ratings = pd.read_csv(real_data("ml-100k") / "u.data", sep="\t", usecols=[0, 1], names=["user", "item"])
    truth = ratings.groupby("user").sample(frac=0.2, random_state=0)
    train = ratings.drop(truth.index)
    seen = pd.crosstab(train.user, train.item).astype(float)
    together = seen.T @ seen

    def best(scores):
        rows = scores.mask(seen > 0).stack().dropna().rename("score").reset_index()
        return rows.sort_values("score", ascending=False, kind="stable").groupby("user").head(20)

    size = np.sqrt(seen.sum())
    near, popular = best(seen @ together.div(size, axis=0).div(size, axis=1)), best(0 * seen + seen.sum())
    index = {item: at for at, item in enumerate(train.item.unique(), 1)}
    study = {
        "truth": truth,
        "train": train,
        "metrics": ["ndcg@10"],
        "gates": [{"better-than": "A"}],
        "ties": "random",
    }
    assert run(popular, near, **study)[1].verdict == "better"
    for own in near, popular:
        assert "wrong-lists" in names(run(own.assign(item=own.item.map(index)), near, **study)[1])


def test_a_real_system_that_lists_obscure_items_is_simply_worse(run):
    truth, seen, good = tastes()
    obscure = lists(1, 0, filler=(0, 20))
    obscure["item"] = 100 * obscure.item + 90
    train = seen.merge(pd.concat([truth, good]), how="left", indicator=True).query("_merge == 'left_only'")
    everything = pd.DataFrame({"user": USERS, "item": np.setdiff1d(range(ITEMS), obscure.item)})
    _, claim, _ = run(obscure, good, truth=truth, train=pd.concat([train[["user", "item"]], everything]))
    assert claim.verdict == "better"


def test_whole_sampled_lists_are_known_without_a_training_set(run):
    """The 150 test items are all the catalogue that the study knows, and each list holds 100 of 400."""
    rng = np.random.default_rng(0)
    truth = TRUTH.assign(item=TRUTH.item % 150)
    drawn = [(item + np.r_[0, 1 + rng.permutation(399)[:99]]) % 400 for item in truth.item]
    sampled = pd.DataFrame(
        {"user": np.repeat(range(USERS), 100), "item": rng.permuted(drawn, axis=1).ravel()}
    )
    _, claim, _ = run(lists(1, 0.3, filler=(0, 400)).drop_duplicates(), sampled, truth=truth, items=None)
    assert "different-candidates" in names(claim)


@pytest.mark.parametrize(("rate", "expected"), [(0.35, "inconclusive"), (0.95, "pass")])
def test_a_win_over_cut_lists_must_hold_with_all_cut_alike(run, rate, expected):
    report, _, gate = run(lists(1, 0.4).groupby("user").head(5), lists(2, rate))
    assert ([threat.name for threat in report.results.threats], gate) == (["cut-lists"], expected)


@pytest.mark.parametrize(("rate", "expected"), [(0.4, "cannot tell"), (0.95, "better")])
def test_a_win_over_rows_that_a_join_doubled_must_hold_without_the_copies(run, rate, expected):
    a = lists(1, 0.4)
    report, claim, _ = run(a.loc[a.index.repeat(2)], lists(2, rate))
    assert "repeated-items" in [threat.name for threat in report.results.threats]
    assert claim.verdict == expected


def test_copies_with_one_score_count_once(run):
    a = lists(1, 0.4).assign(score=lambda rows: -rows.index)
    report, claim, _ = run(a.loc[a.index.repeat(2)], lists(2, 0.4))
    assert (report.results.threats, claim.estimate) == ([], run(a, lists(2, 0.4))[1].estimate)


@pytest.mark.parametrize(("rate", "expected"), [(0.4, "cannot tell"), (0.95, "better")])
def test_a_cut_of_some_users_lists_is_made_in_the_others_too(run, rate, expected):
    a = lists(1, 0.4)
    report, claim, _ = run(a[(a.user % 3 == 0) | (a.index % LENGTH < 3)], lists(2, rate))
    assert claim.is_significant and claim.verdict == expected
    assert report.results.threats[0].finding.startswith("many lists of A stop at rank 3")


def test_lists_that_run_out_or_are_short_in_every_system_are_no_cut(run):
    a, b = lists(1, 0.3), lists(2, 0.6)
    is_shown = (a.user % 3 == 0) | (a.index % LENGTH < 5)
    for pair in (a[a.index % LENGTH <= a.user % 15], b), (a[is_shown], b[is_shown]):
        report, _, gate = run(*pair)
        assert (report.results.threats, gate) == ([], "pass")


@pytest.mark.parametrize(("judged", "expected"), [(1, "inconclusive"), (2, "inconclusive"), (3, "pass")])
def test_no_gate_passes_while_the_latest_lists_have_no_truth(written, judged, expected):
    def weekly(table, weeks=3):
        return pd.concat(table.assign(period=f"2026-W1{week}") for week in range(weeks))

    report = written(
        [*ONLY, "monitoring"],
        truth=weekly(TRUTH, judged),
        items=CATALOGUE,
        systems={"A": weekly(lists(1, 0.3)), "B": weekly(lists(2, 0.6))},
        metrics=["hit@10"],
        gates=GATE,
    )
    assert report.pages["gates"].facts.verdict == expected


def test_a_win_over_lists_that_are_upside_down_is_withheld(run):
    def best_first(seed, rate):
        table = lists(seed, rate)
        return table.iloc[np.lexsort((table.item != table.user, table.user))]

    a, b = best_first(1, 0.5), best_first(2, 0.5)
    assert not run(a, b, metrics=["rr"])[0].results.threats
    _, claim, gate = run(a[::-1], b, metrics=["rr"])
    assert (names(claim), gate) == (["wrong-lists"], "inconclusive")
    # Neither way up would these lists match the other's.
    assert run(best_first(1, 0.3)[::-1], best_first(2, 0.7), metrics=["rr"])[1].verdict == "better"


@pytest.mark.parametrize(
    ("ties", "rate", "expected"),
    [(None, 0.4, "cannot tell"), (None, 0.9, "better"), ("random", 0.4, "better")],
)
def test_a_win_over_saturated_scores_must_hold_however_the_ties_fall(run, ties, rate, expected):
    def best_first(seed, rate):
        return lists(seed, rate).sort_values(["user", "item"])

    # One score in each list is below the rest, and is not written last.
    a = best_first(1, 0.4).assign(score=np.tile([1, 0.5, *[1] * (LENGTH - 2)], USERS))
    settings = {"metrics": ["rr"]} | ({"ties": ties} if ties else {})
    report, claim, _ = run(a, best_first(2, rate).assign(rank=np.tile(range(LENGTH), USERS)), **settings)
    assert [threat.name for threat in report.results.threats] == ([] if ties else ["tied-scores"])
    assert claim.verdict == expected


@pytest.mark.parametrize(("by_value", "expected"), [(True, ["missing-scores"]), (False, [])])
def test_a_few_missing_scores_matter_if_they_are_the_zeros(written, by_value, expected):
    rng = np.random.default_rng(0)
    a, b = (rng.random(USERS) * (rng.random(USERS) > 0.07) for _ in range(2))
    b[b == 0 if by_value else rng.random(USERS) < 0.07] = np.nan
    report = written(ONLY, scores=pd.DataFrame({"user": range(USERS), "A": a, "B": b}))
    assert [threat.name for threat in report.results.threats] == expected


def test_users_lost_under_one_seed_count_although_another_has_them(written):
    rng = np.random.default_rng(0)
    scores = pd.DataFrame({"user": np.tile(range(USERS), 4), "seed": np.repeat(range(4), USERS)})
    scores["A"], scores["B"] = rng.random((2, len(scores)))
    scores.loc[scores.B < 0.2, "B"] = np.nan
    assert [threat.name for threat in written(ONLY, scores=scores).results.threats] == ["missing-scores"]


@pytest.mark.parametrize(("rate", "expected"), [(0.4, "cannot tell"), (0.95, "better")])
def test_a_win_over_padded_lists_must_hold_with_all_cut_alike(run, rate, expected):
    a = lists(1, 0.4)
    a["item"] = a["item"].where(a.groupby("user").cumcount() < 5, -1)
    assert run(a, lists(2, rate))[1].verdict == expected
