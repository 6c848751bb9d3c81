import pandas as pd
import pytest


@pytest.fixture(scope="session")
def frame():
    """Rows of user, item and rank from one string of single-letter items for each user."""

    def build(*lists, ranked=True, **columns):
        rows = [(user, item, rank) for user, items in enumerate(lists) for rank, item in enumerate(items, 1)]
        table = pd.DataFrame(rows, columns=["user", "item", "rank"]).assign(**columns)
        return table if ranked else table.drop(columns="rank")

    return build


@pytest.fixture(scope="session")
def small(frame):
    """Twenty users who all like a and b. Fair alternates the two; Fixed always shows c and then a."""
    items = pd.DataFrame(
        {"item": list("abcde"), "genre": ["x", "x|y", "y", "y", None], "artist": ["p", "q", "p|r", "s", None]}
    )
    return {
        "truth": frame(*["ab"] * 20, ranked=False),
        "items": items,
        "systems": {"Fixed": frame(*["ca"] * 20), "Fair": frame(*["ab", "ba"] * 10)},
    }
