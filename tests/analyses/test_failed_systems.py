"""A system that was down, where no column says so."""

import numpy as np
import pandas as pd
import pytest

from recreport.analyses.findings import Findings
from recreport.analyses.threats.checking import add_threats
from recreport.evidence.gathering import gather
from recreport.results import Results
from recreport.study import make_study
from recreport.support.cache import Cache

USERS = np.arange(60)


def findings(**settings):
    study = make_study(settings)
    add_threats(out := Findings("threats", study, Results()), gather(study, Cache.locate()))
    return " ".join(threat.finding for threat in out.results.threats)


def lists(seed, shared=0):
    items = np.random.default_rng(seed).random((60, 40)).argsort()[:, :5]
    items[:shared] = range(5)
    return pd.DataFrame({"user": USERS.repeat(5), "item": items.ravel(), "rank": np.tile(range(5), 60)})


@pytest.mark.parametrize(
    ("own", "rivals", "are_new", "is_found"),
    [(15, 0, False, True), (15, 0, True, False), (15, 15, False, False), (60, 0, False, False)],
)
def test_one_list_for_many_known_users_is_a_fallback(own, rivals, are_new, is_found):
    found = findings(
        truth=lists(0)[["user", "item"]],
        train=pd.DataFrame({"user": USERS[15 * are_new :], "item": 99}),
        systems={"A": lists(1, own), "B": lists(2, rivals)},
        metrics=["ndcg@5"],
    )
    assert ("25% of the lists of A are one and the same" in found, "fallback" in found) == (is_found,) * 2


@pytest.mark.parametrize(
    ("name", "hits", "is_found"),
    [("Old", 40, True), ("Old", 9, False), ("Random", 40, False), ("Brand", 40, True)],
)
def test_a_baseline_that_always_scores_zero(name, hits, is_found):
    ndcg = np.r_[np.zeros(60), (hits > USERS * 7 % 60) / 2]
    scores = pd.DataFrame({"user": np.tile(USERS, 2), "system": np.repeat([name, "New"], 60), "ndcg": ndcg})
    assert ("always 0" in findings(scores=scores, baseline=name)) == is_found
