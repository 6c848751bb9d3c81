import os
import subprocess
import sys

import pandas as pd
import pytest

from recreport.data import PLAIN, Scenario
from recreport.errors import UserError
from recreport.support.cache import PACKAGE
from recreport.training import training

IALS = {"lenskit": "ials", "config": {"embedding-size": 4, "epochs": 2}}
RATINGS = pd.DataFrame(
    [
        (user, item, 1 + (user + item) % 5)
        for user in range(1, 13)
        for item in range(1, 15)
        if user * item % 3
    ],
    columns=["user", "item", "rating"],
)


def lists(prepared, system="Pop", scenario=PLAIN):
    return pd.read_parquet(prepared.scenarios[scenario].lists[system].path)


def trained(capsys):
    return capsys.readouterr().err.count("recreport: trained")


def test_lists_are_lenskits_own(prepared):
    from lenskit import batch, topn_pipeline
    from lenskit.als import ImplicitMFScorer
    from lenskit.data import from_interactions_df
    from lenskit.training import TrainingOptions

    made = prepared(systems={"IALS": IALS}, seed=7)
    train, truth = (
        pd.read_parquet(s.path) for s in (made.scenarios[PLAIN].train, made.scenarios[PLAIN].truth)
    )
    pipeline = topn_pipeline(ImplicitMFScorer(embedding_size=4, epochs=2))
    pipeline.train(
        from_interactions_df(train.rename(columns={"user": "user_id", "item": "item_id"})),
        TrainingOptions(rng=7),
    )
    theirs = batch.recommend(pipeline, truth.user.unique().tolist(), 10, n_jobs=1).to_df()
    assert (
        lists(made, "IALS").values.tolist() == theirs[["user_id", "item_id", "rank", "score"]].values.tolist()
    )
    assert train.merge(truth, on=["user", "item"]).empty
    assert made.users and made.items and made.facts["simulated"]


def test_only_what_is_new_is_trained(prepared, capsys):
    first = prepared(split={"repetitions": 2})
    assert list(first.scenarios) == [Scenario(repetition="1"), Scenario(repetition="2")]
    assert trained(capsys) == 2
    more = prepared(split={"repetitions": 3}, systems={"IALS": IALS, "Renamed": {"lenskit": "popular"}})
    assert trained(capsys) == 4
    assert (
        more.scenarios[Scenario(repetition="2")].lists["Renamed"]
        == first.scenarios[Scenario(repetition="2")].lists["Pop"]
    )
    prepared(split={"repetitions": 2}, seed=1)
    assert trained(capsys) == 2


def test_an_interrupted_run_resumes(prepared, capsys, monkeypatch):
    def interrupt(message):
        if "2 of 3" in message:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "say", interrupt)
        prepared(split={"repetitions": 3})
    prepared(split={"repetitions": 3})
    assert trained(capsys) == 1


def test_splits_and_seeds_are_labelled_apart(prepared):
    made = prepared(split={"repetitions": 2, "seeds": 2}, systems={"IALS": IALS})
    one, reseeded, other = (
        made.scenarios[Scenario(repetition=f"{s}", seed=f"{n}")] for s, n in ((1, 1), (1, 2), (2, 1))
    )
    assert one.truth == reseeded.truth != other.truth
    assert not lists(made, "IALS", Scenario(repetition="1", seed="1")).equals(
        lists(made, "IALS", Scenario(repetition="1", seed="2"))
    )
    fixed = prepared(split={"last": 2, "repetitions": 2})
    assert [scenario.split for scenario in fixed.scenarios.values()] == ["1", "1"]


def test_a_file_of_test_rows_keeps_its_repetitions(prepared, tmp_path):
    RATINGS.to_csv(tmp_path / "ratings.csv", index=False)
    (tmp_path / "test.csv").write_text("repetition,user,item\n10,1,1\n10,2,1\n9,1,2\n")
    made = prepared(data="ratings.csv", split="test.csv")
    assert list(made.scenarios) == [Scenario(repetition="9"), Scenario(repetition="10")]
    assert len(pd.read_parquet(made.scenarios[Scenario(repetition="10")].train.path)) == len(RATINGS) - 2
    assert lists(made, scenario=Scenario(repetition="10"))[["user", "item"]].values.tolist() == [
        [1, 1],
        [2, 1],
    ]


def test_row_order_id_type_and_repeats_change_nothing(prepared):
    plain = prepared(data=RATINGS)
    shuffled = pd.concat([RATINGS, RATINGS[:5]]).sample(frac=1, random_state=0).astype({"user": str})
    again = prepared(data=shuffled)
    assert again.scenarios[PLAIN].lists == plain.scenarios[PLAIN].lists
    assert again.facts["data"]["repeated_rows_dropped"] == 5


def test_text_ids_train_and_unclicked_rows_do_not(prepared):
    clicks = RATINGS.assign(item="i" + RATINGS.item.astype(str), user="u" + RATINGS.user.astype(str))
    clicks = clicks.assign(click=(clicks.pop("rating") > 1).astype(int))
    made = prepared(data=clicks, systems={"IALS": IALS})
    assert made.facts["data"]["rows"] == clicks.click.sum()
    assert set(lists(made, "IALS").item) <= set(clicks.item)


def test_a_pipeline_file_or_object_equals_the_short_form(prepared, tmp_path):
    from lenskit import topn_pipeline
    from lenskit.basic import PopScorer

    (tmp_path / "pop.toml").write_text(
        '[options]\nbase = "std:topn"\n[components.scorer]\nclass = "lenskit.basic.PopScorer"\n'
    )
    forms = {"Pop": "pop", "File": "pop.toml", "Scorer": PopScorer(), "Pipeline": topn_pipeline(PopScorer())}
    made = prepared(
        systems={name: {"lenskit": form, "config": {"score": "count"}} for name, form in forms.items()}
    )
    assert all(lists(made, name).equals(lists(made)) for name in forms)


def test_editing_ones_own_scorer_retrains_it(prepared, tmp_path, capsys):
    code = """
from lenskit.data import ItemList
from lenskit.pipeline import Component

class ById(Component):
    config: None

    def __call__(self, items: ItemList) -> ItemList:
        return ItemList(items, scores=SIGN * items.ids())
"""
    for sign in (1, -1):
        (tmp_path / "own_scorer.py").write_text(code.replace("SIGN", str(sign)))
        made = lists(prepared(systems={"Own": {"lenskit": "own_scorer.ById"}}), "Own")
        assert (made.score == sign * made.item).all()


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"lenskit": "item-kn"}, "Did you mean 'item-knn'"),
        ({"lenskit": "lenskit.knn.Nothing"}, "cannot load 'lenskit.knn.Nothing'"),
        ({"lenskit": "ials", "config": {"epoch": 3}}, "unknown setting 'epoch'. Did you mean 'epochs'"),
        ({"lenskit": "ials", "config": {"epochs": -1}}, "epochs: Input should be greater than 0"),
        ({"lenskit": {"scorer": "pop"}}, "needs 'components'"),
    ],
)
def test_a_bad_system_is_refused_before_any_training(prepared, capsys, system, message):
    with pytest.raises(UserError, match=f"System 'Bad'.*{message}"):
        prepared(systems={"Pop": {"lenskit": "pop"}, "Bad": system})
    assert trained(capsys) == 0


def test_lists_from_elsewhere_cannot_join_a_random_split(prepared):
    with pytest.raises(UserError, match="may have been trained on"):
        prepared(systems={"Pop": {"lenskit": "pop"}, "Mine": RATINGS})


def test_missing_lenskit_gets_one_line(prepared, monkeypatch):
    monkeypatch.setattr("recreport.training.recipes.versions", lambda *_: {})
    with pytest.raises(UserError, match=r"pip install 'lenskit[^']*'$"):
        prepared()


def test_workers_give_the_same_lists_and_the_script_never_loads_lenskit(prepared, tmp_path):
    systems = {"IALS": IALS, "Random": {"lenskit": "random"}}
    settings = {"data": {"simulated": {"users": 60, "items": 90}}, "systems": systems, "list-length": 10}
    (tmp_path / "unguarded.py").write_text(f"""
import sys, pathlib, loky
from recreport.data import PLAIN
from recreport.support.cache import Cache
from recreport.training.preparing import prepare
from recreport.study import make_study

loky.cpu_count = lambda: 2
for _ in range(2):
    made = prepare(make_study({settings}), Cache(pathlib.Path({str(tmp_path / "other")!r})))
assert "lenskit" not in sys.modules
print(*(source.path for source in made.scenarios[PLAIN].lists.values()), sep="\\n")
""")
    script, environment = tmp_path / "unguarded.py", os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    done = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, check=True
    )
    here = prepared(**settings)
    for name, path in zip(systems, done.stdout.splitlines(), strict=True):
        assert pd.read_parquet(path).equals(lists(here, name))
