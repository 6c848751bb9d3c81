import numpy as np
import pandas as pd
import pytest

from recreport.study import make_study
from recreport.study.training import Simulator
from recreport.training.example import write_example
from recreport.training.simulator import LIKED, simulate


def world_with(seed=3, **settings):
    return simulate(Simulator.model_validate(settings), seed)


@pytest.fixture(scope="module")
def world():
    return world_with()


@pytest.fixture(scope="module")
def users(world):
    """Each user's attributes, activity, and true liking for the 20 most popular items."""
    rows = world.interactions.to_pandas()
    popular = rows.item.value_counts().index[:20] - 1
    liking = (world.ratings[:, popular] >= LIKED).mean(axis=1)
    return world.users.to_pandas().assign(activity=np.bincount(rows.user)[1:], liking=liking)


def test_the_seed_decides_the_world(world):
    assert world_with().interactions.equals(world.interactions)
    assert not world_with(4).interactions.equals(world.interactions)


def test_observed_ratings_are_the_true_ones_and_skewed(world):
    rows = world.interactions.to_pandas()
    assert (world.ratings[rows.user - 1, rows.item - 1] == rows.grade).all()
    assert not rows.duplicated(["user", "item"]).any()
    assert rows.item.value_counts().iloc[:200].sum() > 0.5 * len(rows)
    assert rows.grade.mean() > world.ratings.mean() + 1


def test_without_bias_observations_are_a_fair_sample():
    fair = world_with(users=500, popularity_bias=0, selection_bias=0)
    assert fair.interactions["grade"].to_numpy().mean() == pytest.approx(fair.ratings.mean(), abs=0.03)


def test_popular_items_serve_older_users_worst(users):
    liking = users.groupby("age").liking.mean()
    assert liking["55+"] < 0.9 * liking[["18-34", "35-54"]].min()


def test_premium_users_are_twice_as_active(users):
    activity = np.exp(np.log(users.activity).groupby(users.plan).mean())
    assert activity["premium"] / activity["free"] == pytest.approx(2, rel=0.12)


def test_gender_changes_nothing(users):
    means = users.groupby("gender")[["activity", "liking"]].mean()
    assert list(means.loc["F"]) == pytest.approx(list(means.loc["M"]), rel=0.1)


def test_major_providers_are_seen_more_and_liked_no_more(world):
    items = world.items.to_pandas().assign(
        seen=np.bincount(world.interactions["item"], minlength=1001)[1:], rating=world.ratings.mean(axis=0)
    )
    means = items.groupby("provider_size")[["seen", "rating"]].mean()
    ratio = means.loc["major"] / means.loc["independent"]
    assert 1.7 < ratio.seen < 3
    assert ratio.rating == pytest.approx(1, abs=0.03)


def test_the_example_is_a_study_whose_personalised_lists_win(tmp_path):
    study = make_study(write_example(tmp_path), tmp_path)
    truth, train = pd.read_csv(study.truth.path), pd.read_csv(study.train.path)
    hits = {}
    for name, source in study.systems.items():
        lists = pd.read_csv(source.path)
        assert lists.merge(train).empty
        hits[name] = len(lists.merge(truth))
    assert hits["Popular"] < min(hits["ItemKNN"], hits["SVD"])
