"""Answers that leave a statistic nothing to work with."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.stats.agreement import agreement

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_kappa_is_undefined_where_partners_always_give_one_level():
    found = agreement(np.array([0, 0, 1, 1]), np.arange(4), np.array([1, 1, 3, 3]), 5)
    assert np.isnan(found[:3]).all()
    assert found[-2] == 1


def test_raters_who_all_have_one_mean_have_no_tail():
    rng = np.random.default_rng(0)
    rows = [(user, system, rank) for user in range(40) for system in "XY" for rank in range(1, 6)]
    table = pd.DataFrame(rows, columns=["user", "system", "trust"])
    table["item"] = table.system + (rng.integers(0, 80, len(table)) * 5 + table.trust).astype(str)
    assert next(iter(recreport.evaluate(user_study={"ratings": table}).claims)).estimate.value == 0
