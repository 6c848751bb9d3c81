from itertools import combinations, product

import numpy as np
import pytest

from recreport.groups import Grouping, Totals, isolated_rows, isolation, pooled_around


def fewest_isolated(first, second):
    """By trying every union of one grouping's groups against every union of the other's."""

    def unions(codes):
        return np.array(list(product([False, True], repeat=codes.max() + 1)))[:, codes]

    differing = (unions(first)[:, None] != unions(second)).sum(axis=2)
    return differing[differing > 0].min()


@pytest.mark.parametrize("seed", range(40))
def test_two_groupings_leak_exactly_where_a_subtraction_leaves_a_few_people(seed):
    rng = np.random.default_rng(seed)
    counts = rng.choice([0, 0, 0, 1, 3, 6, 15], size=(5, 5)) + 10 * np.eye(5, dtype=int)
    first, second = np.divmod(np.repeat(np.arange(25), counts.ravel()), 5)
    fewest = fewest_isolated(first, second)
    assert not len(isolated_rows([Totals(first), Totals(second)], None, fewest))
    assert len(isolated_rows([Totals(first), Totals(second)], None, fewest + 1))


@pytest.mark.parametrize("seed", range(60))
def test_it_agrees_with_leaving_out_every_few_people_in_turn(seed):
    rng = np.random.default_rng(seed)
    people = np.r_[:12, rng.integers(12, size=4)]
    totals = [Totals(rng.integers(2, size=16)) for _ in range(rng.integers(2, 6))]
    totals.append(Totals(rows=rng.random(16) < 0.7, weights=1 / np.bincount(people)[people]))
    matrix = np.column_stack(
        [*(one.codes[:, None] == [0, 1] for one in totals[:-1]), totals[-1].rows * totals[-1].weights]
    )
    rank = np.linalg.matrix_rank
    for least in (2, 3, 4):
        few = combinations(range(12), least - 1)
        leaks = any(rank(matrix[~np.isin(people, some)]) < rank(matrix) for some in few)
        assert bool(len(isolated_rows(totals, people, least))) == leaks


def test_only_the_groups_that_a_stray_person_connects_are_pooled():
    country = np.repeat(np.arange(4), 30)
    language = Grouping("b", [f"b={code}" for code in range(4)], np.r_[1, country[1:]])
    rows = isolated_rows([Totals(country), Totals(language.codes)], None, 10)
    assert rows.tolist() == [0]
    assert pooled_around(language, rows, [country]).labels == ["b=2", "b=3", "b=other"]


def test_people_are_counted_not_rows_and_only_where_they_have_values():
    first = np.repeat([0, 1], 100)
    second = np.r_[np.ones(20, int), first[20:]]
    assert not len(isolated_rows([Totals(first), Totals(second)], None, 10))
    assert len(isolated_rows([Totals(first), Totals(second)], np.arange(200) // 5, 10)) == 20
    known = np.arange(200) % 4 == 0
    assert len(isolated_rows([Totals(first, known), Totals(second, known)], None, 10)) == 5


@pytest.mark.parametrize("limit", ["MOST_TOTALS", "MOST_SEARCHES"])
def test_a_search_that_is_cut_short_clears_nobody(monkeypatch, limit):
    totals = [Totals(codes) for codes in np.random.default_rng(0).integers(6, size=(3, 120))]
    assert not len(isolated_rows(totals, None, 10))
    monkeypatch.setattr(isolation, limit, 0)
    assert len(isolated_rows(totals, None, 10))
