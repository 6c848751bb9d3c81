"""Sound baselines whose lists resemble a wrong export keep their verdicts."""

import numpy as np
import pandas as pd
import pytest

USERS, ITEMS, LENGTH = 400, 1000, 10
EVERYONE = np.arange(USERS)


def table(items):
    return pd.DataFrame({"user": np.repeat(EVERYONE, np.shape(items)[1]), "item": np.ravel(items)})


def training(counts, ratings=3):
    """Rows of users who are not tested, so that no list holds a seen item."""
    item = np.repeat(np.arange(ITEMS), counts)
    user = USERS + np.concatenate([np.arange(count) for count in counts])
    return pd.DataFrame({"user": user, "item": item, "rating": np.broadcast_to(ratings, ITEMS)[item]})


@pytest.fixture
def threats(written):
    def of(weak, strong, truth, train, **settings):
        study = {"truth": table(truth), "train": train, "metrics": ["ndcg@10"], **settings}
        report = written(["estimates", "threats"], systems={"A": table(weak), "B": table(strong)}, **study)
        return [threat.name for threat in report.results.threats]

    return of


def test_a_rating_predictor_at_chance_is_known_by_its_well_rated_items(threats):
    rng = np.random.default_rng(0)
    drawn = np.array([rng.permutation(ITEMS)[: 2 * LENGTH] for _ in EVERYONE])
    ratings = rng.uniform(1, 5, ITEMS)
    train = training(rng.integers(2, 20, ITEMS), ratings)
    study = np.where(EVERYONE[:, None] % 4, drawn[:, 7:17], drawn[:, 10:]), drawn[:, :LENGTH], train
    best = np.array([rng.choice(np.argsort(-ratings)[:100], LENGTH, replace=False) for _ in EVERYONE])
    assert threats(best, *study) == []
    assert threats(rng.permutation(ITEMS)[best], *study) == ["wrong-lists"]


@pytest.mark.parametrize("by", ["popularity", "rating"])
def test_lists_in_the_order_of_training_are_the_right_way_up(threats, by):
    """Test items are never among the top five, as in a study of the long tail."""
    top = 7 * np.arange(1, LENGTH + 1)
    standing = np.full(ITEMS, 2)
    standing[top] = 30 - np.arange(LENGTH)
    truth = np.c_[top[5 + EVERYONE % 5], 900 + EVERYONE % 100]
    weak = np.tile(top, (USERS, 1))
    strong = np.where(EVERYONE[:, None] % 2, weak[:, ::-1], weak + 500)

    def train(values):
        return training(values) if by == "popularity" else training(np.full(ITEMS, 2), values / 6)

    assert threats(weak, strong, truth, train(standing)) == []
    standing[top] = standing[top[::-1]]
    assert threats(weak, strong, truth, train(standing)) == ["wrong-lists"]


def test_an_oracle_is_asked_about_once(threats):
    rng = np.random.default_rng(0)
    drawn = np.array([rng.permutation(ITEMS)[:60] for _ in EVERYONE])
    truth, train = drawn[:, :30], training(np.full(ITEMS, 2))
    assert threats(drawn[:, 25:55], truth, truth, train) == ["leaked-truth"]


@pytest.mark.parametrize(
    ("right", "held_out", "expected"), [(1, 8, ["leaked-truth"]), (0.8, 8, []), (1, 80, [])]
)
def test_a_first_item_that_is_never_wrong_is_a_leak_unless_users_like_much(
    threats, right, held_out, expected
):
    rng = np.random.default_rng(0)
    drawn = np.array([rng.permutation(ITEMS)[:100] for _ in EVERYONE])
    truth, weak, strong = drawn[:, :held_out], drawn[:, 80:90].copy(), drawn[:, 90:].copy()
    weak[::3, :4] = truth[::3, :4]
    strong[: int(right * USERS), :3] = truth[: int(right * USERS), :3]
    assert threats(weak, strong, truth, training(np.full(ITEMS, 2))) == expected
