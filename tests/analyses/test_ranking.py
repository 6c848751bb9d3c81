import csv
import re

import numpy as np
import pandas as pd
import pytest

from recreport.results import SOME

CORE = ["estimates", "distribution", "differences", "subgroups"]


def scores(**systems):
    parts = [pd.DataFrame({"system": name, "user": range(len(v)), "rr": v}) for name, v in systems.items()]
    return pd.concat(parts)


def test_the_case_study_gives_every_expected_row(written, real_data):
    folder = real_data("case-study")
    with (folder / "expected.csv").open() as stream:
        expected = list(csv.DictReader(stream))
    report = written(
        truth=folder / "test.csv",
        systems={name: folder / f"recs-{name}.parquet" for name in ("Pop", "IKNN", "IALS")},
        users=folder / "users.csv",
        items=folder / "items.csv",
        baseline="IKNN",
        metrics=list(dict.fromkeys(row["measure"] for row in expected if row["measure"] != "exposure")),
        user_groups=["gender"],
        item_groups=["genres"],
    )
    for row in expected:
        value = float(row.pop("value"))
        assert report.row(**row).value == pytest.approx(value, rel=1e-6, abs=0), row
    summary = report.text("summary")
    assert (
        "Too close to call. IALS scores 8% higher than IKNN on RBP(0.8) (95% interval 0% to 17%)" in summary
    )
    assert "46% of users gain and 39% lose by more than 0.001" in summary


def test_identical_systems_tie(written):
    values = np.linspace(0, 1, 30)
    report = written(CORE, scores=scores(A=values, B=values))
    found = [
        report.row("rr", name, "B", versus="A").value for name in ("mean-difference", "tied", "t-test-p")
    ]
    assert found == [0, 1, 1]
    assert "how B compares with A on RR, because A and B are identical" in report.text("summary")


def test_users_who_all_score_zero_get_an_interval_and_a_sparkline(written):
    truth = pd.DataFrame({"user": range(20), "item": "a"})
    run = pd.DataFrame({"user": [*range(20), 99], "item": ["b"] * 20 + ["a"]})
    items = pd.DataFrame({"item": ["a", "b"]})
    report = written(truth=truth, systems={"A": run}, items=items, metrics="hit")
    mean = report.row("hit", "mean", "A")
    assert (mean.value, mean.low, mean.high) == (0, 0, pytest.approx(0.168, abs=0.001))
    assert any(cell.sparkline and cell.sparkline.spike == 1 for cell in report.displays["summary"].lines[0])
    assert all("nan" not in report.text(name).lower().split() for name in report.sections)


def test_a_winner_is_called_only_after_correction(written):
    rng = np.random.default_rng(0)
    base, noise = rng.uniform(0.3, 0.7, 200), rng.normal(size=200)
    noise = (noise - noise.mean()) / noise.std(ddof=1)
    # B's t is 2.1: enough alone, but not as one of two comparisons.
    report = written(
        CORE, scores=scores(A=base, B=base + 0.05 * (noise + 2.1 / 200**0.5), C=base + 0.05 * noise)
    )
    assert report.row("rr", "t-test-p", "B", versus="A").value < 0.05
    assert "Taken alone, that would be clear (95% interval" in report.text("summary")
    assert "clearly better" not in report.text("summary")


def test_lower_can_be_better(written):
    base = np.linspace(0.4, 0.9, 40)
    report = written(CORE, scores=scores(A=base, B=base * 0.8), lower_is_better="rr")
    assert "clearly better" in report.text("summary")
    assert report.row("rr", "helped", "B", versus="A").value == 1


def test_a_planted_gap_and_its_closing_reach_page_one(written):
    rng = np.random.default_rng(1)
    is_new = np.arange(600) < 200
    base = rng.uniform(0.4, 0.6, 600)
    report = written(
        CORE,
        scores=scores(A=base - 0.2 * is_new, B=base + rng.normal(0, 0.02, 600)),
        users=pd.DataFrame({"user": range(600), "tenure": np.where(is_new, "new", "old")}),
        user_groups="tenure",
    )
    gap = report.row("rr", "gap", "A", group="tenure=new")
    assert gap.low < -0.2 < gap.high
    assert f"Under A, users whose tenure is new score {-gap.value:.3f} less" in report.text("summary")
    change = report.row("rr", "gap-change", "B", versus="A", group="tenure=new")
    assert re.search(rf"B (narrows|closes) that gap.* by {change.value:.3f}", report.text("summary"))


def test_a_group_that_gains_less_is_said_to_fall_behind_and_not_to_be_hurt(written):
    is_new = np.arange(600) < 200
    base = np.random.default_rng(1).uniform(0.3, 0.4, 600) - 0.1 * is_new
    report = written(
        CORE,
        scores=scores(A=base, B=base + np.where(is_new, 0.1, 0.3) + 0.01 * np.sin(np.arange(600))),
        users=pd.DataFrame({"user": range(600), "tenure": np.where(is_new, "new", "old")}),
        user_groups="tenure",
    )
    assert "B widens that gap by 0.200" in report.text("summary")
    assert "worse" not in report.text("summary")


def test_a_gap_that_follows_the_number_of_relevant_items_says_so(written):
    sizes = np.where(np.arange(100) < 50, 1, 4)
    truth = pd.DataFrame(
        [(u, i) for u, size in enumerate(sizes) for i in range(size)], columns=["user", "item"]
    )
    lists = pd.DataFrame([(u, i, (i + u % 2) % 6 + 1) for u in range(100) for i in range(6)])
    report = written(
        CORE,
        truth=truth,
        systems={"A": lists.set_axis(["user", "item", "rank"], axis=1)},
        users=pd.DataFrame({"user": range(100), "use": np.where(sizes == 1, "light", "heavy")}),
        user_groups="use",
    )
    assert "fewer relevant items to find (1.0 against 4.0 on average)" in report.text("summary")


def lists_that_hit(rng, chance):
    """Ten relevant items for each user, each recommended with that user's chance."""
    hit = rng.random((len(chance), 10)) < chance[:, None]
    item = np.where(hit, np.arange(10), np.arange(10, 20))
    return pd.DataFrame({"user": np.repeat(np.arange(len(chance)), 10), "item": item.ravel()})


@pytest.mark.parametrize(("lift", "sentence"), [(0, "does not clearly depend"), (0.4, "serve badly")])
def test_who_gains_is_not_regression_to_the_mean(written, lift, sentence):
    rng = np.random.default_rng(2)
    chance = rng.uniform(0.1, 0.9, 1500)
    systems = {"A": lists_that_hit(rng, chance), "B": lists_that_hit(rng, chance + lift * (1 - chance))}
    report = written(CORE, truth=lists_that_hit(rng, np.ones(1500)), systems=systems, metrics="recall")
    assert sentence in report.text("differences")


def test_adding_a_system_changes_no_other_estimate(written, example):
    fewer = written(CORE, **example | {"systems": dict(list(example["systems"].items())[:2])})
    more = written(CORE, **example | {"comparisons": "all"})
    kept = [row for row in fewer.results.rows.all() if row.system and not row.statistic.endswith("-adjusted")]
    assert len(kept) > 500
    assert repr(kept) == repr([more.results.rows.get(row) for row in kept])
    assert more.row("rr", "mean-difference", "SVD", versus="ItemKNN")


def test_only_people_with_a_score_count_towards_a_group(written):
    frame = scores(A=np.linspace(0, 1, 60), B=np.linspace(1, 0, 60)).reset_index(drop=True)
    frame["plan"] = np.array(["free", "paid", "trial"])[frame.user // 20]
    frame.loc[(frame.system == "B") & (frame.user > 41), "rr"] = np.nan
    rows = written(CORE, scores=frame, user_groups=["plan"]).results.rows
    assert [(row.group, row.n) for row in rows.select("mean", system="B", group=SOME)] == [
        ("plan=paid", 20),
        ("plan=free or other", 22),
    ]


def test_a_secondary_measure_that_few_of_a_group_have_is_not_broken_down(written):
    frame = scores(A=np.linspace(0, 1, 40)).assign(plan=["free", "paid"] * 20)
    frame["spend"] = frame.rr.where((frame.plan == "paid") | (frame.user == 2))
    rows = written(CORE, scores=frame, user_groups=["plan"]).results.rows
    assert {row.measure for row in rows.select("mean", group=SOME)} == {"rr"}


def test_the_verdict_quotes_no_means_that_are_over_different_users(written):
    base = np.linspace(0, 1, 40)
    partial = scores(A=base, B=np.where(base < 0.5, base * 1.1 + 0.01, np.nan))
    report = written(CORE, scores=partial, accept={"missing-scores": "B serves only these users."})
    assert report.row("rr", "mean", "B").value < report.row("rr", "mean", "A").value
    headline = report.text("estimates", "headline")
    assert "against A's, on the 20 users that both have a value for: clearly better" in headline


@pytest.mark.parametrize(
    ("name", "word"), [("RMSE", "worse"), ("latency_ms", "worse"), ("glossary", "higher")]
)
def test_more_of_an_error_is_worse(written, name, word):
    base = np.linspace(0, 1, 40)
    report = written(CORE, scores=scores(A=base, B=2 * base).rename(columns={"rr": name}))
    assert f"clearly {word}" in report.text("estimates", "headline")
