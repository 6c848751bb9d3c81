"""Single features that have a time budget of their own."""

import sys
from functools import partial

import pandas as pd
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import median_of, time_call, time_command
from benchmarks.speed.reports import score_command
from benchmarks.speed.workspace import empty_folder
from recreport.support.seeds import generator

_EXPOSURE = ["exposure", "providers", "catalogue-health", "expected-exposure", "randomising", "multisided"]


def large_csv(bench: Bench) -> None:
    """`recreport score` on 10M rows of CSV, beside pandas merely reading them"""
    inputs, file = bench.workload(100_000).folder, empty_folder("csv") / "run.csv"
    csv.write_csv(pq.read_table(inputs / "S1.parquet"), file)
    commands = {
        "`recreport score`": score_command(inputs / "truth.parquet", file),
        "`pandas.read_csv`": [sys.executable, "-c", f"import pandas; pandas.read_csv({str(file)!r})"],
    }
    ours, theirs = (
        bench.record(f"10M rows of CSV: {what}", median_of(bench.runs, partial(time_command, command)))
        for what, command in commands.items()
    )
    bench.at_most(1, "Scoring a CSV, times as long as pandas reads it", ours.seconds / theirs.seconds)
    bench.at_most(1.5, "Scoring a CSV, GB", ours.gigabytes)


def exposure(bench: Bench) -> None:
    """The exposure sections at 100k x 100 x 3 on 1M items, with reading and scoring"""
    settings = bench.workload(100_000, systems=3, items=1_000_000).settings()
    items, file = pd.read_parquet(settings["items"]), empty_folder("exposure") / "items.parquet"
    items.assign(artist=(100_000 * generator(0, "artists").random(len(items)) ** 2).astype(int)).to_parquet(
        file
    )
    settings |= {"items": file, "providers": "artist", "uncertainty": False}
    timing = median_of(bench.runs, partial(time_call, "recreport", "sections", [settings, _EXPOSURE]))
    bench.record("Exposure sections, 1M items", timing)
    bench.at_most(10, "Exposure sections, seconds", timing.seconds)
    bench.at_most(2, "Exposure sections, GB", timing.gigabytes)


def uncertainty(bench: Bench) -> None:
    """What the default sources of uncertainty add at 100k x 100 x 3"""
    settings = bench.workload(100_000, systems=3).settings()
    default, without = (
        bench.record(what, time_call("recreport", "evaluate", [settings | {"uncertainty": is_on}]))
        for what, is_on in (("Every default analysis", {}), ("The same without uncertainty", False))
    )
    bench.at_most(3, "Default uncertainty, added seconds", default.seconds - without.seconds)


def slices(bench: Bench) -> None:
    """The slice search over 10 attributes of 100k users, with reading and scoring"""
    workload, file = bench.workload(100_000, systems=2), empty_folder("slices") / "users.parquet"
    rng = generator(0, "attributes")
    attributes = {f"a{levels}": rng.integers(levels, size=workload.users) for levels in range(2, 12)}
    pd.DataFrame(attributes).rename_axis("user").reset_index().to_parquet(file)
    settings = {key: workload.settings()[key] for key in ("truth", "systems")} | {"users": file}
    timing = bench.record("Slice search", time_call("recreport", "sections", [settings, ["slices"]]))
    bench.at_most(5, "Slice search, seconds", timing.seconds)


def counterfactual(bench: Bench) -> None:
    """Necessity and sufficiency of 500 ItemKNN explanations on MovieLens 100K, with training"""
    settings = {
        "data": bench.movielens("ml-100k"),
        "systems": {"IKNN": {"lenskit": "item-knn"}},
        "explanations": {"IKNN": "history"},
    }
    timing = time_call("recreport", "evaluate", [settings], cache=empty_folder("cache"))
    bench.record("500 counterfactual pairs, with training", timing)
    bench.at_most(30, "Counterfactual pairs, seconds", timing.whole)
