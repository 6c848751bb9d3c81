"""False alarms and detections on simulated studies: the table in docs/error-rates.md.

Run `python benchmarks/review_simulations.py [STUDIES]`. Each study goes through a report's analyses.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.results import ANY, Results
from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.support.seeds import generator

LEVELS = (2, 3, 4, 5, 7, 10, 20, 2, 6, 50)
PLANTED = "a2=v1 & a3=v2"
"""One in twenty users."""


def attributes(rng: np.random.Generator, n: int) -> dict[str, Any]:
    names = np.array([f"v{level}" for level in range(max(LEVELS))])
    return {f"a{index}": names[rng.integers(levels, size=n)] for index, levels in enumerate(LEVELS)}


def scores(rng: np.random.Generator, n: int, systems: int) -> np.ndarray:
    """Zero-heavy, skewed scores of equally good systems, which agree in part on who is easy to serve."""
    return (rng.random((systems, n)) < rng.beta(2, 3, n)) * rng.beta(1, 4, (systems, n))


def run(
    columns: dict[str, Any], only: list[str], users: dict[str, Any] | None = None, **more: Any
) -> Results:
    table = None if users is None else pa.table({"user": np.arange(len(users["a0"])), **users})
    study = make_study({"scores": pa.table(columns), "users": table, **more})
    return analyse(gather(study, Cache.locate()), only)


def long(values: np.ndarray, paired: bool = True) -> dict[str, Any]:
    """A row for each system and user; unpaired, each user is in one system's arm."""
    system, user = np.indices(values.shape).reshape(2, -1)
    kept = slice(None) if paired else system == user % len(values)
    return {"system": np.array(list("ABC"))[system[kept]], "user": user[kept], "gain": values.ravel()[kept]}


def any_clear(results: Results, statistic: str, **keys: str) -> bool:
    return any(row.value < results.alpha for row in results.rows.select(statistic, **keys))


def nothing_differs(rng: np.random.Generator, paired: bool = True) -> dict[str, bool]:
    n = 1500 if paired else 4500
    results = run(long(scores(rng, n, 3), paired), ["estimates", "slices"], attributes(rng, n), paired=paired)
    return {
        "calls a winner": any_clear(results, "t-test-p-adjusted"),
        "reports a slice": any_clear(results, "slice-p-adjusted", group=ANY),
    }


def planted_slice(rng: np.random.Generator) -> dict[str, bool]:
    users, values = attributes(rng, 20_000), scores(rng, 20_000, 2)
    values[1, (users["a2"] == "v1") & (users["a3"] == "v2")] *= 1 - 0.3 * values.std() / values.mean()
    rows = run(long(values), ["slices"], users).rows
    return {
        "names it as under-served": bool(rows.select("slice-mean", system="B", group=PLANTED)),
        "names it as hurt": bool(rows.select("slice-mean-difference", system="B", group=PLANTED)),
    }


def six_periods(rng: np.random.Generator, last_spread: float = 1) -> dict[str, bool]:
    period, user = np.indices((6, 1500)).reshape(2, -1)
    values = (rng.normal(size=1500)[user] + rng.normal(size=len(user))) * np.where(
        period == 5, last_spread, 1
    )
    results = run(
        {"system": ["A"] * len(user), "user": user, "period": period, "gain": values}, ["monitoring"]
    )
    shifts = [
        row for row in results.rows.select("shift-p-adjusted", scenario=ANY) if row.value < results.alpha
    ]
    means = [results.rows.get(row, statistic="mean-change-p-adjusted") for row in shifts]
    return {
        "flags a shift without a change of mean": any(row and row.value >= results.alpha for row in means)
    }


STUDIES: dict[str, Callable[[np.random.Generator], dict[str, bool]]] = {
    "Nothing differs: 3 systems, 1,500 users, 10 attributes": nothing_differs,
    "Nothing differs: 3 arms of 1,500 users": lambda rng: nothing_differs(rng, paired=False),
    "5% of 20,000 users, defined by two attributes, are 0.3 sd worse": planted_slice,
    "Six periods of 1,500 users, all alike": six_periods,
    "The same, but the last has 1.2 times the sd": lambda rng: six_periods(rng, 1.2),
}


def main(count: int) -> None:
    for name, study in STUDIES.items():
        outcomes = [study(generator(number, name)) for number in range(count)]
        for event in outcomes[0]:
            print(f"| {name} | {event} | {np.mean([each[event] for each in outcomes]):.1%} |", flush=True)
    rng = generator(0, "speed")
    columns, users = long(scores(rng, 100_000, 3)), attributes(rng, 100_000)
    start = time.process_time()
    run(columns, ["slices"], users)
    print(
        f"Reading and searching 100,000 users, 10 attributes, 3 systems: {time.process_time() - start:.1f} s"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
