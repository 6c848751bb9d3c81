import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

from recreport.cli.splitting import split as split_command
from recreport.errors import UserError
from recreport.evidence.gathering import gather
from recreport.study import make_study
from recreport.training.study_splits import split_data

ROWS = pd.DataFrame(
    [
        (f"-u{user}", f"{(user + step * step) % 41:03}", 1 + step % 5, 10**9 + step)
        for user in range(30)
        for step in range(12)
    ],
    columns=["user", "item", "rating", "timestamp"],
)
TIED = ROWS.assign(timestamp=ROWS.timestamp // 4)
LISTS = pd.DataFrame(
    [(user, f"{item:03}") for user in ROWS.user.unique() for item in range(41)], columns=["user", "item"]
)


@pytest.fixture
def export(tmp_path):
    TIED.to_csv(tmp_path / "ratings.csv", index=False)

    def run(split="{last: 1}", data="ratings.csv", more="systems: {Mine: not-made-yet.csv}"):
        study = tmp_path / "study.qmd"
        study.write_text(f"---\nrecreport:\n  data: {data}\n  split: {split}\n  {more}\n---\n")
        CliRunner().invoke(split_command, [str(study), "-o", str(tmp_path / "out")], catch_exceptions=False)
        return tmp_path / "out"

    return run


def pairs(file):
    rows = pd.read_csv(file, dtype=str)
    return set(zip(rows.user, rows.item, strict=True))


@pytest.mark.parametrize(
    ("data", "split"), [(TIED, {"last": 1}), (ROWS, {"holdout": 2}), (ROWS, {"last": 1, "users": 20})]
)
def test_outside_lists_are_refused_on_a_split_by_lot(cache, data, split):
    with pytest.raises(UserError, match="recreport split STUDY -o DIR"):
        gather(make_study({"data": data, "split": split, "systems": {"Mine": LISTS}}), cache)


@pytest.mark.parametrize(("data", "split"), [(ROWS, {"last": 1}), (TIED, {"last": 4}), (TIED, {"time": 0.2})])
def test_outside_lists_may_join_a_split_that_anyone_can_repeat(cache, data, split):
    study = make_study({"data": data, "split": split, "systems": {"Mine": LISTS}, "metrics": "recall"})
    assert gather(study, cache).observed.values["Mine", "recall"].tolist() == [1] * 30


@pytest.mark.parametrize(
    ("split", "test"),
    [({"last": 1}, "test.csv"), ({"holdout": 2, "repetitions": 3}, "repetition-{repetition}/test.csv")],
)
def test_the_exported_files_give_the_same_split_back(export, cache, tmp_path, split, test):
    out = export(split)
    study = {"data": tmp_path / "ratings.csv", "systems": {"Pop": {"lenskit": "pop"}}}
    drawn, given = (
        split_data(make_study(study | {"split": one}), cache)[1] for one in (split, str(out / test))
    )
    assert list(drawn) == list(given)
    for name, stored in drawn.items():
        assert pd.read_parquet(stored.train).equals(pd.read_parquet(given[name].train))
        folder = (out / test.format(repetition=name)).parent
        train, held_out = pairs(folder / "train.csv"), pairs(folder / "test.csv")
        assert train == set(ROWS.set_index(["user", "item"]).index) - held_out


def test_one_set_of_lists_cannot_serve_several_splits(export, cache):
    test = str(export("{holdout: 2, repetitions: 2}") / "repetition-{repetition}/test.csv")
    study = {"data": TIED, "split": test}
    with pytest.raises(UserError, match="do not say which they were made for"):
        gather(make_study(study | {"systems": {"Mine": LISTS}}), cache)
    each = pd.concat(LISTS.assign(repetition=number) for number in (1, 2))
    assert len(gather(make_study(study | {"systems": {"Mine": each}}), cache).trials) == 2


def test_only_its_own_unchanged_files_are_replaced_or_removed(export):
    out = export(more="seed: 1")
    (out / "notes.txt").write_text("mine")
    export("{holdout: 2, repetitions: 2}")
    assert {path.name for path in out.glob("[!.]*")} == {"notes.txt", "repetition-1", "repetition-2"}
    for mine in out / "repetition-2" / "test.csv", out / "train.csv":
        mine.write_text("mine")
        before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
        with pytest.raises(UserError, match="is there already"):
            export("{holdout: 3, repetitions: 2}" if mine.parent != out else "{last: 1}")
        assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_an_input_is_never_replaced(export, tmp_path):
    shutil.copy(export() / "train.csv", tmp_path / "copy.csv")
    with pytest.raises(UserError, match="which the study reads"):
        export(data="out/train.csv")
    assert (tmp_path / "out/train.csv").read_bytes() == (tmp_path / "copy.csv").read_bytes()
