"""Arrow and NumPy release the interpreter's lock, so threads can share out their work."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import pyarrow as pa

Task = TypeVar("Task")
Result = TypeVar("Result")


def in_threads(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    at_most: int = 8,
    start: Callable[[], object] | None = None,
) -> Iterator[Result]:
    """Results in order. Only a few tasks run ahead of the reader, which bounds memory.

    Each thread first calls `start`.
    """
    workers = min(pa.cpu_count(), at_most)
    with ThreadPoolExecutor(workers, initializer=start) as pool:
        running: deque[Future[Result]] = deque()
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def side_by_side(*calls: Callable[[], Any]) -> list[Any]:
    return list(in_threads(lambda call: call(), calls))
