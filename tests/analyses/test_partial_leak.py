"""A model that saw some users' test rows gets no verdict, and one that is merely good does."""

import pandas as pd
import pytest

import recreport

USERS = range(120)


def rows(items):
    return pd.DataFrame(
        [(u, 10 * u + i, at) for u in USERS for at, i in enumerate(items(u), 1)],
        columns=["user", "item", "rank"],
    )


@pytest.mark.parametrize(
    ("hits", "is_leak"), [((3, 0, 0, 1), True), ((3, 2, 1, 0), False), ((2, 2, 1, 1), True)]
)
def test_perfect_lists_for_some_users(hits, is_leak):
    old, new = rows(lambda u: [5, 6, 7, u % 3]), rows(lambda u: [*range(hits[u % 4]), 5, 6, 7, 8][:4])
    found = recreport.evaluate(
        truth=rows(lambda _: range(3))[["user", "item"]],
        train=rows(lambda _: [9])[["user", "item"]],
        systems={"Old": old, "New": new},
        metrics=["ndcg@4"],
    )
    assert ("test items suspiciously often" in found.summary[0]) == is_leak
    assert found.summary[0].startswith("Cannot tell" if is_leak else "New is better")
