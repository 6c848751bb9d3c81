"""Small example files in the formats that other tools write, made without LensKit."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.study.training import Simulator, Split
from recreport.support.seeds import generator
from recreport.training.simulator import World, simulate
from recreport.training.splitting import draw_split

_SEED = 42
_LIST_LENGTH = 20
_FACTORS = 10
_PAPER_DATASETS = {
    "Films": {"users": 500, "items": 200, "activity": 30},
    "Books": {"users": 400, "items": 300, "activity": 15},
    "Songs": {"users": 300, "items": 150, "activity": 40},
}
_PAPER_SEEDS = (1, 2, 3)


def write_example(folder: Path) -> dict[str, Any]:
    """Write simulated CSV files, and return a study's settings for them, with paths relative to `folder`."""
    world, train, test, seen = _simulated_split({"users": 500, "items": 300, "activity": 25}, _SEED)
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


def write_paper_example(folder: Path) -> None:
    """Write three simulated data sets, each with the lists that templates/project/paper.qmd names."""
    for place, (name, size) in enumerate(_PAPER_DATASETS.items()):
        _, train, test, seen = _simulated_split(size, _SEED + place)
        fixed = _scores(seen)
        scores = {"popular": fixed["Popular"], "itemknn": fixed["ItemKNN"]}
        for seed in _PAPER_SEEDS:
            # Each run sees most of the training rows, which stands in for the luck of training.
            own = _scores(seen * (generator(seed, "example", name).random(seen.shape) < 0.95))
            svd, knn, popular = (own[key] / own[key].std() for key in ("SVD", "ItemKNN", "Popular"))
            blend = svd + knn
            scores |= {f"svd-{seed}": svd, f"ours-{seed}": blend + popular / 4, f"ablated-{seed}": blend}
        users = test["user"].unique().to_numpy()
        runs = {stem: _top(np.where(seen, -np.inf, own), users) for stem, own in scores.items()}
        (folder / name).mkdir(parents=True)
        for stem, table in ({"train": train, "test": test} | runs).items():
            table.to_pandas().to_csv(folder / name / f"{stem}.csv", index=False, lineterminator="\n")


def _simulated_split(size: dict[str, int], seed: int) -> tuple[World, pa.Table, pa.Table, NDArray]:
    """A simulated world, its training and test rows, and the matrix of what each user has seen."""
    world = simulate(Simulator.model_validate(size), seed)
    rows = world.interactions.drop_columns("timestamp").rename_columns({"grade": "rating"})
    in_train, in_test, *_ = draw_split(rows, Split.model_validate({"holdout": 5}), generator(seed, "example"))
    train, test = rows.filter(in_train), rows.filter(in_test)
    seen = np.zeros(world.ratings.shape)
    seen[train["user"].to_numpy() - 1, train["item"].to_numpy() - 1] = 1
    return world, train, test, seen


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
