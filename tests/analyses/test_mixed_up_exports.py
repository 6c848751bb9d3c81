"""Lists and scores that were mixed up on their way out of a research framework."""

import numpy as np
import pandas as pd
import pytest

from recreport import UserError

USERS, ITEMS, LENGTH = 400, 300, 10
_rng = np.random.default_rng(0)
LIKING = _rng.normal(size=(USERS, 4)) @ _rng.normal(size=(4, ITEMS)) + _rng.normal(size=ITEMS)
HISTORY = _rng.permuted(np.argsort(-LIKING - _rng.gumbel(size=LIKING.shape))[:, :25], axis=1)


def pairs(items):
    return pd.DataFrame({"user": np.arange(USERS).repeat(items.shape[1]), "item": items.ravel()})


def lists(seed, seen=HISTORY[:, 5:]):
    scores = LIKING + np.random.default_rng(seed).normal(size=LIKING.shape)
    np.put_along_axis(scores, seen, -np.inf, axis=1)
    top = np.argsort(-scores)[:, :LENGTH]
    return pairs(top).assign(score=np.take_along_axis(scores, top, axis=1).ravel())


@pytest.fixture
def threats(written):
    def study(old, **settings):
        systems, truth = {"Old": old, "New": lists(1)}, pairs(HISTORY[:, :5])
        report = written(["estimates", "threats"], truth=truth, systems=systems, **settings)
        return [one.name for one in report.results.threats]

    return study


def test_a_rerun_is_not_blended_with_the_lists_before_it(threats):
    with pytest.raises(UserError, match="a rerun is appended"):
        threats(pd.concat([lists(2), lists(3)]))
    assert threats(pd.concat([lists(2), lists(2)])) == []
    # The two halves of each list were saved out of order.
    is_top = np.arange(USERS * LENGTH) % LENGTH < 5
    assert threats(pd.concat([lists(2)[~is_top], lists(2)[is_top]])) == []


@pytest.mark.parametrize("step", [1, -1])
def test_user_ids_that_are_one_off_need_no_training_set_to_be_seen(threats, step):
    old = lists(2)
    assert "wrong-lists" in threats(old.assign(user=old.user + step))


@pytest.mark.parametrize("has_train", [True, False])
def test_lists_of_another_split_hide_the_test_items(threats, has_train):
    settings = {"train": pairs(HISTORY[:, 5:]), "filter_seen": True} if has_train else {}
    assert "other-split" in threats(lists(2, seen=HISTORY[:, :20]), **settings)
    assert "other-split" not in threats(lists(2, seen=HISTORY[:, :0]), **settings)


def test_ties_that_a_sort_put_in_order_of_id_have_lost_their_order(threats):
    rounded = lists(2).assign(score=lambda rows: rows.score // 3)
    assert threats(rounded.sort_values(["user", "score", "item"], ascending=[True, False, True])) == [
        "tied-scores"
    ]
    assert threats(rounded, ties="written") == []
