import pandas as pd
import pytest

SECTIONS = ["estimates", "draws", "exposure", "expected-exposure"]


def test_worked_example_with_unequal_draws(written, frame):
    truth = frame(*["abc"] * 12, ranked=False, rating=[2, 1, 1] * 12)
    lists = [frame(*[items] * 12, sample=at) for at, items in enumerate(["abdce", "cadbe"] * 2)]
    run = pd.concat(lists).query("sample < 2 or user < 6")
    items = pd.DataFrame({"item": list("abcde"), "kind": list("xyyxy")})
    report = written(
        SECTIONS, truth=truth, systems={"S": run}, items=items, item_groups="kind", exposure={"graded": True}
    )
    expected = {
        ("ee-l", ""): 0.050126,
        ("ee-d", ""): 2.389244,
        ("ee-r", ""): 2.400296,
        ("ee-d-normalised", ""): 0.588635,
        ("ee-l", "kind"): 0.012545,
    }
    found = {(name, group): report.row(name, "mean", "S", group=group).value for name, group in expected}
    assert found == pytest.approx(expected, abs=1e-6)
    assert "S has 2 to 4 sampled lists" in report.text("draws")


def test_spread_over_draws(written, small, frame):
    run = pd.concat([frame(*["ac"] * 20, sample=1), frame(*["ca"] * 20, sample=2)])
    report = written(SECTIONS, **small | {"systems": small["systems"] | {"S": run}}, metrics="rr")
    statistics = ("mean", "draw-min", "draw-max", "draw-sd", "draw-sd-of-mean")
    assert [report.row("rr", name, "S").value for name in statistics] == pytest.approx(
        [0.75, 0.5, 1, 0.125**0.5, (0.125 / 20) ** 0.5]
    )
    assert report.row("rr", "draw-sd", "Fair") is None


def test_fixed_lists_get_differences_and_subgroups(written, small):
    users = pd.DataFrame({"user": range(20), "side": list("LR") * 10})
    report = written(SECTIONS, **small, users=users, user_groups="side")
    assert report.row("ee-l", "mean", "Fair", group="side=L").value == pytest.approx(0.02)
    assert report.row("ee-l", "mean-difference", "Fair", versus="Fixed").value == pytest.approx(0.02 - 1.82)
    assert report.row("ee-l", "helped", "Fair", versus="Fixed").value == 1
    assert "draws" not in report.sections


def test_trec_fair_ranking_through_a_studys_settings(written, real_data):
    folder = real_data("trec-fair-2020")
    qrels = pd.read_csv(folder / "qrels.tsv", sep="\t", names=["qid", "group", "doc_id", "relevance"])
    report = written(
        SECTIONS,
        truth=qrels.query("qid == 9087").drop(columns="group"),
        systems={"S": folder / "run_q9087.tsv"},
        items=folder / "merged-annotations-groups.csv",
        item_groups="group",
        patience=0.5,
        exposure={"model": "cascade", "stop": 0.5, "candidates": "judged", "membership": "full"},
    )
    expected = pd.read_csv(folder / "expeval_expected_q9087.csv", index_col="flags")
    for flags, group in (("-C -U", ""), ("-C -G -U", "group")):
        found = [report.row(name, "mean", "S", group=group).value for name in ("ee-d", "ee-r", "ee-l")]
        assert found == pytest.approx(expected.loc[flags].tolist()[1:], abs=1e-6)
