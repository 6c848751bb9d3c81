import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from recreport.build.split_files import export_splits
from recreport.cli.splitting import split as split_command
from recreport.errors import UserError
from recreport.evidence.gathering import gather
from recreport.study import make_study
from recreport.training.filtering import k_core
from recreport.training.recipes import SHORT_NAMES, recipe_for
from recreport.training.study_splits import split_data

WORLD = {"simulated": {"users": 80, "items": 120, "activity": 20}}


@pytest.fixture
def exported(tmp_path, cache):
    def run(**settings):
        export = export_splits(
            make_study({"data": WORLD} | settings, needs_lists=False), cache, tmp_path / "out"
        )
        return {file.stem: pd.read_csv(file) for file in export.files if file.suffix == ".csv"}, export

    return run


def test_the_core_is_found_by_repeated_passes():
    # Item 2 has one user; without it user 2 has one row; then item 3 has one user, and so user 3 goes.
    user, item = np.array([(0, 0), (0, 1), (1, 0), (1, 1), (2, 2), (2, 3), (3, 3), (3, 0)]).T
    assert k_core(user, item, 2, 2).tolist() == [0, 1, 2, 3]
    assert not len(k_core(user, item, 3, 3))


def test_the_5_core_of_ml_100k_has_its_published_size(real_data, cache):
    study = make_study({"data": real_data("ml-100k"), "prepare": {"core": 5}}, needs_lists=False)
    sizes = split_data(study, cache)[0].facts
    assert (sizes["users"], sizes["items"], sizes["rows"]) == (943, 1349, 99287)


def test_ratings_are_filtered_before_the_core(exported):
    rows = pd.concat(exported(prepare={"min-rating": 4, "user-core": 6, "item-core": 3})[0].values())
    assert (rows.rating.min(), rows.user.value_counts().min(), rows.item.value_counts().min()) == (4, 6, 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prepare": {"core": 500}}, "No rows are left"),
        ({"prepare": {"min-rating": 6}}, "highest rating is 5"),
        ({"split": {"holdout": 0.5, "validation": 0.5}}, "nothing to train on"),
        ({"split": {"cold-users": 80}}, "only 80"),
        ({"split": {"negatives": 119}}, "has met all but"),
        ({"bins": {"activity": [5, 5]}}, "ascending"),
    ],
)
def test_an_impossible_protocol_is_refused(exported, settings, message):
    with pytest.raises(UserError, match=message):
        exported(**settings)


@pytest.mark.parametrize("method", ["holdout", "last", "time", "cold-users", "cold-items"])
def test_validation_rows_come_out_of_training_and_leave_the_test_alone(exported, method):
    plain, parts = exported(split={method: 0.2})[0], exported(split={method: 0.2, "validation": 0.2})[0]
    assert parts["test"].equals(plain["test"])
    assert len(parts["train"]) + len(parts["validation"]) == len(plain["train"])
    assert not pd.concat(parts.values()).duplicated(["user", "item"]).any()
    assert len(parts["validation"]) == pytest.approx(len(parts["test"]), rel=0.5)
    if method == "time":
        assert parts["train"].timestamp.max() < parts["validation"].timestamp.min()
    if method.startswith("cold"):
        train, validation, test = (set(parts[name][method[5:-1]]) for name in ("train", "validation", "test"))
        assert not (train & test or train & validation or validation & test)


def test_negatives_are_unmet_items_and_their_order_gives_nothing_away(exported):
    parts = exported(split={"holdout": 1, "negatives": 30})[0]
    candidates = parts["candidates"].assign(place=lambda rows: rows.groupby("user").cumcount())
    assert set(candidates.groupby("user").item.nunique()) == {31}
    assert candidates.merge(parts["train"]).empty
    held_out = candidates.merge(parts["test"])
    assert len(held_out) == 80 and 11 < held_out.place.mean() < 19


def trained_outside(parts):
    """Item k-NN as a plain LensKit script would run it on the exported files."""
    from lenskit import recommend, topn_pipeline
    from lenskit.data import ItemList, from_interactions_df
    from lenskit.knn import ItemKNNScorer

    pipeline = topn_pipeline(ItemKNNScorer(feedback="implicit"))
    pipeline.train(
        from_interactions_df(parts["train"].rename(columns={"user": "user_id", "item": "item_id"}))
    )
    rows = []
    for user in parts["test"].user.unique().tolist():
        own = {name: set(part.item[part.user == user]) for name, part in parts.items()}
        offered = ItemList(item_ids=list(own["candidates"])) if "candidates" in own else None
        items = recommend(pipeline, user, 200, offered).ids()
        rows += [(user, item) for item in items if item not in own.get("validation", ())][:10]
    return pd.DataFrame(rows, columns=["user", "item"]).assign(
        rank=lambda x: x.groupby("user").cumcount() + 1
    )


@pytest.mark.parametrize("split", [{}, {"validation": 0.1}, {"last": 1, "negatives": 30}])
def test_a_model_trained_outside_scores_as_inside(exported, prepared, cache, split):
    settings = {"data": WORLD, "prepare": {"core": 5}, "split": split, "list-length": 10}
    parts, export = exported(**settings)
    systems = {"In": {"lenskit": "item-knn"}, "Out": trained_outside(parts)}
    evidence = gather(
        make_study(settings | {"systems": systems, "fingerprint": export.fingerprints[""]}), cache
    )
    values = evidence.observed.of(evidence.observed.primary)
    assert values["In"].any() and values["In"].tolist() == values["Out"].tolist()
    assert evidence.corpus.catalogue_size == pd.concat(parts.values()).item.nunique() < 120


def test_a_split_that_has_changed_since_it_was_written_is_refused(exported, cache, tmp_path):
    parts, export = exported(prepare={"core": 5})
    study = {"data": WORLD, "systems": {"Mine": parts["test"][["user", "item"]]}}
    with pytest.raises(UserError, match="not as it was when the split was written"):
        gather(make_study(study | {"fingerprint": export.fingerprints[""]}), cache)
    with pytest.raises(UserError, match="with other training rows"):
        gather(make_study(study | {"split": tmp_path / "out/test.csv"}), cache)


def test_lists_for_another_split_get_no_verdict(exported, trained):
    wrong = trained_outside(exported(split={"last": 0.2})[0])
    parts, export = exported()
    systems = {"Wrong": wrong, "Right": trained_outside(parts)}
    report = trained(["threats"], data=WORLD, systems=systems, fingerprint=export.fingerprints[""])
    assert [one.systems for one in report.results.threats if one.name == "other-split"] == [["Wrong"]]


def test_each_data_set_gets_a_folder_and_a_fingerprint(tmp_path):
    datasets = {"A": {"split": {"repetitions": 2}}, "B": {"prepare": {"core": 5}}}
    settings = {"data": WORLD, "datasets": datasets, "systems": {"Mine": "runs/{dataset}.csv"}}
    (tmp_path / "s.qmd").write_text(f"---\nrecreport: {json.dumps(settings)}\n---\n")
    done = CliRunner().invoke(split_command, [str(tmp_path / "s.qmd"), "-o", str(tmp_path / "out")])
    folders = {file.parent.relative_to(tmp_path / "out").as_posix() for file in tmp_path.rglob("test.csv")}
    assert folders == {"A/repetition-1", "A/repetition-2", "B"}
    assert json.loads((tmp_path / "out/B/split.json").read_text())["fingerprint"] in done.output


def test_the_protocol_and_each_system_are_on_record(trained):
    systems = {"KNN": {"lenskit": "iknn", "grid": {"max_nbrs": [2, 20]}}, "Pop": {"lenskit": "pop"}}
    settings = {"systems": systems, "prepare": {"core": 3}, "split": {"last": 1, "negatives": 20}}
    report = trained(None, **settings, about={"Pop": {"commit": "abc123", "search-space": {"k": [1, 2]}}})
    for words in "keeping the 3-core", "among 20 negatives", "KNN was tuned over 2 settings", "is split-":
        assert words in report.text("methods")
    records = report.pages["protocol"].facts.parts[0].records
    assert "min_nbrs = 1" in records["KNN"]["LensKit settings"]
    assert (records["Pop"]["Commit"], records["Pop"]["Search space"]) == ("abc123", "k = [1, 2]")
    assert "rank sampled candidates" in report.text("protocol", "notice")
    assert (
        not any(row.measure == "exposure" for row in report.results.rows.all()) and not report.results.threats
    )
    with pytest.raises(UserError, match="Did you mean 'Pop'"):
        trained(["protocol"], **settings, about={"Popp": {"cost": "none"}})


def test_every_short_name_trains_with_no_compiler(prepared, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    quick = {name: {"epochs": 1} for name in ("bpr", "warp", "lightgcn")}
    systems = {name: {"lenskit": name, "config": quick.get(name, {})} for name in SHORT_NAMES}
    (made,) = prepared(systems=systems).scenarios.values()
    assert all(len(pd.read_parquet(made.lists[name].path)) for name in SHORT_NAMES)


def test_another_device_is_another_cache_entry(prepared, monkeypatch):
    system = make_study({"data": WORLD, "systems": {"A": {"lenskit": "bpr"}}}).trained_systems["A"]
    monkeypatch.delenv("LK_DEVICE", raising=False)
    on_cpu = recipe_for("A", system)
    monkeypatch.setenv("LK_DEVICE", "cuda")
    assert on_cpu.device == "cpu" and recipe_for("A", system).code != on_cpu.code


@pytest.mark.parametrize("split", [{"validation": 2}, {"last": 1, "negatives": 5}])
def test_ids_that_are_text_are_hidden_and_offered_too(prepared, split):
    pairs = [(f"u{user}", f"0{(user + step * step) % 41}", step) for user in range(30) for step in range(12)]
    data = pd.DataFrame(pairs, columns=["user", "item", "timestamp"])
    (made,) = prepared(data=data, split=split).scenarios.values()
    lists = pd.read_parquet(made.lists["Pop"].path)[["user", "item"]]
    assert set(lists.groupby("user").size()) == {6 if made.candidates else 10}
    assert lists.merge(pd.read_parquet(made.train.path)).empty
