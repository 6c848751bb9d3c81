"""How tied scores fall."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


def constant_scores(users, place=0, length=20):
    """A truth of one item for each user, and a run that writes it at `place` among tied items."""
    truth = pd.DataFrame({"user": range(users), "item": [f"p{user}" for user in range(users)]})
    places = np.broadcast_to(place, users)
    rows = [
        (user, f"p{user}" if at == places[user] else f"z{at}", 0.5)
        for user in range(users)
        for at in range(length)
    ]
    return truth, pd.DataFrame(rows, columns=["user", "item", "score"])


def hits(truth, run, metric="hit@1", **settings):
    return recreport.score(truth, run, metric, per_user=True, **settings)[metric].to_numpy()


@pytest.mark.parametrize(("users", "place", "end"), [(100, 0, "first"), (4, 0, "first"), (100, 19, "last")])
def test_ties_that_give_the_truth_away_are_asked_about(users, place, end):
    with pytest.raises(UserError, match=f"(?s)relevant items {end}.*ties: random.*ties: written"):
        hits(*constant_scores(users, place))


def test_ties_that_are_written_by_chance_stand():
    for seed in range(20):
        places = np.random.default_rng(seed).integers(20, size=50)
        assert (hits(*constant_scores(50, places)) == (places == 0)).all()


def test_random_ties_give_chance_and_depend_on_the_seed_but_not_on_the_order_of_rows():
    truth, run = constant_scores(4000)
    drawn = hits(truth, run, "rr", ties="random")
    counts = np.bincount(np.rint(1 / drawn).astype(int))[1:]
    assert np.abs(counts - 200).max() < 4 * np.sqrt(200)
    assert (hits(truth[::-1], run.sample(frac=1, random_state=0), "rr", ties="random") == drawn).all()
    assert (hits(truth, run, "rr", ties="random", seed=1) != drawn).mean() > 0.9


def test_written_ties_stand_even_where_the_rows_must_be_sorted():
    truth, run = constant_scores(30)
    assert hits(truth, run, ties="written").all()
    run.loc[run.item == "z7", "score"] = 0.9
    assert (hits(truth, run, "rr", ties="written") == 1 / 2).all()
    assert (hits(truth, run, "rr") == 1 / 20).all()


def test_random_ties_never_pass_a_higher_score():
    truth, run = constant_scores(200, place=5)
    run.loc[run.item.isin(["z0", "z1"]), "score"] = 0.9
    assert hits(truth, run, "rr", ties="random").max() == pytest.approx(1 / 3)
