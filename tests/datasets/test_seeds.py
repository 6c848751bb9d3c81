"""Systems with different seeds, given as scores or as lists."""

import numpy as np
import pandas as pd
import pytest

import recreport

SECTIONS = ["estimates", "audit", "threats"]


def _runs(folder, write_lists, seeds):
    """The settings of a study of lists, and the same runs as per-user scores."""
    scores = []
    for system, own in seeds.items():
        for seed in own:
            write_lists(file := folder / f"{system}-{seed}.csv", 0.7 if system == "Ours" else 0.4)
            top = pd.read_csv(file).query("rank == 1")
            hit = (top.item == top.user % 60).astype(float)
            scores.append(pd.DataFrame({"system": system, "seed": seed, "user": top.user, "hit@1": hit}))
    systems = {system: f"{folder}/{system}-{{seed}}.csv" for system in seeds}
    return {"truth": folder / "test.csv", "systems": systems, "metrics": "hit@1"}, pd.concat(scores)


@pytest.mark.parametrize("layout", ["long", "wide", "requests"])
@pytest.mark.parametrize("seeds", [[42, 43, 44], [0], [2], [1, 3], [7, 8]])
def test_scores_give_what_lists_do(written, write_lists, tmp_path, seeds, layout):
    settings, scores = _runs(tmp_path, write_lists, {"BPR": seeds, "Ours": [1, 2, 3]})
    if layout == "wide":
        scores = scores.pivot(index=["user", "seed"], columns="system", values="hit@1").reset_index()
    elif layout == "requests":
        scores = scores.assign(request="r" + scores.user.astype(str))
    lists, scored = written(SECTIONS, **settings), written(SECTIONS, scores=scores, metrics="hit@1")
    for row in lists.results.rows.select(["mean", "mean-difference"], measure="hit@1"):
        same = scored.results.rows.get(row)
        assert (same.value, same.low, same.high) == pytest.approx((row.value, row.low, row.high))
    missing = scored.row("audit", "missing-scores", "BPR")
    assert (missing.value, missing.n) == (0, 120)


def test_the_audit_counts_a_user_once(written, write_lists, tmp_path):
    settings, scores = _runs(tmp_path, write_lists, {"Pop": [0], "BPR": [7, 8], "Ours": [1, 2, 3]})
    for file in tmp_path.glob("BPR-*.csv"):
        pd.read_csv(file).query("user < 90").to_csv(file, index=False)
    lists = written(SECTIONS, **settings)
    scored = written(SECTIONS, scores=scores.query("system != 'BPR' or user < 90"))
    for report, check in (lists, "requests-without-list"), (scored, "missing-scores"):
        row = report.row("audit", check, "BPR")
        assert (row.value, row.n) == (30, 120)
        assert "25% of users" in report.results.threats[0].finding
    assert [lists.row("audit", "list-length", name).n for name in settings["systems"]] == [120, 180, 360]


def test_seeds_are_lined_up_within_each_repetition(written, write_lists, tmp_path):
    _, scores = _runs(tmp_path, write_lists, {"Pop": [0], "BPR": [7, 8], "Ours": [1, 2, 3]})
    scores = scores.assign(repetition=np.where(scores.user < 60, 1, 2))
    report = written(SECTIONS, scores=scores)
    for system, mean in scores.groupby("system")["hit@1"].mean().items():
        assert report.row("hit@1", "mean", system).value == pytest.approx(mean)
        assert report.row("audit", "missing-scores", system).value == 0


def test_measures_of_the_catalogue_count_each_run_once(written, write_lists, tmp_path):
    settings, _ = _runs(tmp_path, write_lists, {"BPR": [1, 2], "Ours": [1, 2, 3]})
    sections = ["exposure", "catalogue-health", "expected-exposure"]
    both = written(sections, **settings)
    alone = written(sections, **settings | {"systems": {"BPR": settings["systems"]["BPR"]}})
    for key in ("exposure", "gini"), ("exposure", "share-outside"), ("exposure", "entropy"), ("ee-l", "mean"):
        ours, expected = both.row(*key, "BPR"), alone.row(*key, "BPR")
        assert (ours.value, ours.low, ours.high) == pytest.approx(
            (expected.value, expected.low, expected.high)
        )
    gini, other = (both.row("exposure", "gini", system).value for system in ("Ours", "BPR"))
    assert both.row("exposure", "gini-difference", "Ours", versus="BPR").value == pytest.approx(gini - other)
    assert both.row("exposure", "gini-lower-in", "Ours", versus="BPR").n == 2


def test_scoring_counts_each_user_once_however_many_seeds(write_lists, tmp_path):
    settings, scores = _runs(tmp_path, write_lists, {"BPR": [1, 2], "Ours": [1, 2, 3]})
    means = recreport.score(settings["truth"], settings["systems"], "hit@1")
    assert list(means.n) == [scores.user.nunique()] * 2
