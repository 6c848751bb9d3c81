"""A system that was down, where no column says so."""

import numpy as np
import pandas as pd
import pytest

from recreport.analyses.findings import Findings
from recreport.analyses.threats.checking import add_threats
from recreport.errors import UserError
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


def grid(users=60, **sizes):
    levels = {
        "system": ["A", "B"],
        **{name: range(size) for name, size in sizes.items()},
        "user": range(users),
    }
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


@pytest.mark.parametrize(
    ("seeds", "copied", "is_found"), [(3, "recall@10", True), (2, "ndcg@10", True), (2, "recall@10", False)]
)
def test_a_seed_that_was_copied_for_one_metric(seeds, copied, is_found):
    scores, rng = grid(seed=seeds), np.random.default_rng(0)
    for name in "mrr@10", "ndcg@10", "recall@10":
        scores[name] = rng.random(len(scores))
    scores.loc[60:119, copied] = scores[copied][:60].to_numpy()
    assert ("some seeds of A agree on" in findings(scores=scores, metrics=list(scores)[3:])) == is_found


@pytest.mark.parametrize("centre", [0.3, 5])
@pytest.mark.parametrize("sign", [1, -1])
def test_scores_with_the_other_sign(centre, sign):
    rng = np.random.default_rng(0)
    reward = (np.tile(rng.normal(centre, 1, 60), 2) + rng.normal(0, 0.3, 120)) * np.repeat([sign, 1], 60)
    assert ("one sign for A" in findings(scores=grid().assign(reward=reward))) == (sign < 0)


@pytest.mark.parametrize("order", [["ndcg"], ["system", "ndcg"]])
def test_scores_that_were_sorted_and_cut(order):
    scores = grid(260).assign(ndcg=np.random.default_rng(0).random(520)).sort_values(order)
    with pytest.raises(UserError, match="exactly 500 rows, with the lowest 'ndcg' first"):
        findings(scores=scores[:500])
    findings(scores={"frame": scores[:500], "where": {"ndcg": ["(filled)", "(blank)"]}})
    assert not findings(scores=scores[scores.user < 250])
