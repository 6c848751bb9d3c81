import re

import numpy as np
import pandas as pd
import pytest

SECTIONS = ["estimates", "exposure", "catalogue-health", "expected-exposure", "randomising", "multisided"]


def test_catalogue_health(written, small, frame):
    train = frame(*["cd"] * 10, *["c"] * 5, *["e"] * 5, ranked=False)
    report = written(SECTIONS, **small, train=train, item_groups="genre", exposure={"top": 1})
    own = (10 * (15 + 10) / 2 + 5 * 15 + 5 * 5) / 20 / 20
    assert report.row("popularity@1", "lift", "Fixed").value == pytest.approx(0.75 / own - 1)
    assert report.row("exposure", "coverage@1", "Fair").value == 0.4
    assert report.row("exposure", "entropy", "Fair").value == pytest.approx(np.log(2))
    assert report.row("exposure", "head-share", "Fixed").value == pytest.approx(1 / 1.8)
    assert report.row("recall-tail@1", "mean", "Fair").value == 0.5
    assert "clearly better on RBP(0.8) and clearly more even" in report.text("catalogue-health")


def test_multisided_measures_equal_a_dense_calculation(written, frame):
    rng, letters = np.random.default_rng(0), np.array(list("abcdef"))
    shown, liked = (np.array([rng.permutation(6)[:size] for _ in range(25)]) for size in (6, 2))
    side, kind = np.arange(25) < 10, np.array([1, 0.5, 0.5, 0, 0, 0])
    report = written(
        ["multisided"],
        truth=frame(*letters[liked], ranked=False),
        systems={"S": frame(*letters[shown])},
        users=pd.DataFrame({"user": range(25), "side": np.where(side, "L", "R")}),
        items=pd.DataFrame({"item": letters, "kind": ["x", "x|y", "x|y", "y", "y", "y"]}),
        user_groups="side",
        item_groups="kind",
    )
    seen = 0.8 ** np.arange(6)
    exposure, target = seen[np.argsort(shown)], np.full((25, 6), seen[2:].mean())
    np.put_along_axis(target, liked, seen[:2].mean(), axis=1)
    users = {"i": np.eye(25), "g": np.array([side, ~side]), "a": np.ones((1, 25))}
    items = {"i": np.eye(6), "g": np.array([kind, 1 - kind])}
    for name, group in {
        "ii": "",
        "ig": "kind",
        "gi": "side",
        "gg": "side × kind",
        "ai": "",
        "ag": "kind",
    }.items():
        left, right = (
            blocks / blocks.sum(axis=1, keepdims=True) for blocks in (users[name[0]], items[name[1]])
        )
        expected = np.square(left @ (exposure - target) @ right.T).mean()
        assert report.row("multisided", name, "S", group=group).value == pytest.approx(expected, rel=1e-5), (
            name
        )
    cell = report.row("multisided", "excess", "S", group="side=L × kind=x")
    assert cell.value == pytest.approx(
        (exposure[side] @ kind).sum() / (target[side] @ kind).sum() - 1, rel=1e-5
    )


def test_shuffling_costs_nothing_where_order_says_nothing(written, frame):
    lists = ["abc", "bca", "cab"] * 10
    scored = frame(*lists, score=[3, 2, 1] * 30)
    systems = {"Blind": scored, "Sharp": frame(*["abc"] * 30)}
    items = pd.DataFrame({"item": list("abc")})
    report = written(["randomising"], truth=frame(*"a" * 30, ranked=False), systems=systems, items=items)
    assert report.row("rank-transpositions", "relevance-kept", "Blind").value == pytest.approx(1)
    assert report.row("plackett-luce", "relevance-kept", "Blind").value == pytest.approx(1, abs=0.1)
    assert report.row("rank-transpositions", "relevance-kept", "Sharp").high < 0.95
    assert report.row("plackett-luce", "ee-auc", "Sharp") is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lists", [["a"], ["a"] * 12, ["ab", "z"] * 6, ["zb"] + [""] * 11])
def test_degenerate_studies_read_cleanly(written, frame, lists):
    settings = {"truth": frame(*["ab"] * len(lists), ranked=False), "train": frame("a", ranked=False)}
    settings["items"] = pd.DataFrame({"item": ["a"], "kind": ["x"]})
    for systems in ({"A": frame(*lists)}, {"A": frame(*lists), "B": frame(*lists)}):
        report = written(
            [*SECTIONS, "providers"], **settings, systems=systems, item_groups="kind", providers="kind"
        )
        for name in report.sections:
            assert not re.search(r"\b(nan|inf|None)\b", report.text(name)), name
