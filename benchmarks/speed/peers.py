"""Scoring, statistics and training, beside the tools that do the same."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from numpy.testing import assert_allclose

from benchmarks.speed.bench import Bench
from benchmarks.speed.contenders.with_recreport import per_user
from benchmarks.speed.measuring import Timing, median_of, time_call
from benchmarks.speed.workloads import Workload
from benchmarks.speed.workspace import ROOT, empty_folder
from recreport.study import make_study, read_front_matter
from recreport.study.training import Data
from recreport.support.cache import Cache
from recreport.support.seeds import generator
from recreport.training.dataset import load_data
from recreport.training.preparing import prepare

_QUICK_PEERS = ("rectools", "pytrec_eval")
_SLOW_PEERS = ("ranx", "lenskit")


def _files(workload: Workload) -> list[Path]:
    return [workload.folder / "truth.parquet", workload.folder / "S1.parquet"]


def _score(bench: Bench, tool: str, workload: Workload, what: str) -> Timing:
    measure = partial(time_call, tool, "per_user", _files(workload), _files(replace(workload, users=50)))
    runs = bench.runs if tool in ("recreport", "rectools", "polars") else 1
    return bench.record(f"{what}: {tool}", median_of(runs, measure))


def _race(bench: Bench, what: str, workload: Workload, peers: Sequence[str], target: float) -> float:
    """Returns our memory as a share of the fastest peer's."""
    ours = _score(bench, "recreport", workload, what)
    theirs = {peer: _score(bench, peer, workload, what) for peer in peers}
    for peer, timing in theirs.items():
        # Each peer names its columns by our spelling of its own conventions.
        for metric, values in per_user(*_files(workload), list(timing.answers)).items():
            assert_allclose(values, timing.answers[metric], atol=1e-6, err_msg=f"{peer}, {metric}")
    fastest = min(theirs, key=lambda peer: theirs[peer].seconds)
    bench.at_least(target, f"{what}, times faster than {fastest}", theirs[fastest].seconds / ours.seconds)
    return ours.gigabytes / theirs[fastest].gigabytes


def scoring(bench: Bench) -> None:
    """21 per-user metrics at 100k x 100, beside four peers"""
    for what, text_ids, peers in (
        ("Integer ids", False, _QUICK_PEERS + _SLOW_PEERS),
        ("Text ids", True, _QUICK_PEERS),
    ):
        share = _race(bench, what, bench.workload(100_000, text_ids=text_ids), peers, 10)
        bench.at_most(1 / 3, f"{what}, share of its memory", share)


def bare_query(bench: Bench) -> None:
    """The same beside a Polars query that checks nothing, with rows in order and shuffled"""
    for what, shape in (
        ("Integer ids", {}),
        ("Text ids", {"text_ids": True}),
        ("Shuffled, integer ids", {"shuffled": True}),
        ("Shuffled, text ids", {"text_ids": True, "shuffled": True}),
    ):
        _race(bench, what, bench.workload(100_000, **shape), ["polars"], 1 / 1.25)


def shuffled(bench: Bench) -> None:
    """The same with rows in random order"""
    for what, text_ids in ("Shuffled, integer ids", False), ("Shuffled, text ids", True):
        _race(bench, what, bench.workload(100_000, text_ids=text_ids, shuffled=True), _QUICK_PEERS, 6)


def million(bench: Bench) -> None:
    """The same at 1M x 100, beside our time at 100k"""
    for what, text_ids in ("integer ids", False), ("text ids", True):
        small, large = (
            _score(bench, "recreport", bench.workload(users, text_ids=text_ids), f"{users:,} users, {what}")
            for users in (100_000, 1_000_000)
        )
        bench.at_most(12, f"Ten times the users, {what}, times as long", large.seconds / small.seconds)
        bench.at_most(2, f"A million users, {what}, GB", large.gigabytes)


def statistics(bench: Bench) -> None:
    """Intervals, a randomization test and subgroups, beside SciPy, ranx and fairlearn"""
    large = bench.scaled(100_000)
    for function, peer, count, warm_up, tolerance, target in (
        ("intervals", "scipy", large, [50], 0.15 / large**0.5, 50),
        ("randomization", "ranx", large, [50], 0.03, 50),
        ("subgroups", "fairlearn", 1500, [50, 2], 0.006, 100),
    ):
        what = f"{function.capitalize()}, n = {count:,}"
        ours = median_of(bench.runs, partial(time_call, "recreport", function, [count], [50]))
        bench.record(f"{what}: recreport", ours)
        theirs = bench.record(f"{what}: {peer}", time_call(peer, function, [count], warm_up))
        for name, values in ours.answers.items():
            assert_allclose(values, theirs.answers[name], atol=tolerance, err_msg=what)
        bench.at_least(target, f"{what}, times faster than {peer}", theirs.seconds / ours.seconds)


def training(bench: Bench) -> None:
    """Ten repetitions of the case study, beside a plain LensKit script"""
    folder = empty_folder("training")
    rows = load_data(Data.model_validate(bench.movielens("ml-1m")), 0, Cache(folder / "reading")).rows
    pq.write_table(rows := rows.select(["user", "item"]), folder / "ratings.parquet")
    repetitions = max(2, round(10 * bench.scale))
    _splits(rows.to_pandas(), bench.scaled(1500), repetitions).to_parquet(folder / "splits.parquet")
    systems = read_front_matter(ROOT / "reports" / "movielens-1m.qmd")["recreport"]["systems"]
    # What the study's short names preset, spelt out for the script.
    systems["Pop"]["config"] = {"score": "count"}
    systems["IKNN"]["config"]["feedback"] = "implicit"
    settings = {
        "data": folder / "ratings.parquet",
        "split": folder / "splits.parquet",
        "list-length": 1000,
        "systems": systems,
    }
    what = f"{repetitions} repetitions, trained and scored"
    ours = bench.record(
        f"{what}: recreport", time_call("recreport", "experiment", [settings], cache=folder / "cache")
    )
    scenarios = prepare(make_study(settings), Cache(folder / "cache")).scenarios.values()
    seeds = [scenario.jobs["IALS"].seed for scenario in scenarios]
    theirs = bench.record(f"{what}: lenskit", time_call("lenskit", "experiment", [settings, seeds, folder]))
    for name, mean in theirs.answers.items():
        # Equal or nearly equal scores may be ordered differently.
        assert_allclose(ours.answers[name], mean, atol=1e-4, err_msg=name)
    bench.at_least(2, f"{what}, times faster with imports", theirs.whole / ours.whole)


def _splits(ratings: pd.DataFrame, users: int, repetitions: int) -> pd.DataFrame:
    rng, splits = generator(0, "splits"), []
    for repetition in range(repetitions):
        tested = ratings[ratings["user"].isin(rng.choice(ratings["user"].unique(), users, replace=False))]
        splits.append(tested.groupby("user").sample(5, random_state=rng).assign(repetition=repetition))
    return pd.concat(splits, ignore_index=True)
