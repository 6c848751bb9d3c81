"""Run picklable tasks on this machine's cores or on a Dask cluster."""

import logging
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from recreport.errors import UserError
from recreport.support.cache import code_digest
from recreport.support.progress import say

Key = TypeVar("Key")
Result = TypeVar("Result")

CONNECT_SECONDS = 5
_WORKER_DIED = "A worker process died while working, most likely for lack of memory."


@dataclass(frozen=True)
class Workers:
    executor: Executor | None
    """None to work in this process."""
    slots: Callable[[], int]

    def run(self, tasks: Iterable[tuple[Key, Callable[[], Result]]]) -> Iterator[tuple[Key, Result]]:
        """Each task's key and result, as they finish. Tasks are drawn only as workers come free."""
        if self.executor is None:
            yield from ((key, task()) for key, task in tasks)
            return
        waiting = iter(tasks)
        running: dict[Future[Result], Key] = {}
        while True:
            for key, task in islice(waiting, max(0, 2 * self.slots() - len(running))):
                running[self.executor.submit(task)] = key
            if not running:
                return
            # The timeout lets workers that have just joined a cluster get tasks.
            finished, _ = wait(running, timeout=2, return_when=FIRST_COMPLETED)
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                yield running.pop(future), future.result()


HERE = Workers(None, lambda: 1)


@contextmanager
def workers(scheduler: str | None = None, *, at_most: int | None = None) -> Iterator[Workers]:
    """The cluster at this address, else a process for each core, but no more than `at_most`."""
    local = nullcontext(HERE) if at_most == 1 else _processes(at_most)
    with _cluster(scheduler) if scheduler else local as started:
        yield started


@contextmanager
def _processes(at_most: int | None) -> Iterator[Workers]:
    # Unlike multiprocessing, loky never re-runs the caller's script, so it needs no `__main__` guard.
    import loky

    count = min(loky.cpu_count(), at_most or loky.cpu_count())
    if count == 1:
        yield HERE
        return
    executor = loky.ProcessPoolExecutor(count, initializer=_leave_with, initargs=(os.getpid(),))
    try:
        with warnings.catch_warnings():
            # loky replaces a worker that has grown, and loses nothing by it.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            yield Workers(executor, lambda: count)
        executor.shutdown()
    except BrokenProcessPool as error:
        raise UserError(f"{_WORKER_DIED} Set LOKY_MAX_CPU_COUNT to use fewer at once.") from error
    finally:
        executor.shutdown(kill_workers=True)


def _leave_with(parent: int) -> None:
    """A killed build cannot stop its workers, and they would wait on its pipes for ever."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # Elsewhere a worker's parent may be a launcher, and never changes.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError
    except ImportError:
        raise UserError("A scheduler needs Dask: pip install 'distributed>=2025.1'") from None
    import asyncio

    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"No Dask scheduler answers at {address}. Start one, or leave 'scheduler' out to work locally."
        ) from None
    with client:
        if not client.nthreads():
            say("waiting for the cluster's first worker")
        try:
            same_code = client.submit(code_digest, pure=False).result() == code_digest()
        except (ImportError, KilledWorker):
            same_code = False
        if not same_code:
            raise UserError("The cluster's workers need the same version of recreport as this machine.")
        try:
            yield Workers(client.get_executor(pure=False), lambda: max(1, sum(client.nthreads().values())))
        except KilledWorker as error:
            raise UserError(_WORKER_DIED) from error
        except (CancelledError, asyncio.CancelledError, CommClosedError, ClosedClientError) as error:
            raise UserError(
                f"The Dask scheduler at {address} was lost during the run. Start it again and rerun; "
                "finished work that reached the cache is kept."
            ) from error
