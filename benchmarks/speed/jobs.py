"""The jobs that users come with, each through the command line, `quarto render` and Python, at two sizes."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.explanation_measures import simulated
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import RECREPORT, time_call, time_command
from benchmarks.speed.reports import render_project, time_report, write_study
from benchmarks.speed.workloads import Workload
from benchmarks.speed.workspace import empty_folder
from recreport.support.seeds import generator

Settings = dict[str, Any]
_SIZES = (2_000, 40_000)
_SEEDS = 3
_WEEKS = 4
_SLOTS = 10


def _lists(users: int, systems: int) -> Workload:
    return Workload(users, length=30, systems=systems, items=8_000)


def _paper(users: int, folder: Path) -> Settings:
    """Three data sets, each with four baselines and a proposed method that has several seeds."""
    workload = _lists(users, 4 + _SEEDS)
    datasets = {}
    for name, share in ("Films", 1), ("Books", 2), ("Songs", 4):
        files = replace(workload, users=users // share).settings()
        runs = list(files["systems"].items())
        for seed, (_, run) in enumerate(runs[4:]):
            shutil.copy(run, folder / f"{name}-{seed}.parquet")
        systems = dict(runs[:4]) | {"Ours": str(folder / f"{name}-{{seed}}.parquet")}
        datasets[name] = {"truth": files["truth"], "train": files["train"], "systems": systems}
    return {"datasets": datasets, "proposed": "Ours", "metrics": "ndcg@5,10,20"}


def _review(users: int, folder: Path) -> Settings:
    """Two systems over several weeks of CSV, with gates, groups and causes."""
    settings, rng = _lists(users, 2).settings(), generator(0, "weeks")
    truth = pd.read_parquet(settings["truth"])
    weeks = [truth.sample(frac=0.6, random_state=rng).assign(period=week) for week in range(_WEEKS)]
    pd.concat(weeks).to_csv(folder / "truth.csv", index=False)
    for name, run in settings["systems"].items():
        pd.read_parquet(run).to_csv(folder / f"{name}.csv", index=False)
    return settings | {
        "truth": str(folder / "truth.csv"),
        "systems": {name: str(folder / f"{name}.csv") for name in settings["systems"]},
        "gates": [{"no-worse-than": "S1", "margin": "5%", "group": "every"}],
    }


def _experiment(users: int, folder: Path) -> Settings:
    """An A/B test of ten times as many users, with a covariate and a ratio."""
    rng, count = generator(0, "experiment"), 10 * users
    habit = rng.lognormal(size=count)
    orders = rng.poisson(0.2 * habit)
    columns = {
        "user": np.arange(count),
        "arm": rng.choice(["control", "treatment"], count),
        "orders": orders,
        "revenue": orders * rng.lognormal(3, size=count),
        "revenue_before": rng.poisson(0.2 * habit) * rng.lognormal(3, size=count),
    }
    pd.DataFrame(columns).to_csv(folder / "ab.csv", index=False)
    derived = {"covariates": {"revenue": "revenue_before"}, "ratios": {"order-value": "revenue/orders"}}
    return {"online": {"log": str(folder / "ab.csv"), "outcomes": ["revenue", "order-value"], **derived}}


def _log(users: int, folder: Path) -> Settings:
    """An impression log with three requests for each user, and a reranker."""
    rng, requests = generator(0, "impressions"), 3 * users
    position, appeal = np.tile(np.arange(1, _SLOTS + 1), requests), rng.random(requests * _SLOTS)
    columns = {
        "request": np.repeat(np.arange(requests), _SLOTS),
        "user": np.repeat(rng.integers(users, size=requests), _SLOTS),
        "item": _SLOTS * rng.integers(800, size=len(position)) + position,
        "position": position,
        "click": rng.binomial(1, 0.2 * appeal / position),
        "new_score": appeal + rng.random(len(position)),
    }
    pd.DataFrame(columns).to_parquet(folder / "log.parquet")
    log = {"path": str(folder / "log.parquet"), "examination": [1 / slot for slot in range(1, _SLOTS + 1)]}
    return {"log": log, "systems": {"Production": "logged", "Reranker": {"score": "new_score"}}}


def _explanations(users: int, folder: Path) -> Settings:
    """Two systems' texts, beside their controls."""
    texts, references = simulated(users)
    pairs = pd.DataFrame({"user": range(users), "item": np.arange(users) % 500, "reference": references})
    for name, own in ("A", texts), ("B", texts[::-1]):
        pairs.assign(text=own).to_csv(folder / f"{name}.csv", index=False)
    return {"explanations": {name: str(folder / f"{name}.csv") for name in "AB"}}


_JOBS: dict[str, Callable[[int, Path], Settings]] = {
    "A paper": _paper,
    "A release review": _review,
    "An A/B test": _experiment,
    "An impression log": _log,
    "Explanations": _explanations,
}


def jobs(bench: Bench) -> None:
    """A paper, a review, an A/B test, a log and explanations, through each interface at two sizes"""
    for name, write in _JOBS.items():
        for users in map(bench.scaled, _SIZES):
            settings, what = write(users, empty_folder("job")), f"{name}, {users:,}"
            evaluated = time_call("recreport", "evaluate", [settings], cache=empty_folder("cache"))
            bench.record(f"{what}: `recreport.evaluate`", evaluated)
            bench.record(f"{what}: `recreport report`", time_report(write_study(settings)))
            project = write_study(settings).parent
            # Left to itself, Quarto finds no document below a hidden folder.
            (project / "_quarto.yml").write_text("project: {render: [study.qmd]}\n")
            time_command([*RECREPORT, "init", "."], project)
            bench.record(f"{what}: `quarto render`", render_project(project, "--to", "html"))
            assert (project / "study-supplement" / "results.csv").is_file()


def commands(bench: Bench) -> None:
    """`recreport examples`, `compare` and `split`, at two sizes"""
    for users in map(bench.scaled, _SIZES):
        study = write_study(_review(users, folder := empty_folder("job")))
        time_report(study)
        supplement = study.with_name("study-supplement")
        data = {"data": _lists(users, 2).settings()["train"], "prepare": {"core": 5}}
        splitting = folder / "split.qmd"
        splitting.write_text(f"---\nrecreport: {data | {'systems': {'Pop': {'lenskit': 'popular'}}}}\n---\n")
        for arguments in (
            ["examples", study, "-o", folder / "examples.html"],
            ["compare", supplement, supplement],
            ["split", splitting, "-o", folder / "split"],
        ):
            timing = time_command([*RECREPORT, *arguments], cache=study.parent / ".cache")
            bench.record(f"`recreport {arguments[0]}`, {users:,} users", timing)
