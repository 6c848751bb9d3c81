import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from recreport.errors import UserError
from recreport.explanations.measures.counterfactual import ignores_inputs, score_probes
from recreport.explanations.models.asking import Examiner, load_model
from recreport.explanations.settings import Explainer, ExplanationOptions
from recreport.study.training import LensKitSystem, Simulator
from recreport.training.recipes import recipe_for
from recreport.training.simulator import simulate


class Additive:
    """An item's score is its base plus what each remaining feature adds."""

    adds = {"a": {"pool": 9}, "b": {"pool": 1, "spa": 3, "gym": 3}, "c": {}, "d": {}}  # noqa: RUF012
    base = {"a": 0, "b": 0, "c": 5, "d": 2}  # noqa: RUF012

    def inputs(self, user):
        return ["pool", "spa", "gym", "bar"]

    def recommend(self, user, inputs, length):
        scores = {
            item: self.base[item] + sum(self.adds[item].get(f, 0) for f in inputs) for item in self.base
        }
        return sorted(scores, key=scores.get, reverse=True)[:length]


def examine(model, explanations, **options):
    examiner = Examiner("A", model, ExplanationOptions.model_validate({"top": 2, **options}), 1)
    return examiner.examine([("u", item, dict.fromkeys(parts)) for item, parts in explanations], "", False)


def test_known_necessity_and_sufficiency():
    explanations = [
        ("a", ["Pool"]),
        ("a", ["bar"]),
        ("b", ["spa"]),
        ("b", ["pool"]),
        ("a", []),
        ("d", ["spa"]),
    ]
    result = examine(Additive(), explanations)
    scored = score_probes(result.probes, None)
    assert scored.each["pn"].tolist() == [1, 0, 1, 0]
    assert scored.each["ps"].tolist() == [1, 0, 1, 0]
    assert ([probe.user for probe in result.unexplained], result.not_recommended) == (["u"], 1)
    assert not ignores_inputs(result.probes)


def test_the_control_is_a_random_explanation_of_the_same_size():
    examiner = Examiner("A", Additive(), ExplanationOptions(top=2, sample=1000), 1)
    probes = examiner.examine([(str(user), "a", {"pool": None}) for user in range(1000)], "", False).probes
    scored = score_probes(probes, None)
    # One draw in four is the pool.
    assert scored.each["pn-random"].mean() == pytest.approx(0.25, abs=0.04)
    assert scored.each["ps-random"].tolist() == scored.each["pn-random"].tolist()
    rows = np.arange(1000)
    assert scored.pooled["fns"].over(rows, rows).value == 1


def test_explanations_that_name_no_input_are_refused():
    with pytest.raises(UserError, match=r"name nothing that its model takes.*'view'.*'pool'"):
        examine(Additive(), [("a", ["view"])])


def test_a_models_own_error_is_a_message(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Model:\n"
        "    def inputs(self, user): return {1: []}[user]\n"
        "    def recommend(self, user, inputs, length): return []\n"
        "    def explain(self, user, item): return []\n"
    )
    model = load_model("A", Explainer.model_validate({"model": "mine.Model"}, context={"folder": tmp_path}))
    with pytest.raises(UserError, match=r"failed with KeyError: 'u' \(ids are passed as text\)"):
        examine(model, [("a", ["pool"])])
    with pytest.raises(UserError, match="Did you mean 'Model'"):
        load_model("A", Explainer.model_validate({"model": "mine.Modle"}, context={"folder": tmp_path}))


@pytest.fixture(scope="module")
def rows():
    return simulate(Simulator(users=150, items=120, activity=15), 1).interactions


def history_probes(rows, scorer, sample=60, **config):
    pytest.importorskip("lenskit")
    from recreport.explanations.models.history import try_histories

    recipe = recipe_for("A", LensKitSystem.model_validate({"lenskit": scorer, "config": config}))
    users = rows["user"].unique().cast(pa.string()).to_pylist()
    return try_histories(recipe, rows, 1, users, None, ExplanationOptions(sample=sample), 1)


@pytest.mark.parametrize("scorer", ["item-knn", "implicit-mf"])
def test_lenskit_explanations_beat_the_control_and_removed_items_stay_out(rows, scorer):
    probes = history_probes(rows, scorer).probes
    each = score_probes(probes, None).each
    assert each["pn"].mean() > each["pn-random"].mean() + 0.1
    assert each["ps"].mean() > each["ps-random"].mean() + 0.1
    seen = set(zip(*(rows[name].cast(pa.string()).to_pylist() for name in ("user", "item")), strict=True))
    assert all((probe.user, part) in seen for probe in probes for part in probe.explanation)
    assert not any((t.user, item) in seen for t in probes for items in t.lists.values() for item in items)


@pytest.mark.parametrize("scorer", ["lenskit.knn.ItemKNNScorer", "biased-mf"])
def test_the_original_list_is_the_one_that_was_evaluated(rows, scorer):
    probes = history_probes(rows, scorer, 10).probes
    from recreport.training import pipelines

    recipe = recipe_for("A", LensKitSystem.model_validate({"lenskit": scorer}))
    users = pa.array([int(probe.user) for probe in probes])
    lists = pipelines.top_lists(recipe, pipelines.train(recipe, rows, 1), users, 10)
    assert probes
    assert [item for probe in probes for item in probe.lists["original"]] == list(
        map(str, lists["item"].to_pylist())
    )


def test_a_factor_model_does_not_fall_back_on_the_stored_user(rows):
    firsts = np.unique(rows["user"], return_index=True)[1]
    probes = history_probes(rows.take(firsts), "implicit-mf", 10, user_embeddings="prefer").probes
    assert probes
    assert all(probe.lists["without"] == [] for probe in probes)


def test_models_that_cannot_be_tested_are_told_apart(rows):
    assert ignores_inputs(history_probes(rows, "popular", 10).probes)
    assert not history_probes(rows, "random", 10).repeatable


def test_logged_repetitions_are_pooled_and_their_spread_widens_the_interval(written):
    def necessity(shares):
        lines = [
            (repetition, f"u{repetition}-{user}", "a", "without", "b" if user < 40 * share else "a")
            for repetition, share in enumerate(shares)
            for user in range(40)
        ]
        lists = pd.DataFrame(lines, columns=["repetition", "user", "explained", "condition", "items"])
        report = written(["explanation-counterfactual"], explanations={"A": {"counterfactuals": lists}})
        return report.row("pn", "mean", "A")

    steady, varying = necessity([0.5] * 4), necessity([0.1, 0.9] * 2)
    assert (steady.value, steady.n) == (varying.value, varying.n) == (0.5, 160)
    assert varying.high - varying.low > 2 * (steady.high - steady.low)


def test_each_repetitions_model_is_asked(trained):
    report = trained(
        ["explanation-counterfactual"],
        systems={"KNN": {"lenskit": "item-knn"}},
        split={"repetitions": 2},
        explanations={"KNN": "history"},
        explanation_options={"sample": 31},
    )
    assert report.row("counterfactuals", "fidelity", "KNN").n == 31
    assert report.row("performance-shift", "corpus", "KNN").n == report.row("pn", "mean", "KNN").n
    assert "pools 2 runs" in report.text("explanation-counterfactual", "methods")
