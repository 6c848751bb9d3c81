"""Let one system recommend in one world, once or over the rounds of a feedback loop."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Floats
from recreport.simulation.worlds.drawing import Draw
from recreport.support.cache import code_digest, digest
from recreport.support.seeds import generator
from recreport.training.simulator import World
from recreport.training.training import Job

SHOWN = 10
TAKE_UP = np.array([0, 0.02, 0.05, 0.2, 0.6, 0.9])
"""By true rating, the chance that a user who looks at an item takes it up and rates it."""
NOTHING = -1
_CODE = (
    "training/pipelines.py",
    "training/simulator.py",
    "training/splitting.py",
    "simulation/worlds/drawing.py",
    "simulation/worlds/playing.py",
)

Grid = NDArray[np.int32]
"""A row of items for each user, numbered from 0 and filled up with `NOTHING`."""
Recommender = Callable[[pa.Table, int], Grid]


@dataclass(frozen=True)
class Play(Job):
    """With no rounds, the result is one grid of lists; else that of `feedback_loop`."""

    draw: Draw
    length: int = 0
    rounds: int = 0
    patience: float = 0

    file_name = "shown.npz"

    @cached_property
    def key(self) -> str:
        world = self.draw.settings.model_dump(), self.draw.seed, self.draw.number
        code = code_digest(*_CODE), self.recipe.code
        return digest(world, self.recipe.pipeline, self.length, self.rounds, self.patience, code)

    def task(self) -> Callable[[], bytes]:
        return self._play

    def result(self, cache_root: Path) -> Grid:
        with np.load(self.file(cache_root)) as stored:
            return stored["shown"]

    def _play(self) -> bytes:
        world, train, _ = self.draw.unfold()
        recommend = partial(self._recommend, len(world.users))
        if self.rounds:
            luck = generator(self.draw.seed, "feedback", self.draw.number)
            shown = feedback_loop(world, recommend, self.rounds, self.patience, luck)
        else:
            shown = recommend(train, self.length)
        stream = io.BytesIO()
        np.savez_compressed(stream, shown=shown)
        return stream.getvalue()

    def _recommend(self, users: int, rows: pa.Table, length: int) -> Grid:
        from recreport.training import pipelines

        seed = int(generator(self.draw.seed, "world's training", self.draw.number, len(rows)).integers(2**31))
        pipeline = pipelines.train(self.recipe, rows, seed)
        lists = pipelines.top_lists(self.recipe, pipeline, pa.array(np.arange(1, users + 1)), length)
        user, rank, item = (lists[name].to_numpy() - 1 for name in ("user", "rank", "item"))
        grid = np.full((users, length), NOTHING, np.int32)
        grid[user, rank] = item
        return grid


def attention(patience: float) -> Floats:
    """The chance that a user looks at each place."""
    return patience ** np.arange(SHOWN, dtype=np.float64)


def true_ratings(world: World, shown: Grid) -> NDArray[np.int8]:
    """0 where nothing is shown."""
    return np.where(shown == NOTHING, 0, np.take_along_axis(world.ratings, shown, axis=1))


def feedback_loop(
    world: World, recommend: Recommender, rounds: int, patience: float, luck: np.random.Generator
) -> Grid:
    """What is shown, by round, arm, user and place.

    Arm 0 retrains on what its users took up. Arm 1 keeps its first ranking and only drops those items, which
    tells the loop's effect from that of running out of good items. Arms and systems share their luck.
    """
    rows, user = world.interactions, np.arange(len(world.users))[:, None]
    frozen = recommend(rows, SHOWN * rounds)
    history = []
    for number in range(rounds):
        shown = np.stack([recommend(rows, SHOWN) if number else frozen[:, :SHOWN], frozen[:, :SHOWN]])
        history.append(shown)
        looks = luck.random(user.shape) < attention(patience)
        whim = luck.random(looks.shape)
        ratings = np.stack([true_ratings(world, arm) for arm in shown])
        taken = looks & (whim < TAKE_UP[ratings])

        who, place = np.nonzero(taken[0])
        now = np.full(len(who), rows["timestamp"].to_numpy().max() + 86_400)
        fresh = {
            "user": who + 1,
            "item": shown[0, who, place] + 1,
            "grade": ratings[0, who, place],
            "timestamp": now,
        }
        rows = pa.concat_tables([rows, _unrated(pa.table(fresh).cast(rows.schema), rows)])
        frozen = frozen.copy()
        frozen[:, :SHOWN][taken[1]] = NOTHING
        frozen = frozen[user, np.argsort(frozen == NOTHING, axis=1, kind="stable")]
    return np.stack(history)


def _unrated(fresh: pa.Table, rows: pa.Table) -> pa.Table:
    """A pipeline may recommend what a user has already rated."""
    new, old = (table["user"].to_numpy() << 32 | table["item"].to_numpy() for table in (fresh, rows))
    return fresh.filter(~np.isin(new, old))
