"""Blanks that stand for zeros are not left out of the means, and other blanks are."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.inputs.scores import read_scores


def scores(rng, users, rates, metric="ndcg@10"):
    values = [(rng.random(users) < rate) * rng.uniform(0.1, 1, users) for rate in rates]
    names = {"system": np.repeat(["Old", "New"], users), "user": np.tile(np.arange(users), 2)}
    return pd.DataFrame({**names, metric: np.concatenate(values)})


def test_misses_written_as_blanks_are_refused(source):
    frame = scores(np.random.default_rng(0), 200, (0.4, 0.7))
    frame["ndcg@10"] = frame["ndcg@10"].replace(0, np.nan)
    with pytest.raises(UserError, match="often blank and never 0"):
        read_scores(source(frame))
    assert read_scores(source(frame.dropna())).systems == ["Old", "New"]


@pytest.mark.parametrize("users", [20, 60, 500])
@pytest.mark.parametrize(
    ("rates", "metric", "are_shared"),
    [
        ((0.02, 0.05), "ndcg@10", False),
        ((0.5, 0.9), "rr@10", False),
        ((1, 1), "auc", False),
        ((1, 1), "mrr", True),
    ],
)
def test_users_who_were_not_scored_are_left_out(source, users, rates, metric, are_shared):
    rng = np.random.default_rng(users)
    for _ in range(10):
        frame = scores(rng, users, rates, metric)
        draws = np.tile(rng.random(users), 2) if are_shared else rng.random(2 * users)
        frame.loc[draws < 0.3, metric] = np.nan
        assert read_scores(source(frame)).systems == ["Old", "New"]
