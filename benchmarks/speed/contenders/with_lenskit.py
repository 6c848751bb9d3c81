from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lenskit import batch, topn_pipeline
from lenskit.als import ImplicitMFScorer
from lenskit.basic import PopScorer
from lenskit.data import ItemListCollection, from_interactions_df
from lenskit.knn import ItemKNNScorer
from lenskit.metrics import MeasurementCollector, ranking
from lenskit.training import TrainingOptions

from benchmarks.speed.contenders.common import CUTOFFS, Answers

_COLUMNS = {"user": "user_id", "item": "item_id"}
_SCORERS = {"Pop": PopScorer, "IKNN": ItemKNNScorer, "IALS": ImplicitMFScorer}


def _read(path: str, *columns: str) -> pd.DataFrame:
    rows = pd.read_parquet(path, columns=["user", "item", *columns]).rename(columns=_COLUMNS)
    # LensKit cannot take the Arrow-backed strings of pandas 3.
    return rows.astype({name: object for name in _COLUMNS.values() if rows[name].dtype.kind != "i"})


def _measure(lists: ItemListCollection, test: ItemListCollection, metrics: dict[str, Any]) -> pd.DataFrame:
    collector = MeasurementCollector()
    for name, metric in metrics.items():
        collector.add_metric(metric, name)
    collector.add_collection_measurements(lists, test)
    return collector.list_metrics().sort_index()


def per_user(truth: str, run: str) -> Answers:
    """With binary gains, since its graded nDCG takes several times as long as all the rest."""
    metrics = {"rr": ranking.RecipRank()}
    for k in CUTOFFS:
        metrics |= {
            f"ndcg(gain=binary,discount=lenskit)@{k}": ranking.NDCG(n=k),
            f"precision@{k}": ranking.Precision(n=k),
            f"recall(capped)@{k}": ranking.Recall(n=k),
            f"ap(list)@{k}": ranking.AveragePrecision(n=k),
            f"hit@{k}": ranking.Hit(n=k),
        }
    lists = ItemListCollection.from_df(_read(run, "rank").sort_values(["user_id", "rank"]), "user_id")
    scores = _measure(lists, ItemListCollection.from_df(_read(truth), "user_id"), metrics)
    return {name: scores[name].to_numpy(float) for name in metrics}


def experiment(settings: dict[str, Any], seeds: list[int], output: str) -> Answers:
    """Train, recommend, save and evaluate, as LensKit's guide does."""
    ratings, metrics = (
        _read(settings["data"]),
        {"rbp(0.8)": ranking.RBP(patience=0.8), "rr": ranking.RecipRank()},
    )
    scores = {name: [] for name in _SCORERS}
    for repetition, held_out in _read(settings["split"], "repetition").groupby("repetition"):
        held_out = held_out.drop(columns="repetition")
        marked = ratings.merge(held_out, how="left", indicator=True)
        train = from_interactions_df(ratings[(marked["_merge"] == "left_only").to_numpy()])
        test = ItemListCollection.from_df(held_out, "user_id")
        for name, scorer in _SCORERS.items():
            pipeline = topn_pipeline(scorer(**settings["systems"][name]["config"]))
            pipeline.train(train, TrainingOptions(rng=seeds[repetition]))
            lists = batch.recommend(pipeline, test, settings["list-length"])
            lists.save_parquet(Path(output, f"{name}-{repetition}.parquet"))
            scores[name].append(_measure(lists, test, metrics))
    return {
        f"{name} {metric}": np.array(mean)
        for name, parts in scores.items()
        for metric, mean in pd.concat(parts).mean().items()
    }
