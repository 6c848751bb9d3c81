"""A bare query, which checks nothing: the strongest alternative to an evaluation library."""

import polars as pl

from benchmarks.speed.contenders.common import CUTOFFS, Answers


def per_user(truth: str, run: str) -> Answers:
    rank, relevant = pl.col("rank"), pl.col("relevant")
    judged = pl.scan_parquet(truth).select("user", "item", "rating").cache()
    gain = pl.col("rating") / (rank + 1).log(2)
    place = pl.int_range(1, pl.len() + 1).over("user")
    ideals = (
        judged.sort("user", "rating", descending=[False, True])
        .with_columns(rank=place)
        .group_by("user")
        .agg(relevant=pl.len(), **{f"ideal{k}": (gain * (rank <= k)).sum() for k in CUTOFFS})
    )
    sums = {"rr": (1 / rank).max()}
    for k in CUTOFFS:
        is_within = rank <= k
        sums[f"hits{k}"] = is_within.sum()
        sums[f"gain{k}"] = (gain * is_within).sum()
        sums[f"precisions{k}"] = (pl.col("found") / rank * is_within).sum()
    hits = pl.scan_parquet(run).select("user", "item", "rank").join(judged, ["user", "item"])
    totals = hits.sort("user", "rank").with_columns(found=place).group_by("user").agg(**sums)
    metrics = {"rr": pl.col("rr")}
    for k in CUTOFFS:
        count = pl.col(f"hits{k}")
        metrics |= {
            f"ndcg@{k}": pl.col(f"gain{k}") / pl.col(f"ideal{k}"),
            f"precision@{k}": count / k,
            f"recall@{k}": count / relevant,
            f"ap@{k}": pl.col(f"precisions{k}") / relevant,
            f"hit@{k}": (count > 0).cast(pl.Float64),
        }
    scores = ideals.join(totals, "user", "left").fill_null(0).sort("user").select(**metrics).collect()
    return {name: scores[name].to_numpy() for name in metrics}
