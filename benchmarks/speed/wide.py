"""Every reader, analysis and output format, and inputs of awkward shapes. These rows have no peer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.explanation_measures import simulated
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import time_call, time_command
from benchmarks.speed.reports import (
    CASE_STUDY_SHAPE,
    copy_project,
    render_project,
    score_command,
    time_report,
    write_study,
)
from benchmarks.speed.workspace import empty_folder
from recreport.support.seeds import generator

_SHAPES = {
    "20 systems, 10,000 × 100": (10_000, {"systems": 20}),
    "Lists of 1,000, 10,000 users × 3": (10_000, {"systems": 3, "length": 1000}),
    "Heavy-tailed truth, 50,000 × 100 × 3": (50_000, {"systems": 3, "heavy_tailed": True}),
    "1M items with text ids, 50,000 × 100 × 3": (
        50_000,
        {"systems": 3, "items": 1_000_000, "text_ids": True},
    ),
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "Default analyses": {},
    "Providers, cascade model, seen items dropped": {
        "providers": "genres",
        "exposure": {"model": "cascade"},
        "filter-seen": True,
    },
    "All pairs, 8 metrics, intersected groups": {
        "comparisons": "all",
        "metrics": ["rbp", "ndcg@10", "rr", "ap", "err", "recall@20", "precision@5", "hit@10"],
        "user-groups": ["gender", "age", ["gender", "age"]],
    },
    "Redrawn labels": {"uncertainty": {"labels": {"wrong": 0.1, "missed": 0.01}}},
    "Item shards": {"uncertainty": {"shards": 3}},
    "Judgment-level Bayesian models": {"uncertainty": {"bayes": {"judgments": ["binary", "graded"]}}},
    "Other thresholds": {"designs": {"threshold": [3, 5]}},
}
_WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "run.parquet": pd.DataFrame.to_parquet,
    "run.arrow": pd.DataFrame.to_feather,
    "run.csv": partial(pd.DataFrame.to_csv, index=False),
    "run.tsv.gz": partial(
        pd.DataFrame.to_csv, index=False, sep="\t", compression={"method": "gzip", "compresslevel": 1}
    ),
    "run.trec": lambda run, file: run.assign(zero="Q0", name="A")[
        ["user", "zero", "item", "rank", "score", "name"]
    ].to_csv(file, sep=" ", index=False, header=False),
    "run.jsonl": partial(pd.DataFrame.to_json, orient="records", lines=True),
    "lists.json": lambda run, file: run.groupby("user")["item"].agg(list).to_json(file),
    "lists.parquet": lambda run, file: run.groupby("user", as_index=False)["item"].agg(list).to_parquet(file),
}


def shapes(bench: Bench) -> None:
    """HTML reports on 20 systems, lists of 1,000, heavy-tailed truth and 1M items"""
    for what, (users, shape) in _SHAPES.items():
        bench.record(
            f"HTML report: {what}", time_report(write_study(bench.workload(users, **shape).settings()))
        )


def _evaluate(bench: Bench, what: str, settings: dict[str, Any]) -> None:
    bench.record(what, time_call("recreport", "evaluate", [settings], cache=empty_folder("cache")))


def sections(bench: Bench) -> None:
    """Each optional analysis from Python at 20,000 x 100 x 3; imported scores; an online log"""
    settings = bench.workload(20_000, systems=3).settings()
    for what, options in _OPTIONS.items():
        _evaluate(bench, what, settings | options)
    rng, folder, count = generator(0, "tables"), empty_folder("tables"), bench.scaled(1_000_000)
    system, user = np.divmod(np.arange(2 * count), count)
    pd.DataFrame({"system": system, "user": user, "ndcg": rng.beta(0.4, 4, len(user))}).to_parquet(
        folder / "scores.parquet"
    )
    _evaluate(bench, f"Imported scores, {count:,} users × 2", {"scores": folder / "scores.parquet"})
    user = rng.integers(count // 10, size=count)
    pd.DataFrame({"user": user, "arm": user % 2, "click": rng.binomial(1, 0.05, count)}).to_parquet(
        folder / "log.parquet"
    )
    _evaluate(bench, f"Online log, {count:,} impressions", {"online": folder / "log.parquet"})


def readers(bench: Bench) -> None:
    """`recreport score` on the same 2M rows in each format, and on 100,000 in a workbook"""
    large, folder = bench.workload(20_000), empty_folder("readers")
    small = replace(large, users=large.users // 20)
    workbook = partial(pd.DataFrame.to_excel, index=False)
    for workload, writers in (large, _WRITERS), (small, {"run.xlsx": workbook}):
        truth, run = workload.folder / "truth.parquet", workload.folder / "S1.parquet"
        expected, rows = time_command(score_command(truth, run)).output, pd.read_parquet(run)
        for name, write in writers.items():
            write(rows, folder / name)
            timing = time_command(score_command(truth, folder / name))
            assert timing.output == expected, f"{name} gives other means"
            bench.record(f"`{name}`, {len(rows):,} ranked items", timing)


def outputs(bench: Bench) -> None:
    """Each output format from cached results, and the other shipped studies through `quarto render`"""
    study = write_study(bench.workload(1500, **CASE_STUDY_SHAPE).settings())
    time_report(study)
    for format in ("html", "pdf", "docx"):
        bench.record(f"`--to {format}`, from cached results", time_report(study, format))
    for profile in ("people", "simulation"):
        bench.record(
            f"`quarto render --profile {profile}`, cold", render_project(copy_project(), "--profile", profile)
        )


def explanations(bench: Bench) -> None:
    """Every measure of explanation text and features, and of explainable lists, from Python"""
    file = empty_folder("explanations") / "explanations.parquet"
    texts, references = simulated(count := bench.scaled(100_000))
    features = [reference.split()[-2:] for reference in references]
    pd.DataFrame({"text": texts, "reference": references, "true_features": features}).to_parquet(file)
    _evaluate(bench, f"Text and features, {count:,} explanations", {"explanations": {"A": file}})
    workload = bench.workload(20_000)
    rows = pd.read_parquet(workload.folder / "S1.parquet").query("rank <= 5")[["user", "item"]]
    rows.assign(text=np.resize(texts, len(rows))).to_parquet(file)
    settings = workload.settings() | {"explanations": {"S1": file}}
    _evaluate(bench, f"Explainable lists, {workload.users:,} users, with the default analyses", settings)
