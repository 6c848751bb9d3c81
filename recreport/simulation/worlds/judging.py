"""Score lists against a world's known preferences."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Floats, Lists, Truth
from recreport.metrics import Metric, Run, gini
from recreport.metrics.reduce import find_hits
from recreport.simulation.worlds.playing import NOTHING, Grid, attention, true_ratings
from recreport.support.ragged import offsets_of
from recreport.training.simulator import AGES, LIKED, World

TRUTHS = ("complete", "random", "observed")
GROUPS = ("", *(f"age={age}" for age in AGES))


def truths(world: World, train: pa.Table, test: pa.Table, rng: np.random.Generator) -> list[Truth]:
    """For the users with a liked test item, in the order of `TRUTHS`:

    every liked item outside training; as many of those as the test set has, drawn at random; the test set's.
    """
    complete = (world.ratings >= LIKED) & ~_marks(world, train)
    observed = complete & _marks(world, test)
    counts = observed.sum(axis=1)
    lots = np.where(complete, rng.random(complete.shape), np.inf)
    random = lots < np.take_along_axis(np.sort(lots, axis=1), counts[:, None], axis=1)
    users = np.flatnonzero(counts)
    kinds = []
    for relevant in (complete[users], random[users], observed[users]):
        grades = world.ratings[users][relevant].astype(np.float64)
        kinds.append(Truth(users, offsets_of(relevant.sum(axis=1)), np.nonzero(relevant)[1], grades))
    return kinds


def _marks(world: World, rows: pa.Table) -> NDArray[np.bool_]:
    marks = np.zeros(world.ratings.shape, bool)
    marks[rows["user"].to_numpy() - 1, rows["item"].to_numpy() - 1] = True
    return marks


def mean_scores(shown: Grid, truth: Truth, metrics: Sequence[Metric]) -> list[float]:
    filled = shown[truth.user] != NOTHING
    lengths = filled.sum(axis=1)
    lists = Lists(np.arange(len(truth)), offsets_of(lengths), shown[truth.user][filled])
    run = Run(len(truth), lists.request, lengths, find_hits(lists, truth))
    return [float(np.nanmean(metric.score(run, truth))) for metric in metrics]


def track(world: World, history: Grid, patience: float) -> Floats:
    """For each round and arm of a feedback loop: the utility of each of `GROUPS`, then exposure's Gini index.

    Utility is the share of attention that falls on items which the user truly likes.
    """
    weights, age = attention(patience), world.users["age"].to_numpy()

    def outcomes(shown: Grid) -> list[float]:
        by_user = (true_ratings(world, shown) >= LIKED) @ weights / weights.sum()
        filled = shown != NOTHING
        exposure = np.bincount(shown[filled], np.broadcast_to(weights, shown.shape)[filled], len(world.items))
        return [by_user.mean(), *(by_user[age == band].mean() for band in AGES), gini(exposure.astype(float))]

    return np.array([[outcomes(shown) for shown in arms] for arms in history])
