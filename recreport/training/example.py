"""Small example files in the formats that other tools write, made without LensKit."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.study.training import Simulator, Split
from recreport.support.seeds import generator
from recreport.training.simulator import simulate
from recreport.training.splitting import draw_split

_SEED = 42
_LIST_LENGTH = 20
_FACTORS = 10


def write_example(folder: Path) -> dict[str, Any]:
    """Write simulated CSV files, and return a study's settings for them, with paths relative to `folder`."""
    world = simulate(Simulator.model_validate({"users": 500, "items": 300, "activity": 25}), _SEED)
    rows = world.interactions.drop_columns("timestamp").rename_columns({"grade": "rating"})
    in_train, in_test, *_ = draw_split(
        rows, Split.model_validate({"holdout": 5}), generator(_SEED, "example")
    )
    train, test = rows.filter(in_train), rows.filter(in_test)
    seen = np.zeros(world.ratings.shape)
    seen[train["user"].to_numpy() - 1, train["item"].to_numpy() - 1] = 1
    tables = {"truth": test, "train": train, "users": world.users, "items": world.items}
    runs = {
        name: _top(np.where(seen, -np.inf, scores), test["user"].unique().to_numpy())
        for name, scores in _scores(seen).items()
    }
    files = {key: f"{key}.csv" for key in tables}
    systems = {name: f"recs-{name.lower()}.csv" for name in runs}
    folder.mkdir(parents=True, exist_ok=True)
    for key, table in (tables | runs).items():
        table.to_pandas().to_csv(folder / (files | systems)[key], index=False, lineterminator="\n")
    return {
        **files,
        "systems": systems,
        "user-groups": ["age", "plan", "gender"],
        "item-groups": ["genres", "provider_size"],
    }


def _scores(seen: NDArray) -> dict[str, NDArray]:
    unit = seen / np.linalg.norm(seen, axis=0).clip(1)
    factors = np.linalg.svd(seen, full_matrices=False).Vh[:_FACTORS]
    return {
        "Popular": np.broadcast_to(seen.sum(axis=0), seen.shape),
        "ItemKNN": seen @ (unit.T @ unit),
        "SVD": seen @ factors.T @ factors,
    }


def _top(scores: NDArray, users: NDArray) -> pa.Table:
    scores = scores[users - 1].round(4)
    best = np.argsort(-scores, axis=1, kind="stable")[:, :_LIST_LENGTH]
    columns = {
        "user": np.repeat(users, _LIST_LENGTH),
        "item": best.ravel() + 1,
        "rank": np.tile(np.arange(1, _LIST_LENGTH + 1), len(users)),
        "score": np.take_along_axis(scores, best, axis=1).ravel(),
    }
    return pa.table(columns)
