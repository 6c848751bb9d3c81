"""Progress lines for long work. Plain lines, since `quarto render` gives its scripts no terminal."""

import sys
from time import monotonic

PREFIX = "recreport: "


def say(message: str) -> None:
    print(PREFIX + message, file=sys.stderr, flush=True)


class Ticker:
    """Speaks only when work has gone on for a while without a word."""

    QUIET_SECONDS = 3

    def __init__(self) -> None:
        self._last = monotonic()

    def say(self, message: str) -> None:
        if monotonic() - self._last > self.QUIET_SECONDS:
            say(message)
            self._last = monotonic()
