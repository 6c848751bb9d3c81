import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from recreport import stats
from recreport.errors import UserError
from recreport.explanations.analyses.cases import choose_cases
from recreport.explanations.analyses.pooled import pooled_estimate
from recreport.explanations.analyses.showing import HIDDEN, draw_path
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.measures.scores import score_explanations

SECTIONS = [f"explanation-{name}" for name in ("text", "lists", "counterfactual", "cases")]


@pytest.fixture
def report(written):
    return lambda options=None, **settings: written(SECTIONS, explanation_options=options, **settings)


def everything(found):
    return str(found.sections) + str(found.results.sections)


def table(**columns):
    size = max(len(column) for column in columns.values() if isinstance(column, list))
    return pd.DataFrame({"user": [f"person{n}" for n in range(size)], "item": "x"} | columns)


def pairs(lists):
    return pd.DataFrame(
        [(user, item) for user, items in lists.items() for item in items], columns=["user", "item"]
    )


def test_a_study_of_explanations_alone(report):
    good, bad = ["very quiet room"] * 30, ["very quiet room", "bad food", ""] * 10
    found = report(
        explanations={"Bad": table(text=bad, reference=good), "Good": table(text=good, reference=good)}
    )
    assert found.row("rouge-1", "mean", "Bad").value == pytest.approx(1 / 3)
    assert found.row("usr", "corpus", "Bad").value == pytest.approx(0.1)
    gain = found.row("bleu-1", "corpus-difference", "Good", versus="Bad")
    assert gain.value == pytest.approx(1 - np.exp(1 - 90 / 50) * 30 / 50)
    assert 0 < gain.low < gain.value < gain.high
    assert "clearly better" in found.text("summary")
    assert "10 for Bad" in found.text("summary")


def test_one_explanation_is_no_crash(report):
    found = report(explanations={"A": table(text=["nice pool"], reference="a pool", true_features="pool")})
    assert np.isnan(found.row("fd", "corpus", "A").value)
    assert found.row("feature-f1", "mean", "A").value == 1


def test_systems_that_explain_different_items_are_paired_by_user(report):
    a = table(features=["p"] * 20, true_features="p|q")
    found = report(explanations={"A": a, "B": a.assign(item="y", features="p|q")})
    assert found.row("feature-recall", "mean-difference", "B", versus="A")[7:] == pytest.approx(
        (0.5, 0.5, 0.5, 20), abs=0.3
    )
    assert "paired by user alone" in found.text("explanation-text")


def test_subgroups_find_a_planted_gap_and_hide_small_groups(report):
    texts = ["a b c d"] * 40 + ["a b x y", "a x y z"] * 20 + ["z"]
    users = table(kind=["first"] * 40 + ["second"] * 40 + ["lone"]).drop(columns="item")
    found = report(
        explanations={"A": table(text=texts, reference="a b c d")}, users=users, user_groups=["kind"]
    )
    groups = found.results.rows.select(
        "mean", measure="rouge-l", group=found.results.sections[SECTIONS[0]]["about"]["groups"]["kind"]
    )
    assert sorted(row.n for row in groups) == [40, 41]
    assert "clearly lower" in found.text("explanation-text")


def test_cases_withhold_users_and_keep_markup_as_text(report):
    explanations = {
        "A": table(
            text=["<b>pool</b> {{< env HOME >}} |"] * 6, reference="my secret pool", true_features="pool"
        ),
        "B": table(text=["pool"] * 6, evidence="Private Film|Other", weights="0.2|0.7"),
        "C": table(
            text=["spa"] * 6, paths=[f"person{n} -saw-> Private Film -by-> Scott -made-> x" for n in range(6)]
        ),
    }
    withheld, quoted = (
        report({"quote-users": quoting}, explanations=explanations) for quoting in (False, True)
    )
    for private in "secret", "Private Film":
        assert private not in everything(withheld)
        assert private in everything(quoted)
    assert not re.search(r"person\d", everything(quoted))
    cases = withheld.sections["explanation-cases"].body
    assert "[pool]{.mark}" in cases
    assert "Scott" in cases
    assert "<b>" not in cases and "{{<" not in cases


@pytest.mark.parametrize(
    ("path", "nodes"),
    [
        ("ann > Alien > Scott > x", ["a user", HIDDEN, "Scott", "x"]),
        ("ann -> saw -> Alien -> like -> x", ["a user", HIDDEN, HIDDEN, "like", "x"]),
        ("x → Scott → Alien → ann", ["x", "Scott", HIDDEN, "a user"]),
        ("ann --saw--> Sci-Fi Night -[seen by]-> user_9 -saw-> x", ["a user", HIDDEN, "a user", "x"]),
        ("Alien > Scott > Gladiator > x", [HIDDEN, HIDDEN, "Gladiator", "x"]),
    ],
)
def test_paths_name_no_user_and_no_history(path, nodes):
    assert [node for _, node in draw_path(path, pa.array(["ann"]), "x", quoting=False)] == nodes


def test_cases_follow_the_rule():
    merit = np.array([3, 9, 0, 5, 7, 1, 4, 8, 2, 6.0])
    chosen = choose_cases(merit, 2, np.random.default_rng(0))
    assert {kind: merit[at].tolist() for kind, at in chosen.items()} == {
        "best": [9, 8],
        "typical": [5, 4],
        "worst": [0, 1],
    }


def test_mep_and_mer_from_a_table(report):
    found = report(
        {"top": 2, "explainable": pairs({"u": "aqzs", "v": "b"})},
        truth=pairs({"u": "a", "v": "a", "w": "a"}),
        train=pairs({"u": "s"}),
        systems={"A": pairs({"u": "aqz", "v": "ab", "w": "a"})},
        explanations={"A": pairs({"u": "aq", "v": "z"}).assign(text=["why", "", "why"])},
    )
    assert found.row("mep", "mean", "A").value == pytest.approx((1 + 1 / 2 + 0) / 3)
    assert found.row("mer", "mean", "A")[7::3] == pytest.approx(((2 / 3 + 1) / 2, 2))
    assert found.row("fidelity", "corpus", "A").value == pytest.approx(3 / 5)
    assert found.row("own-fidelity", "corpus", "A").value == pytest.approx(1 / 5)


def test_own_fidelity_needs_no_training_set(report):
    explanations = {"A": pairs({"u": "ab"}).assign(evidence=["s", ""])}
    found = report(truth=pairs({"u": "a"}), systems={"A": pairs({"u": "abcd"})}, explanations=explanations)
    assert "A itself explains 25" in found.text("explanation-lists")


def test_mep_from_neighbourhoods(report):
    # u's two nearest are v and w, who both have c; only v has d, and only the distant x has e.
    found = report(
        {"neighbours": 2, "explainable-above": 0.5},
        truth=pairs({"u": "c"}),
        train=pairs({"u": "ab", "v": "abcd", "w": "abc", "x": "aefgh"}),
        systems={"A": pairs({"u": "cdef"})},
        explanations={"Other": table(text=["why"])},
    )
    assert found.row("mep", "mean", "A").value == 1 / 4
    assert found.row("mer", "mean", "A").value == 1


def test_logged_lists_give_necessity_sufficiency_and_shift(report):
    lists = {
        "u": {"original": "a|b", "without": "b|c", "only": "a|c"},
        "v": {"original": "a|b", "without": "b|a", "only": "a|b"},
        "w": {"original": "b|c", "without": "c|d", "only": "c|d"},
    }
    logged = pd.DataFrame(
        [(user, "a", *entry) for user, entries in lists.items() for entry in entries.items()],
        columns=["user", "explained", "condition", "items"],
    )
    found = report(
        truth=pairs({"u": "a", "v": "a"}),
        systems={"A": pairs({"u": "ab", "v": "ab"})},
        metrics=["rr"],
        explanations={"A": {"counterfactuals": logged}},
    )
    assert [found.row(name, "mean", "A").value for name in ("pn", "ps")] == [0.5, 1]
    assert found.row("fns", "corpus", "A").value == pytest.approx(2 / 3)
    assert found.row("performance-shift", "corpus", "A").value == pytest.approx((2 - 0.5) / 2)
    assert found.row("counterfactuals", "not-recommended", "A").value == 1


def test_a_plugged_in_model_is_tested_on_features_found_in_text(report, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Model:\n"
        "    def inputs(self, user): return ['Pool', 'spa', 'gym', 'bar']\n"
        "    def recommend(self, user, inputs, length): return ['x' if 'Pool' in inputs else 'y']\n"
        "class Deaf(Model):\n"
        "    def recommend(self, user, inputs, length): return ['x']\n"
    )
    texts = table(text=["A fine pool."] * 75 + ["A spa."] * 25 + [""] * 25, true_features="pool|spa")
    found = report(
        explanations={
            name: {"table": texts, "model": f"mine.{name}", "module": tmp_path / "mine.py"}
            for name in ("Model", "Deaf")
        }
    )
    assert found.row("pn", "mean", "Model").value == found.row("ps", "mean", "Model").value == 0.75
    assert found.row("pn", "mean-difference", "Model", versus="random explanation").low > 0.3
    assert found.row("counterfactuals", "fidelity", "Model").value == 0.8
    assert found.row("pn", "mean", "Deaf") is None
    assert "Deaf ignores its inputs" in found.text("explanation-counterfactual")


def test_the_simulated_study_recovers_what_was_planted(report, monkeypatch):
    pytest.importorskip("lenskit")
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    found = report(
        {"sample": 60},
        data={"simulated": {"users": 200, "items": 100, "activity": 20}},
        systems={"Pop": {"lenskit": "pop"}, "IKNN": {"lenskit": "iknn"}},
        explanations={name: {"simulated": name} for name in ("generic", "item", "personal")}
        | {"Pop": "history", "IKNN": "history"},
    )
    generic, item, personal = (
        found.row("feature-f1", "mean", name) for name in ("generic", "item", "personal")
    )
    assert generic.high < item.low and item.high < personal.low
    assert found.row("ps", "mean-difference", "IKNN", versus="random explanation").low > 0
    assert "Pop ignores history" in found.text("explanation-counterfactual")
    assert list(found.sections)[1:] == SECTIONS


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": {"primary": "rogue-l"}}, "Did you mean 'rouge-l'"),
        ({"baseline": "Bee"}, "'Bee' has no explanations"),
        ({"explanations": {"A": "history"}}, "trains with LensKit"),
        ({"explanations": "simulated"}, "data: simulated"),
    ],
)
def test_settings_that_cannot_be_met(report, settings, message):
    with pytest.raises(UserError, match=message):
        report(**{"explanations": {"A": table(text=["a"], reference="a")}} | settings)


def test_pooled_intervals_cover():
    rng = np.random.default_rng(0)
    texts, references = ([" ".join(map(str, row)) for row in rng.zipf(1.8, (20_000, 7))] for _ in range(2))
    system = Explanations(np.ones(len(texts), bool), pa.array(texts))
    explained = ExplainedPairs(
        {"A": system}, reference=pa.array(references), vocabulary=pa.array(map(str, range(2, 200)))
    )
    pooled = score_explanations(explained)["A"].pooled
    samples = [rng.choice(len(texts), 300, replace=False) for _ in range(300)]
    for name in "bleu-4", "usr", "fcr", "fd":
        found = [
            pooled_estimate(pooled[name].over(rows, rows), stats.Design(), (0, np.inf)) for rows in samples
        ]
        truth = np.mean([estimate.value for estimate in found])
        assert np.mean([estimate.low <= truth <= estimate.high for estimate in found]) > 0.92, name
        assert np.mean([e.high - e.low for e in found]) < 7 * np.std([e.value for e in found]), name


def test_supplied_evidence_is_tested_on_the_trained_system_of_its_name(report, monkeypatch):
    pytest.importorskip("lenskit")
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    # Only a is ever consumed with x, so it is the whole reason for recommending x to u.
    data = pairs({"u": "abx", "v": "ax", "w": "bc"})

    def tested(evidence):
        found = report(
            data=data,
            split={"test": pairs({"u": "x"})},
            systems={"IKNN": {"lenskit": "item-knn"}},
            explanations={"IKNN": pairs({"u": "x"}).assign(evidence=evidence)},
        )
        return [found.row(name, "mean", "IKNN").value for name in ("pn", "ps")]

    assert tested("a") == [1, 1]
    assert tested("b") == [0, 0]


def test_item_knn_beats_the_control_on_movielens(report, real_data, monkeypatch):
    pytest.importorskip("lenskit")
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    found = report(
        {"sample": 100},
        data=real_data("ml-100k"),
        split={"users": 100},
        systems={"IKNN": {"lenskit": "item-knn"}},
        explanations={"IKNN": "history"},
    )
    assert found.row("pn", "mean-difference", "IKNN", versus="random explanation").low > 0.05


def test_a_users_repeated_explanations_add_no_precision(report):
    once = table(text=["a b c", "a x y", "x y z"] * 20, reference="a b c")
    often = pd.concat([once.assign(item=item) for item in range(10)])
    widths = [
        (row := report(explanations={"A": rows}).row("bleu-1", "corpus", "A")).high - row.low
        for rows in (once, often)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_mep_pools_repetitions_and_own_fidelity_keeps_to_the_first(report):
    def twice(first, second):
        return pd.concat([pairs(first).assign(repetition=1), pairs(second).assign(repetition=2)])

    found = report(
        {"top": 2, "explainable": pairs({"u": "ab", "v": "a"})},
        truth=twice({"u": "a", "v": "a"}, {"u": "b"}),
        train=twice({"u": "s"}, {"u": "a"}),
        systems={"A": twice({"u": "ab", "v": "ab"}, {"u": "ad"})},
        explanations={"A": pairs({"u": "a"}).assign(text="why")},
    )
    assert found.row("mep", "mean", "A")[7::3] == pytest.approx(((1 + 1 / 2 + 0) / 3, 3))
    assert found.row("own-fidelity", "corpus", "A")[7::3] == (1 / 4, 2)


def test_an_arm_is_not_blamed_for_the_other_arms_users(report):
    everyone = pairs(dict.fromkeys(range(60), "a"))
    arms = {"A": pairs(dict.fromkeys(range(30), "ab")), "B": pairs(dict.fromkeys(range(30, 60), "bca"))}
    found = report({"explainable": everyone, "top": 2}, truth=everyone, systems=arms, paired=False)
    assert found.row("mer", "mean", "A")[7::3] == (1, 30)
    assert found.row("mep", "mean-difference", "B", versus="A").value == -0.5
    assert "clearly worse" in found.text("explanation-lists")


def test_two_bleus_of_zero_are_not_known_to_be_equal(report):
    said = {"A": "a b x d e", "B": "a y c z e"}
    found = report(
        explanations={s: table(text=[text] * 12, reference="a b c d e") for s, text in said.items()}
    )
    assert all(found.row("bleu-4", "corpus", system).high > 0.3 for system in "AB")
    difference = found.row("bleu-4", "corpus-difference", "B", versus="A")
    assert difference.value == 0 and difference.low < -0.3 and difference.high > 0.3
