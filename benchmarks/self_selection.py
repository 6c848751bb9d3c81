"""Do weighted metrics come nearer to those on randomly drawn ratings?

    python -m benchmarks.self_selection FOLDER

FOLDER has the Coat data as self-selected.csv (user, item, rating, propensity) and random.csv. Simple
recommenders learn from half of the self-selected ratings, and are scored on the rest and on the random ones.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.study import make_study
from recreport.support.cache import Cache

METRICS, SPLITS = ["recall@10", "ndcg@10"], 5


def recommend(
    train: pd.DataFrame, shape: tuple[int, int], rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Return each recommender's top ten unrated items for every user."""
    ratings = np.zeros(shape)
    ratings[train.user, train.item] = train.rating
    rated, liked = ratings > 0, (ratings >= 4) * 1.0
    left, values, right = np.linalg.svd(liked, full_matrices=False)
    scores = {
        "Random": np.zeros(shape),
        "Most rated": rated.sum(axis=0),
        "Most liked": liked.sum(axis=0),
        "Best rated": (ratings.sum(axis=0) + 5 * train.rating.mean()) / (rated.sum(axis=0) + 5),
        "Co-liked": liked @ liked.T @ liked,
        "SVD": left[:, :5] * values[:5] @ right[:5],
    }
    user, rank = np.divmod(np.arange(shape[0] * 10), 10)
    lists = {}
    for name, score in scores.items():
        order = np.argsort(np.where(rated, np.inf, 1e-6 * rng.random(shape) - score), axis=1)
        lists[name] = pd.DataFrame({"user": user, "item": order[:, :10].ravel(), "rank": rank + 1})
    return lists


def means(scenario: str, **settings: Any) -> pd.Series:
    """Return each system's mean on each metric."""
    study = make_study({"metrics": METRICS, "threshold": 4, **settings})
    rows = analyse(
        gather(study, Cache.locate()), ["estimates", "robustness"] if scenario else ["estimates"]
    ).rows.all()
    wanted = (row for row in rows if row.statistic == "mean" and row.scenario == scenario and not row.group)
    return pd.Series({(row.measure, row.system): row.value for row in wanted if row.measure in METRICS})


def main(folder: Path) -> None:
    chosen, drawn = pd.read_csv(folder / "self-selected.csv"), pd.read_csv(folder / "random.csv")
    shape, splits = (chosen.user.max() + 1, chosen.item.max() + 1), []
    for seed in range(SPLITS):
        rng = np.random.default_rng(seed)
        is_train = rng.random(len(chosen)) < 0.5
        train, test = chosen[is_train], chosen[~is_train]
        systems = recommend(train, shape, rng)
        unseen = drawn[~(drawn.user * shape[1] + drawn.item).isin(train.user * shape[1] + train.item)]
        columns = {
            "random": means("", truth=unseen, systems=systems),
            "as rated": means("", truth=test, systems=systems),
            "weighted": means("ratings=weighted", truth=test, systems=systems),
        }
        splits.append(pd.DataFrame(columns))
    table = pd.concat(splits).groupby(level=[0, 1]).mean()
    print(table.round(4), "\n\nMean absolute distance from the random ratings:")
    print(table.sub(table["random"], axis=0).abs().groupby(level=0).mean().round(4))
    print("\nKendall's tau with their order:")
    print(table.groupby(level=0).corr("kendall")["random"].unstack().round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
