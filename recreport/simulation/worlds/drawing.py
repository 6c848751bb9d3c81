"""Each world's settings: drawn from ranges, and on request fitted to a real training set."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes, Interactions
from recreport.errors import UserError
from recreport.metrics import gini
from recreport.simulation.settings import Simulation
from recreport.study.training import MOST_BIAS, Simulator, Split
from recreport.support.arrays import distinct_values
from recreport.support.seeds import generator
from recreport.training.simulator import PLAN_VARIANCE, World, simulate
from recreport.training.splitting import draw_split

_ACTIVITY = 20
_LEAST_ACTIVITY = 5
_FITTED_POINTS = 3


@dataclass(frozen=True)
class Draw:
    """One world, and which of its observed ratings are held out."""

    settings: Simulator
    seed: int
    number: int

    def unfold(self) -> tuple[World, pa.Table, pa.Table]:
        """The world, its training rows and its test rows."""
        world = simulate(self.settings, self.seed, self.number)
        rng = generator(self.seed, "world's split", self.number)
        train, test, *_ = draw_split(world.interactions, Split.model_validate({}), rng)
        return world, world.interactions.filter(train), world.interactions.filter(test)


@dataclass(frozen=True)
class Counts:
    """How many interactions each user and each item has."""

    activity: Codes
    popularity: Codes

    @staticmethod
    def of(world: World) -> "Counts":
        sizes = zip(("user", "item"), world.ratings.shape, strict=True)
        return Counts(
            *(np.bincount(world.interactions[name].to_numpy() - 1, minlength=size) for name, size in sizes)
        )

    @property
    def shape(self) -> dict[str, float]:
        ranked = np.sort(self.popularity)[::-1]
        return {
            "activity-median": float(np.median(self.activity)),
            "activity-p90": float(np.quantile(self.activity, 0.9)),
            "popularity-gini": gini(self.popularity.astype(float)),
            "popularity-top-tenth": float(ranked[: len(ranked) // 10].sum() / ranked.sum()),
        }


def real_counts(train: Interactions, settings: Simulation, seed: int) -> Counts:
    """Of a random part of the real data that is no larger than a world, since skew depends on size."""
    rng = generator(seed, "part to fit")
    items = rng.permutation(distinct_values(train.item))[: settings.items]
    kept = np.isin(train.item, items)
    users = rng.permutation(distinct_values(train.user[kept]))[: settings.users]
    kept &= np.isin(train.user, users)
    counts = Counts(_count(train.user[kept], users), _count(train.item[kept], items))
    if len(users) < 100 or len(items) < 100 or np.median(counts.activity) < _LEAST_ACTIVITY:
        raise UserError(
            f"Too little to fit a simulation to: {len(users):,} users have a median of "
            f"{np.median(counts.activity):g} interactions with {len(items):,} items. It takes "
            f"100 users, 100 items and a median of {_LEAST_ACTIVITY}. "
            "Raise simulation.items if the data has more."
        )
    return counts


def _count(codes: Codes, among: Codes) -> NDArray[np.int64]:
    return np.bincount(codes, minlength=among.max() + 1)[among]


def draw_worlds(settings: Simulation, seed: int, real: Counts | None = None) -> list[Draw]:
    """A world depends on its number alone, so asking for more leaves the first ones as they are."""
    base = Simulator.model_validate({"users": settings.users, "items": settings.items, "activity": _ACTIVITY})
    if real:
        logs = np.log(real.activity)
        # The premium users' doubled activity is part of the spread.
        spread = np.sqrt(max(0, logs.var() - PLAN_VARIANCE))
        sizes = {"users": len(real.activity), "items": len(real.popularity)}
        base = base.model_copy(
            update={**sizes, "activity": _rounded(np.exp(logs.mean())), "activity_spread": _rounded(spread)}
        )
        # What users would have liked cannot be told from what they rated, so selection stays uncertain.
        anchors = np.unique(np.linspace(*settings.selection_bias, _FITTED_POINTS))
        fitted = [
            _fit_popularity(base.model_copy(update={"selection_bias": at}), real, seed) for at in anchors
        ]
    draws = []
    for number in range(1, settings.runs + 1):
        rng = generator(seed, "world's settings", number)
        selection, popularity = rng.uniform(*settings.selection_bias), rng.uniform(*settings.popularity_bias)
        popularity = float(np.interp(selection, anchors, fitted)) if real else popularity
        drawn = {"selection_bias": _rounded(selection), "popularity_bias": _rounded(popularity)}
        draws.append(Draw(base.model_copy(update=drawn), seed, number))
    return draws


def _fit_popularity(settings: Simulator, real: Counts, seed: int) -> float:
    from scipy.optimize import brentq

    @cache
    def excess(bias: float) -> float:
        world = simulate(settings.model_copy(update={"popularity_bias": bias}), seed, "fitting")
        return Counts.of(world).shape["popularity-gini"] - real.shape["popularity-gini"]

    if excess(0.0) >= 0:
        return 0.0
    return MOST_BIAS if excess(MOST_BIAS) <= 0 else float(brentq(excess, 0.0, MOST_BIAS, xtol=0.02))


def _rounded(value: float) -> float:
    return round(float(value), 3)
