import numpy as np
import pyarrow as pa
import pytest

from recreport.errors import UserError
from recreport.study.training import Simulator, Split
from recreport.support.seeds import generator
from recreport.training.simulator import simulate
from recreport.training.splitting import draw_split, given_split

WORLD = simulate(Simulator.model_validate({"users": 300, "items": 100, "activity": 10}), 1)
ROWS = WORLD.interactions.to_pandas()
SIZES = ROWS.groupby("user").size()


def divided(settings, seed=0, rows=WORLD.interactions, strata=None):
    train, test, *_ = draw_split(rows, Split.model_validate(settings), generator(seed), strata)
    assert not (train & test).any()
    return rows.filter(train).to_pandas(), rows.filter(test).to_pandas()


def test_random_holdout_takes_the_count_from_users_who_can_spare_it():
    train, test = divided({"holdout": 5})
    assert set(test.user) == set(SIZES.index[SIZES > 5])
    assert (test.groupby("user").size() == 5).all()
    assert len(train) + len(test) == len(ROWS)


def test_the_default_holds_out_a_fifth_of_everyone():
    _, test = divided({})
    assert test.groupby("user").size().equals((SIZES / 5).round().clip(1).astype(int))


def test_every_row_is_as_likely_to_be_held_out():
    rows = pa.table({"user": np.repeat(np.arange(4000), 4), "item": np.tile(np.arange(4), 4000)})
    _, test = divided({"holdout": 1}, rows=rows)
    assert test.item.value_counts().between(900, 1100).all()


def test_last_rows_follow_all_training_rows():
    train, test = divided({"last": 2, "users": "50%"})
    assert test.user.nunique() == round((SIZES > 2).sum() / 2 + 0.01)
    first_test = test.groupby("user").timestamp.min()
    assert (first_test >= train.groupby("user").timestamp.max()[first_test.index]).all()


def test_tied_times_do_not_favour_high_item_ids():
    rows = pa.table({"user": np.repeat(np.arange(400), 2), "item": [0, 1] * 400, "timestamp": [7.0] * 800})
    assert 0.4 < divided({"last": 1}, rows=rows)[1].item.mean() < 0.6


@pytest.mark.parametrize("time", ["2025-07-01", 1751328000])
def test_a_time_split_never_trains_on_the_future(time):
    train, test = divided({"time": time, "users": 20})
    assert train.timestamp.max() < 1751328000 <= test.timestamp.min()
    assert len(train) == (ROWS.timestamp < 1751328000).sum()
    assert set(test.user) <= set(train.user)


def test_a_time_share_can_include_new_users():
    train, test = divided({"time": "40%", "min-train": 0})
    assert len(test) / len(ROWS) == pytest.approx(0.4, abs=0.001)
    assert set(test.user) - set(train.user)


def test_strata_keep_their_shares():
    strata = pa.table({"user": WORLD.users["user"], "stratum": WORLD.users["age"]})
    ages = WORLD.users.to_pandas().set_index("user").age
    for seed in range(5):
        _, test = divided({"users": 50, "holdout": 1, "stratify": "age"}, seed, strata=strata)
        assert ((ages[test.user].value_counts() - 50 * ages.value_counts(normalize=True)).abs() < 1).all()


def test_given_rows_leave_training_whatever_the_type_of_their_ids():
    rows = pa.table({"user": [1, 1, 2], "item": [5, 6, 5]})
    train, _ = given_split(rows, pa.table({"user": ["1", "new"], "item": [6, 5]}))
    assert train.to_pydict() == {"user": ["1", "2"], "item": [5, 5]}
    with pytest.raises(UserError, match="No item of the test rows"):
        given_split(rows, pa.table({"user": [1], "item": ["i6"]}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"users": 301}, "only 300 users"),
        ({"holdout": 99}, "No user has enough rows"),
        ({"time": "1999-01-01"}, "runs from 2024-01-0"),
        ({"holdout": 2.5}, "whole number"),
        ({"holdout": "100%"}, "under 100%"),
        ({"time": "1/2/2025"}, "write the date as"),
        ({"time": "2025-01-01", "holdout": 3}, "leave 'holdout' out"),
        ({"test": "test.csv", "users": 3}, "leave 'users' out"),
        ({"stratify": "age"}, "needs 'users'"),
        ({"repetitions": 100, "seeds": 100}, "Too many repetitions"),
    ],
)
def test_nonsense_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        divided(settings)
