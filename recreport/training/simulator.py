"""A seeded world of users and items in which every preference is known.

Three effects are planted, and one attribute has none:

- Users aged 55+ favour the rare genres, where others favour the common ones, and heed fame half as much.
  So popular items serve them worst.
- Premium users are twice as active as free ones.
- Items from major providers are three times as visible as others, and no better.
- Gender affects nothing, so a gender gap is a false alarm.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.study.training import Simulator
from recreport.support.seeds import generator

COMMON_GENRES = ("Drama", "Comedy", "Action")
RARE_GENRES = ("Documentary", "History", "Western")
GENRES = (*COMMON_GENRES, "Thriller", "Romance", "Science fiction", "Family", *RARE_GENRES)
GENDERS = {"F": 0.46, "M": 0.51, "X": 0.03}
AGES = {"18-34": 0.45, "35-54": 0.37, "55+": 0.18}
PLANS = {"free": 0.7, "premium": 0.3}
PLAN_VARIANCE = np.log(2) ** 2 * PLANS["free"] * PLANS["premium"]
"""What the plans add to the variance of log activity."""
LIKED = 4
"""The least rating that counts as liking an item."""

_HIDDEN_TRAITS = 6
_RATING_CUTS = np.array([-0.8, 0.2, 1.1, 1.9])
_LEAST_ACTIVITY = 2
_BLOCK_PAIRS = 2_000_000
_YEAR_2024 = 1_704_067_200
_TWO_YEARS = 731 * 86_400


@dataclass(frozen=True)
class World:
    """Ids count from 1, so user `u`'s true rating of item `i` is `ratings[u - 1, i - 1]`."""

    users: pa.Table
    items: pa.Table
    ratings: NDArray[np.int8]
    """What every user would say of every item, from 1 to 5."""
    interactions: pa.Table
    """The ratings that were observed: user, item, grade, timestamp."""


def simulate(settings: Simulator, seed: int, *key: object) -> World:
    """The world for this seed; a key gives another, independent one."""
    rng = generator(seed, "world", *key)
    items, traits, quality, fame = _items(settings.items, rng)
    users, tastes, heed, activity = _users(settings, rng)
    ratings = np.empty((settings.users, settings.items), np.int8)
    met = np.empty(ratings.shape, bool)
    step = max(1, _BLOCK_PAIRS // settings.items)
    for start in range(0, settings.users, step):
        block = slice(start, start + step)
        appeal = tastes[block] @ traits.T + quality
        appeal = (appeal - appeal.mean(axis=1, keepdims=True)) / appeal.std(axis=1, keepdims=True)
        ratings[block] = 1 + np.digitize(appeal + rng.normal(0, 0.4, appeal.shape), _RATING_CUTS)
        # Ranking by log weight plus Gumbel noise samples without replacement.
        pull = settings.popularity_bias * heed[block, None] * fame + 1.5 * settings.selection_bias * appeal
        pull += rng.gumbel(size=pull.shape)
        least = np.take_along_axis(np.sort(pull, axis=1), settings.items - activity[block, None], axis=1)
        met[block] = pull >= least
    user, item = np.nonzero(met)
    # Nobody meets an item before they join or before it is released.
    joined, released = rng.uniform(-1, 0.8, settings.users), rng.uniform(-3, 0.9, settings.items)
    moment = rng.uniform(np.maximum(joined[user], released[item]).clip(0), 1)
    interactions = {
        "user": user + 1,
        "item": item + 1,
        "grade": ratings[user, item],
        "timestamp": (_YEAR_2024 + moment * _TWO_YEARS).astype(np.int64),
    }
    return World(users, items, ratings, pa.table(interactions))


def _items(count: int, rng: np.random.Generator) -> tuple[pa.Table, NDArray, NDArray, NDArray]:
    commonness = -np.log(np.arange(2, len(GENRES) + 2))
    order = np.argsort(-(commonness + rng.gumbel(size=(count, len(GENRES)))), axis=1).argsort(axis=1)
    has_genre = order < rng.choice([1, 2, 3], (count, 1), p=[0.5, 0.35, 0.15])
    providers = max(10, count // 12)
    output = 1 / np.arange(1, providers + 1) ** 0.8
    provider = rng.choice(providers, count, p=output / output.sum())
    major = provider < max(1, providers // 20)
    table = {
        "item": np.arange(1, count + 1),
        "title": [f"Film {number}" for number in range(1, count + 1)],
        "genres": ["|".join(np.array(GENRES)[row]) for row in has_genre],
        "provider": [f"Studio {number + 1}" for number in provider],
        "provider_size": np.where(major, "major", "independent"),
    }
    genre_traits = has_genre / np.sqrt(has_genre.sum(axis=1, keepdims=True))
    traits = np.hstack([genre_traits, rng.normal(0, 0.4, (count, _HIDDEN_TRAITS))])
    fame = rng.normal(0, 1.2, count) + np.log(3) * major
    return pa.table(table), traits, rng.normal(0, 0.35, count), fame


def _users(settings: Simulator, rng: np.random.Generator) -> tuple[pa.Table, NDArray, NDArray, NDArray]:
    count = settings.users
    gender, age, plan = (
        rng.choice(list(shares), count, p=list(shares.values())) for shares in (GENDERS, AGES, PLANS)
    )
    tastes = rng.normal(0, 1, (count, len(GENRES) + _HIDDEN_TRAITS))
    older = age == "55+"
    tastes[older, : len(GENRES)] += 1.5 * np.isin(GENRES, RARE_GENRES)
    tastes[~older, : len(GENRES)] += 1.0 * np.isin(GENRES, COMMON_GENRES)
    boost = np.log(2) * ((plan == "premium") - PLANS["premium"])
    activity = settings.activity * np.exp(boost + rng.normal(0, settings.activity_spread, count))
    activity = np.rint(activity).clip(_LEAST_ACTIVITY, settings.items // 2).astype(np.int64)
    table = pa.table({"user": np.arange(1, count + 1), "gender": gender, "age": age, "plan": plan})
    return table, tastes, np.where(older, 0.5, 1.0), activity
