import numpy as np
import pandas as pd
import pytest

USERS, ITEMS = 120, 60


@pytest.fixture(scope="session")
def write_lists():
    """Writes lists that put each user's one relevant item first with a given chance; returns their mean."""

    def write(file, chance, seed=0):
        rng, users = (
            np.random.default_rng([seed, *file.name.encode(), *file.parent.name.encode()]),
            np.arange(USERS),
        )
        hit = rng.random(USERS) < chance
        items = (users[:, None] + np.arange(3) + 5 * ~hit[:, None]) % ITEMS
        lists = {"user": users.repeat(3), "item": items.ravel(), "rank": np.tile([1, 2, 3], USERS)}
        file.parent.mkdir(exist_ok=True)
        pd.DataFrame(lists).to_csv(file, index=False)
        pd.DataFrame({"user": users, "item": users % ITEMS}).to_csv(file.parent / "test.csv", index=False)
        return hit.mean()

    return write


@pytest.fixture
def paper(tmp_path, write_lists):
    """Three data sets on which Ours wins, wins and loses. KNN is missing from C, and has fewer seeds."""
    chances = {
        "A": {"pop": 0.2, "knn": 0.4, "ours": 0.85},
        "B": {"pop": 0.4, "knn": 0.2, "ours": 0.85},
        "C": {"pop": 0.8, "ours": 0.3},
    }
    means = {
        (dataset, system): [
            write_lists(tmp_path / dataset / f"{system}-{seed}.csv", chance)
            for seed in {"pop": [0], "knn": [11, 12, 13], "ours": range(1, 6)}[system]
        ]
        for dataset, own in chances.items()
        for system, chance in own.items()
    }
    settings = {
        "truth": f"{tmp_path}/{{dataset}}/test.csv",
        "systems": {
            name: f"{tmp_path}/{{dataset}}/{name.lower()}-{{seed}}.csv" for name in ("Pop", "KNN", "Ours")
        },
        "metrics": ["hit@1"],
        "resamples": 100,
    }
    return settings, means
