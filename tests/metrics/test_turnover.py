import numpy as np
import pyarrow as pa
import pytest

from recreport.data import PLAIN, Corpus, Lists, Truth
from recreport.metrics import reduce_run
from recreport.review.turnover import top_by_user, top_items


@pytest.mark.parametrize("batches", [[[0, 1, 2]], [[2], [0, 1]]])
def test_each_user_of_a_stochastic_run_keeps_their_own_first_list(batches):
    users = np.arange(3)
    truth = Truth(users, np.arange(4), np.zeros(3, int), np.ones(3))
    corpus = Corpus(pa.array(users), pa.array(range(6)), 6, False, {PLAIN: truth})
    lists = [
        Lists(np.repeat(some, 2), np.arange(2 * len(some) + 1), np.arange(6).reshape(3, 2)[some].ravel())
        for some in batches
    ]
    listed, top = top_by_user(reduce_run(lists, corpus, truth, patience=0.8, tallies=[top_items]), users)
    assert (listed.tolist(), top[:, 0].tolist()) == ([0, 1, 2], [0, 2, 4])
