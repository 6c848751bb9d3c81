"""The processes that draw a report's figures, which can load their libraries while a study is evaluated."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from recreport.support.importing import preload

if TYPE_CHECKING:
    from recreport.support.tasks import Workers

_NICENESS = 5
_DRAWING = (
    "recreport.render.figures.canvas",
    "matplotlib.backends.backend_svg",
    "matplotlib.backends.backend_pdf",
)


class DrawingPool(ExitStack):
    """A context whose workers start when they are first needed, and end with it."""

    @cached_property
    def workers(self) -> "Workers":
        from recreport.support.tasks import workers

        return self.enter_context(workers(at_most=4))

    @contextmanager
    def warming_up(self) -> Iterator[None]:
        """Load matplotlib and the pages in the background of the block. One core has no time to spare."""
        if (executor := self.workers.executor) is None:
            yield
            return
        # Nobody reads these results: whatever fails here fails again where it is needed.
        for _ in range(self.workers.slots()):
            executor.submit(_load_drawing)
        with ThreadPoolExecutor(1) as thread:
            thread.submit(_load_pages)
            yield


def _load_drawing() -> None:
    # The evaluation and Quarto each keep a build waiting, so figures get the time that those leave.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    preload(*_DRAWING)


def _load_pages() -> None:
    from recreport.render.page import page_classes

    import_module("recreport.render.writing")
    page_classes()
