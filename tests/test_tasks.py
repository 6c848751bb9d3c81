import json
import os
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from recreport.data import PLAIN
from recreport.errors import UserError
from recreport.study import make_study
from recreport.support import tasks
from recreport.support.cache import Cache
from recreport.training.preparing import prepare

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(tasks.__file__).parent.parent)}
SQUARES = {number: number**2 for number in range(12)}


def squares():
    return ((number, partial(pow, number, 2)) for number in SQUARES)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    common = [
        "--scheduler-file",
        file,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = ["worker", *common, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    started = [
        subprocess.Popen([sys.executable, "-m", "dask", *command], env=ENVIRONMENT, stderr=subprocess.DEVNULL)
        for command in (["scheduler", *common, "--port", "0"], worker, worker)
    ]
    try:
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"]
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.mark.parametrize("at_most", [1, 2])
def test_every_task_is_answered(two_cores, at_most):
    with tasks.workers(at_most=at_most) as pool:
        assert dict(pool.run(squares())) == SQUARES


def test_tasks_are_drawn_only_as_needed(two_cores):
    waiting = squares()
    with tasks.workers() as pool:
        next(pool.run(waiting))
    assert len(list(waiting)) == len(SQUARES) - 4


def test_a_dead_local_worker_is_explained(two_cores):
    with pytest.raises(UserError, match="worker process died"), tasks.workers() as pool:
        list(pool.run([(0, partial(os._exit, 1))]))


@pytest.mark.skipif(os.name != "posix", reason="workers watch their parent only on POSIX")
def test_workers_leave_when_the_build_is_killed():
    script = """
import functools, loky, os, time
from recreport.support.tasks import workers
loky.cpu_count = lambda: 2
with workers() as pool:
    for _ in pool.run([(0, os.getpid), (1, functools.partial(time.sleep, 90))]):
        os._exit(0)
"""
    # The workers share this pipe, so it closes only when they have gone.
    subprocess.run(
        [sys.executable, "-c", script], env=ENVIRONMENT, capture_output=True, check=True, timeout=60
    )


def test_a_cluster_gives_the_same_results_and_survives_a_dead_worker(scheduler, tmp_path):
    marker = tmp_path / "died"

    def die_once():
        if not marker.exists():
            marker.touch()
            os._exit(1)
        return "again"

    with tasks.workers(scheduler) as pool:
        assert dict(pool.run([("fatal", die_once), *squares()])) == {"fatal": "again", **SQUARES}
        with pytest.raises(ZeroDivisionError):
            list(pool.run([(0, partial(divmod, 1, 0))]))
    assert marker.exists()


def test_an_unreachable_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(tasks, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with (
            pytest.raises(UserError, match=f"No Dask scheduler answers at {address}"),
            tasks.workers(address),
        ):
            pass


def test_a_study_on_a_cluster_equals_the_local_one(scheduler, written, example, tmp_path, monkeypatch):
    monkeypatch.setattr("recreport.inputs.runs.dividing.PART_ROWS", 2500)
    pd.read_csv(example["systems"]["SVD"]).to_parquet(tmp_path / "svd.parquet", row_group_size=1000)
    settings = example | {"systems": example["systems"] | {"SVD": tmp_path / "svd.parquet"}}
    local, remote = (
        written(["estimates", "exposure"], **settings, scheduler=address).results.rows.all()
        for address in (None, scheduler)
    )
    assert repr(remote) == repr(local)


def test_training_on_a_cluster_gives_the_local_lists(scheduler, tmp_path):
    pytest.importorskip("lenskit")
    systems = {"MF": {"lenskit": "ials", "config": {"epochs": 2}}}
    study = make_study({"data": {"simulated": {"users": 40, "items": 90}}, "systems": systems})
    local, remote = (
        prepare(study, Cache(tmp_path / name), address).scenarios[PLAIN].lists["MF"].path.read_bytes()
        for name, address in (("local", None), ("remote", scheduler))
    )
    assert remote == local


def test_a_scheduler_that_is_lost_mid_run_is_named(monkeypatch):
    monkeypatch.setattr(tasks, "CONNECT_SECONDS", 5)
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "threads_per_worker": 1}
    # The client would otherwise try to reconnect for half a minute.
    impatient = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "2s"})
    with impatient, distributed.LocalCluster(processes=False, protocol="tcp://", **options) as cluster:
        closing = threading.Timer(0.5, cluster.sync, [cluster.scheduler.close])
        with (
            pytest.raises(UserError, match="was lost during the run"),
            tasks.workers(cluster.scheduler_address) as pool,
        ):
            closing.start()
            list(pool.run([(0, partial(time.sleep, 3))]))
        closing.join()
