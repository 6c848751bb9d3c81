"""How the analyses use the cores: a thread for each column, and none within a product of two.

Our products are too thin to gain from the threads of the linear-algebra library, which would only spin.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

from recreport.support.threads import Result, Task, in_threads

_ROWS_WORTH_THREADS = 40_000
_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    """Hold linear algebra to one thread until the returned context ends."""
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit


def over_columns(
    work: Callable[[Task], Result], tasks: Iterable[Task], rows: int, at_most: int = 4
) -> Iterator[Result]:
    """Results in order, for work on columns of this many rows. On short ones, threads would only wait."""
    if rows < _ROWS_WORTH_THREADS:
        yield from map(work, tasks)
        return
    # OpenBLAS has one limit for the process, and MKL one for each thread.
    with one_blas_thread():
        yield from in_threads(work, tasks, at_most, one_blas_thread)
