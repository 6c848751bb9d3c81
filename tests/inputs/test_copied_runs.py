"""A run that is listed twice must not narrow the spread between runs."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

RUNS = pd.DataFrame(
    {
        "model": list("AAABBB"),
        "seed": ["1", "2", "3"] * 2,
        "ndcg@10": [0.201734, 0.211968, 0.193127, 0.302581, 0.311493, 0.295872],
    }
)


def values(scores, statistic):
    results = recreport.evaluate(scores=scores, resamples=200).results
    return results[results.statistic == statistic][["value", "low", "high"]].to_numpy(float)


@pytest.mark.parametrize("spelling", ["seed{}", "Seed_{}", "0{}"])
def test_a_seed_under_two_spellings_is_one_run(spelling):
    twice = pd.concat([RUNS, RUNS.assign(seed=RUNS.seed.map(spelling.format))])
    assert values(twice, "sd-over-runs")[:, 0] == pytest.approx(RUNS.groupby("model")["ndcg@10"].std())


def test_users_scores_under_two_spellings_give_the_same_interval():
    once = RUNS.merge(pd.DataFrame({"user": range(40)}), how="cross")
    once["ndcg@10"] += np.random.default_rng(0).random(len(once)) / 4
    twice = pd.concat([once, once.assign(seed="seed" + once.seed)])
    expected = values(once, "mean")
    assert len(expected)
    np.testing.assert_allclose(values(twice, "mean"), expected)


def test_a_run_copied_under_another_seed_is_refused():
    with pytest.raises(UserError, match="A has the same means for seed=1 as for seed=4"):
        values(copied := pd.concat([RUNS, RUNS[:1].assign(seed="4")]), "mean")
    assert recreport.evaluate(scores=copied, accept={"copied-runs": "Checked."}).summary


@pytest.mark.parametrize("own", [[0.201734] * 3, [0.201, 0.201, 0.204], [0.201734, 0.201734, 0.201791]])
def test_runs_may_agree_if_they_are_fixed_or_rounded(own):
    runs = RUNS.assign(**{"ndcg@10": [*own, 0.302, 0.311, 0.295]})
    assert values(runs, "mean")[0, 0] == pytest.approx(np.mean(own))
