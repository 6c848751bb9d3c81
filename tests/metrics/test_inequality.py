import numpy as np
import pyarrow as pa
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.special import entr, rel_entr

from recreport.metrics import Lorenz, Membership, divergences, entropy, gini, inequality, l2


def test_statistics_match_their_textbook_forms(monkeypatch):
    monkeypatch.setattr(inequality, "_BLOCK", 64)
    rng = np.random.default_rng(0)
    amounts, target = rng.pareto(1, 200) * (rng.random(200) < 0.6), rng.random(200)
    p, q = amounts / amounts.sum(), target / target.sum()
    assert gini(amounts) == pytest.approx(np.abs(p[:, None] - p).sum() / (2 * len(p)))
    at = np.linspace(0, 1, 201)
    assert gini(amounts) == pytest.approx(1 - 2 * np.trapezoid(Lorenz(amounts).at(at), at))
    assert entropy(amounts) == pytest.approx(entr(p).sum())
    assert l2(amounts, target) == pytest.approx(np.linalg.norm(p - q) ** 2)
    assert divergences(amounts, target).kl == pytest.approx(rel_entr(p, q).sum())
    assert divergences(amounts, target).js == pytest.approx(jensenshannon(p, q) ** 2)


@pytest.mark.filterwarnings("error")
def test_degenerate_amounts():
    none, left, right = np.zeros(2), np.array([1.0, 0]), np.array([0, 1.0])
    assert np.isnan(
        [gini(none), entropy(none), l2(none, left), divergences(none, left).kl, divergences(none, left).js]
    ).all()
    assert divergences(left, right).kl == np.inf
    assert divergences(left, right).js == pytest.approx(np.log(2))


def test_membership_is_fractional_and_keeps_the_total():
    groups = Membership.from_text(pa.chunked_array([["War| Drama", None], ["Drama|Drama|", " | "]]))
    assert groups.labels == ["Drama", "War", "unknown"]
    assert groups.sizes.tolist() == [1.5, 0.5, 2]
    assert groups.total(np.array([2.0, 10, 100, 1000])).tolist() == [101, 1, 1010]


def test_several_targets_over_many_blocks():
    amounts, target = np.random.default_rng(0).random((2, 40_000))
    to_target, to_equal, to_nothing = inequality.divergences_from(
        amounts, target, np.ones(1), np.zeros(40_000)
    )
    assert to_target.js == pytest.approx(jensenshannon(amounts, target) ** 2)
    assert to_equal.kl == pytest.approx(np.log(40_000) - entr(amounts / amounts.sum()).sum())
    assert np.isnan(to_nothing).all()
