"""What each source of uncertainty adds to a study, in CPU seconds. Prints a table in docs/performance.md."""

import os
import tempfile
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pyarrow as pa

from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.study import make_study
from recreport.support.cache import Cache

ITEMS, LENGTH, RELEVANT = 20_000, 100, 5
SECTIONS = ["estimates", "subgroups", "browsing", "robustness", "bayes"]
OFF = {"browsing": False, "bayes": False}
SOURCES = {
    "The defaults": {},
    "Binary judgments, two pairs": OFF | {"bayes": {"judgments": "binary"}},
    "Graded judgments, two pairs": OFF | {"bayes": {"judgments": "graded"}},
    "Labels, 100 draws": OFF | {"labels": {"wrong": 0.1}},
}


def settings(users: int) -> dict:
    rng = np.random.default_rng(0)
    taste = (rng.random((users, 1)) ** 2 * ITEMS).astype(int)

    def picks(count: int, among: int) -> dict:
        near = np.argsort(rng.random((users, among), dtype=np.float32), axis=1)[:, :count]
        return {"user": np.repeat(np.arange(users), count), "item": ((taste + 7 * near) % ITEMS).ravel()}

    ranks = np.tile(np.arange(1, LENGTH + 1), users)
    attributes = {"gender": rng.choice(list("FM"), users), "age": rng.choice(list("abcdefg"), users)}
    return {
        "truth": pa.table(picks(RELEVANT, 300) | {"grade": rng.integers(1, 6, users * RELEVANT)}),
        "systems": {name: pa.table(picks(LENGTH, 150) | {"rank": ranks}) for name in "ABC"},
        "users": pa.table({"user": np.arange(users), **attributes}),
        "user_groups": ["gender", "age", ["gender", "age"]],
    }


def seconds(study: dict, uncertainty: dict) -> float:
    start = time.process_time()
    analyse(gather(make_study(study | {"uncertainty": uncertainty}), Cache.locate()), SECTIONS)
    return time.process_time() - start


def main() -> None:
    columns = []
    for users in (1_500, 100_000):
        study = settings(users)
        without = min(seconds(study, OFF) for _ in range(2))
        columns.append([seconds(study, asked) - without for asked in SOURCES.values()])
    print("| Added by | 1,500 users | 100,000 users |\n|---|---|---|")
    for name, small, large in zip(SOURCES, *columns, strict=True):
        print(f"| {name} | {small:.1f} | {large:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RECREPORT_CACHE"] = folder
        main()
