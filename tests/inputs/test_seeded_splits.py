"""Where each seed drew its own split, the splits are neither pooled nor crossed with the seeds."""

import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

SEEDS, USERS = (1, 2, 3), range(12)


def pairs(column, item=lambda user, seed: 100 * seed + user):
    rows = [(user, item(user, seed), seed) for seed in SEEDS for user in USERS]
    return pd.DataFrame(rows, columns=["user", "item", column])


def recall(truth, run):
    return set(
        recreport.score(truth, {"Ours": run}, metrics=["recall@1"]).select_dtypes(float).iloc[:, 0].round(6)
    )


@pytest.mark.parametrize("column", ["seed", "split"])
def test_a_truth_for_each_seed_is_not_pooled(column):
    with pytest.raises(UserError, match=f"other test items for each '{column}'"):
        recall(pairs(column), pairs("seed"))
    assert recall({"frame": pairs(column), "columns": {"repetition": column}}, pairs("repetition")) == {1}
    assert recall({"frame": pairs(column), "columns": {"repetition": "none"}}, pairs("seed")) == {0.333333}


def test_paths_are_asked_about_too(tmp_path):
    for seed, rows in pairs("seed").groupby("seed"):
        rows[["user", "item"]].to_csv(tmp_path / f"{seed}.csv", index=False)
    by_seed, by_split = (str(tmp_path / name) for name in ("{seed}.csv", "{repetition}.csv"))
    with pytest.raises(UserError, match="other test items for each 'seed'"):
        recall(by_seed, by_seed)
    with pytest.raises(UserError, match="do not say which they were made for"):
        recall(by_split, by_seed)
    assert recall(by_split, by_split) == {1}
    assert recall(by_split, {"path": by_seed, "columns": {"repetition": "none"}}) != {1}


def test_copies_of_one_split_seed_items_and_folds_of_users_raise_no_question():
    same = pairs("seed", lambda user, seed: 100 + user)
    once = same[same["seed"] == 1]
    assert recall(same, same) == {1}
    assert recall(once.assign(seed=once["user"] + 500), same) == {1}
    assert recall(once[["user", "item"]].assign(fold=once["user"] % 3 + 1), same) == {1}
