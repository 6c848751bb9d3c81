import numpy as np
import pytest

from recreport.errors import UserError
from recreport.metrics import definitions

GRADED = {"a": 3, "b": 1, "c": 2, "d": 1}


@pytest.mark.parametrize(
    ("truth", "items", "metric", "expected"),
    [
        (GRADED, "xab", "ndcg", 0.460813),
        (GRADED, "xab", "ndcg(discount=lenskit)", 0.592232),
        (GRADED, "xab", "ndcg(gain=binary,discount=lenskit)", 0.520909),
        (GRADED, "xab", "ap", 0.291667),
        (GRADED, "xab", "ap(list)", 0.388889),
        (GRADED, "xab", "precision@5", 0.4),
        (GRADED, "xab", "precision(list)@5", 2 / 3),
        (GRADED, "xab", "recall@2", 0.25),
        (GRADED, "xab", "recall(capped)@2", 0.5),
        (GRADED, "xab", "f1@2", 1 / 3),
        (GRADED, "xab", "rr", 0.5),
        (GRADED, "xab", "rr@1", 0),
        (GRADED, "xab", "rbp", 0.288),
        (GRADED, "xab", "err", 7 / 8 / 2 + 1 / 8 * 1 / 8 / 3),
        (GRADED, "xab", "err(max-grade=4)", 7 / 16 / 2 + 9 / 16 * 1 / 16 / 3),
        ("abc", "a", "precision@5", 0.2),
        ("abc", "a", "ndcg@5", 0.469279),
        ("abcde", "abc", "ndcg@2", 1),
        ("abcde", "abc", "ap@2", 0.4),
        ("abcde", "abc", "ap(capped)@2", 1),
        ({"a": 4, "b": 1}, "ba", "ndcg", 0.760910),
        ({"a": 4, "b": 1}, "ba", "ndcg(gain=exp)", 0.669438),
        ({"a": 350_000, "b": 1}, "ba", "ndcg(gain=exp)", 1 / np.log2(3)),
        ({"a": 3, "b": 2}, "ba", "ndcg(gain=exp,shift=-1)", (1 + 3 / np.log2(3)) / (3 + 1 / np.log2(3))),
        (GRADED, "xab", "mean-precision@4", (0 + 1 / 2 + 2 / 3 + 2 / 4) / 4),
        ("a", "axa", "recall", 1),
        ("ab", "aab", "ap", (1 + 2 / 3) / 2),
    ],
)
def test_worked_values(case, truth, items, metric, expected):
    assert case(truth).score(metric, items) == pytest.approx([expected], abs=1e-6)


@pytest.mark.parametrize("definition", definitions(), ids=lambda definition: definition.name)
def test_empty_missing_and_useless_lists_score_zero(case, definition):
    for lists in ([], [""], ["", "xy"]):
        scores = case("a", "b", "c").score(definition.name, *lists)
        assert scores.dtype == np.float64
        assert scores.tolist() == [0, 0, 0]


def test_err_follows_its_recurrence_on_long_lists(case):
    rng = np.random.default_rng(0)
    truths = [{item: rng.integers(1, 4) / 4 for item in range(size)} | {99: 4} for size in range(40)]
    lists = [list(rng.permutation(50)) for _ in truths]
    expected = []
    for grades, items in zip(truths, lists, strict=True):
        reach, value = 1, 0
        for rank, item in enumerate(items, 1):
            stop = (2 ** grades.get(item, 0) - 1) / 16
            value, reach = value + reach * stop / rank, reach * (1 - stop)
        expected.append(value)
    assert case(*truths).score("err", *lists) == pytest.approx(expected)


def test_err_refuses_a_scale_below_the_grades(case):
    with pytest.raises(UserError, match="grade of 3"):
        case(GRADED).score("err(max-grade=2)", "a")


@pytest.mark.parametrize("metric", ["ndcg", "ndcg(gain=exp)@2"])
def test_ndcg_is_the_same_when_a_large_truth_is_taken_in_pieces(case, monkeypatch, metric):
    truths, lists = [GRADED, {"a": 5}, {"b": 2, "x": 4}, GRADED], ["xab", "ba", "bx", "dc"]
    whole = case(*truths).score(metric, *lists)
    monkeypatch.setattr("recreport.metrics.ideal.PIECE_ROWS", 8)
    assert np.array_equal(case(*truths).score(metric, *lists), whole)


@pytest.mark.parametrize("levels", [1, 5, 10_000])
@pytest.mark.parametrize("cutoff", [3, 1000])
def test_ndcg_follows_its_formula_and_a_perfect_list_scores_exactly_one(case, levels, cutoff):
    rng = np.random.default_rng(levels)
    truths = [dict(enumerate(rng.integers(1, levels + 1, size) / 7)) for size in range(1, 60)]
    lists = [list(rng.permutation(70)) for _ in truths]
    perfect = [sorted(grades, key=grades.get, reverse=True) for grades in truths]

    def dcg(grades, items):
        return sum(grades.get(item, 0) / np.log2(rank + 1) for rank, item in enumerate(items[:cutoff], 1))

    expected = [dcg(g, given) / dcg(g, best) for g, given, best in zip(truths, lists, perfect, strict=True)]
    assert case(*truths).score(f"ndcg@{cutoff}", *lists) == pytest.approx(expected, rel=1e-12)
    assert set(case(*truths).score(f"ndcg@{cutoff}", *perfect)) == {1}
