from itertools import product

import numpy as np
import pytest

from recreport.groups import Grouping, isolates, kept_apart


def grouping(name, codes):
    return Grouping(name, [f"{name}={code}" for code in range(max(codes) + 1)], np.asarray(codes))


def fewest_isolated(first, second):
    """By trying every union of one grouping's groups against every union of the other's."""

    def unions(codes):
        return np.array(list(product([False, True], repeat=codes.max() + 1)))[:, codes]

    differing = (unions(first)[:, None] != unions(second)).sum(axis=2)
    return differing[differing > 0].min()


@pytest.mark.parametrize("seed", range(40))
def test_no_subtraction_isolates_a_few_people_and_safe_groupings_stay(seed):
    rng = np.random.default_rng(seed)
    counts = rng.choice([0, 0, 0, 1, 3, 6, 15], size=(5, 5)) + 20 * np.eye(5, dtype=int)
    first, second = np.divmod(np.repeat(np.arange(25), counts.ravel()), 5)
    a, b = kept_apart([grouping("a", first), grouping("b", second)], 10)
    assert isolates(first, second, 10) == (fewest_isolated(first, second) < 10) == (len(b) < 5)
    assert len(a) == 5 and fewest_isolated(a.codes, b.codes) >= 10


def test_only_the_groups_that_a_stray_person_connects_are_pooled():
    country = np.repeat(np.arange(4), 30)
    language = np.r_[1, country[1:]]
    assert kept_apart([grouping("a", country), grouping("b", language)], 10)[1].labels == [
        "b=2",
        "b=3",
        "b=other",
    ]
    assert len(kept_apart([grouping("a", country), grouping("b", country)], 10)[1]) == 4


def test_people_are_counted_not_rows_and_within_each_part():
    first = np.repeat([0, 1], 100)
    second = np.r_[np.ones(20, int), first[20:]]
    assert not isolates(first, second, 10)
    assert isolates(first, second, 10, people=np.arange(200) // 5)
    assert isolates(first, second, 10, parts=[np.arange(200) % 4 == 0])
