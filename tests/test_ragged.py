import numpy as np
import pytest

from recreport.data import REPEAT, Lists
from recreport.data.lists import find_items
from recreport.support import ragged


@pytest.mark.parametrize("largest", [3, 70_000, 2**31 - 1])
def test_items_are_found_only_in_their_own_list(largest):
    rng = np.random.default_rng(0)
    codes = np.array([0, 1, largest // 2, largest], np.int32)
    wanted = [np.unique(rng.choice(codes, rng.integers(4))) for _ in range(300)]
    listed = [rng.choice(np.append(codes, REPEAT), rng.integers(6)).astype(np.int32) for _ in wanted]
    lists = Lists(np.arange(300), ragged.offsets_of([len(one) for one in listed]), np.concatenate(listed))
    items, sizes = np.concatenate(wanted), np.array([len(one) for one in wanted])

    at, entry = find_items(lists, items, ragged.offsets_of(sizes)[:-1], sizes)

    assert np.array_equal(at, np.flatnonzero(np.concatenate(list(map(np.isin, listed, wanted)))))
    assert np.array_equal(items[entry], lists.item[at])
    assert np.array_equal(ragged.row_of(ragged.offsets_of(sizes))[entry], ragged.row_of(lists.offsets)[at])


@pytest.mark.parametrize(("scale", "size"), [(1, 1000), (2**58, 1000), (1, 2**21 + 3)])
def test_the_stable_order_is_numpys(scale, size):
    keys = np.random.default_rng(0).integers(20, size=size) * scale
    assert np.array_equal(ragged.stable_order(keys), np.argsort(keys, kind="stable"))
