"""Runs too large for memory, on this machine and on a Dask cluster."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import StringIO
from pathlib import Path

import pandas as pd
import polars as pl
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import time_call, time_command
from benchmarks.speed.reports import score_command
from benchmarks.speed.workspace import ROOT, empty_folder


@contextmanager
def _two_workers() -> Iterator[tuple[str, list[int]]]:
    """A scheduler's address on loopback, and the ids of the cluster's processes."""
    from distributed import Client

    file = empty_folder("cluster") / "scheduler.json"
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        file,
    ]
    with ExitStack() as stack:
        processes = []
        for role in (["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2):
            command = [sys.executable, "-m", "dask", *role, *shared]
            environment = os.environ | {"PYTHONPATH": str(ROOT)}
            processes.append(
                stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
            )
            stack.callback(processes[-1].kill)
        with Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], [process.pid for process in processes]


def _reduced_on_workers(address: str) -> dict[str, int]:
    """For each worker, how many partitions it has reduced."""
    from distributed import Client

    def count(dask_worker: object) -> int:
        return sum(
            event[0].startswith("_reduce_part") and event[2] == "memory" for event in dask_worker.state.log
        )

    with Client(address) as client:
        return client.run(count)


def dask(bench: Bench) -> None:
    """Every analysis of a partitioned run, locally and on two Dask workers"""
    settings = bench.workload(500_000, partitioned=True).settings()
    local = bench.record("Every analysis, 50M rows: local", time_call("recreport", "evaluate", [settings]))
    with _two_workers() as (address, processes):
        spread = time_call("recreport", "evaluate", [settings | {"scheduler": address}], workers=processes)
        reduced = sorted(_reduced_on_workers(address).values())
    bench.record(
        f"The same: two Dask workers, which reduced {reduced[0]} and {reduced[1]} partitions", spread
    )
    bench.at_least(1, "Partitions reduced on workers", sum(reduced))
    for column, values in local.answers.items():
        assert_array_equal(spread.answers[column], values)


def partitioned(bench: Bench) -> None:
    """`recreport score` on 500M rows in 100 files, which take 2 GB of disk until the row ends"""
    workload = bench.workload(5_000_000, history=0, partitioned=True)
    truth, run = workload.folder / "truth.parquet", workload.folder / "S1.parquet"
    try:
        timing = time_command([*score_command(truth, run), "--metric", "precision@10", "--metric", "ndcg@10"])
        bench.record(f"`recreport score`, {workload.users * workload.length:,} rows", timing)
        assert_allclose(
            pd.read_csv(StringIO(timing.output))["value"][0],
            _hits_in_top_ten(truth, run) / 10 / workload.users,
        )
    finally:
        shutil.rmtree(workload.folder)
    bench.at_most(4, "500M partitioned rows, GB", timing.gigabytes)


def _hits_in_top_ten(truth: Path, run: Path) -> int:
    """By another engine. Each file holds consecutive users."""
    hits = 0
    for file in run.glob("*.parquet"):
        top = pl.scan_parquet(file).filter(pl.col("rank") <= 10).collect()
        relevant = pl.scan_parquet(truth).filter(
            pl.col("user").is_between(top["user"].min(), top["user"].max())
        )
        hits += len(top.join(relevant.collect(), ["user", "item"], "semi"))
    return hits
