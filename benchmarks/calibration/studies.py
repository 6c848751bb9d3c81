"""Small simulated studies, as the settings that `recreport.evaluate` takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.results import Results
from recreport.study import make_study
from recreport.support.arrays import Codes, Floats
from recreport.support.cache import Cache

Settings = dict[str, Any]
SYSTEMS = np.array(["A", "B", "C"])
GROUPINGS = {"plan": 2, "region": 2, "age": 3}
"""The number of groups in each. They are drawn independently of each other."""
ITEMS, LENGTH = 40, 5


def evaluate(settings: Settings, sections: Sequence[str]) -> Results:
    """Take the steps of `recreport.evaluate`, for only these sections and those that they need."""
    # No verdict rests on the randomization test, which is all that the resamples are for.
    return analyse(gather(make_study({"resamples": 100, **settings}), Cache.locate()), sections)


def draw_groups(rng: np.random.Generator, users: int) -> dict[str, Codes]:
    return {name: rng.permutation(users) % count for name, count in GROUPINGS.items()}


def with_groups(groups: dict[str, Codes]) -> Settings:
    columns = {name: np.array(["x", "y", "z"])[codes] for name, codes in groups.items()}
    users = np.arange(len(groups["plan"]))
    return {"users": pa.table({"user": users, **columns}), "user_groups": list(groups)}


def draw_scores(rng: np.random.Generator, users: int, systems: int = 3, runs: int = 1) -> Floats:
    """Return zero-heavy, skewed scores by system, run and user. Equal systems agree on who is easy."""
    shape = systems, runs, users
    return (rng.random(shape) < rng.beta(3, 2, users)) * rng.beta(1, 4, shape)


def of_scores(values: Floats, run: str = "", paired: bool = True) -> Settings:
    """Lay out scores by system, run and user. `run` names the runs' column; in arms a user has one system."""
    system, index, user = np.indices(values.shape).reshape(3, -1)
    columns = {"system": SYSTEMS[system], "user": user, "gain": values.ravel()}
    if run:
        columns |= {"repetition": np.ones_like(user), run: index + 1}
    table = pa.table(columns)
    return {"scores": table if paired else table.filter(system == user % len(values)), "paired": paired}


def of_lists(rng: np.random.Generator, relevant: Codes, hit_rates: Sequence[Floats | float]) -> Settings:
    """Return a truth with this many items for each user, and lists for each system.

    A system fills each slot with a relevant item at its hit rate for that user, and else with another item.
    """
    users, slots = len(relevant), np.arange(LENGTH)
    # Each user's items in an order of their own, with the relevant ones first and popular ones early.
    items = np.argsort(rng.exponential(size=(users, ITEMS)) * np.arange(5, 5 + ITEMS), axis=1)
    user, place = np.nonzero(np.arange(ITEMS) < relevant[:, None])
    systems = {}
    for name, rate in zip(SYSTEMS.tolist(), hit_rates, strict=False):
        is_hit = rng.random((users, LENGTH)) < np.reshape(rate, (-1, 1))
        miss = relevant[:, None] + 3 * slots + rng.integers(3, size=(users, LENGTH))
        shown = np.take_along_axis(items, np.where(is_hit, slots, miss), axis=1)
        systems[name] = pa.table(
            {
                "user": np.repeat(np.arange(users), LENGTH),
                "item": shown.ravel(),
                "rank": np.tile(slots + 1, users),
            }
        )
    return {
        "truth": pa.table({"user": user, "item": items[user, place]}),
        "systems": systems,
        "metrics": ["rbp"],
    }
