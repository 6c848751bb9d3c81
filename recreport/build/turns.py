"""One render of a project at a time, since Quarto writes scratch files beside a study and in its own cache.

The turn must outlast the hook that takes it, so it is a file that names Quarto's process.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock

from recreport.support.progress import say

# A preview lives on after a failed render, which never gives its turn back. It is known by being idle:
# for this long, it and its children use under this share of a processor.
_IDLE_SECONDS = 3.0
_IDLE_SHARE = 0.04
_LONGEST_SECONDS = 300


def quarto_process() -> int:
    """The id of the Quarto process that runs this hook. On Windows a launcher stands between the two."""
    ancestors = psutil.Process().parents()[:3] if os.name == "nt" else []
    return next((parent.pid for parent in ancestors if parent.name().startswith("deno")), os.getppid())


def take_turn(project: Path, process: int) -> None:
    """Wait until no other process is rendering this project, and then claim it for `process`."""
    turn = _turn_file(project)
    turn.parent.mkdir(exist_ok=True)
    with FileLock(turn.with_suffix(".lock")):
        if (other := _holder(turn)) is not None and other != process:
            say(f"waiting for another render of this project (process {other})")
            _wait_while_busy(turn, other)
        turn.write_text(str(process))


def end_turn(project: Path, process: int) -> None:
    """Let the next render start, if the turn is still this process's."""
    if _holder(turn := _turn_file(project)) == process:
        turn.unlink(missing_ok=True)


def _turn_file(project: Path) -> Path:
    return project / ".recreport" / "turn"


def _holder(turn: Path) -> int | None:
    try:
        is_recent = time.time() - turn.stat().st_mtime < _LONGEST_SECONDS
        process = int(turn.read_text())
        return process if is_recent and psutil.pid_exists(process) else None
    except (OSError, ValueError):
        return None


def _wait_while_busy(turn: Path, holder: int) -> None:
    since, used = time.monotonic(), _processor_seconds(holder)
    while _holder(turn):
        time.sleep(0.05)
        if time.monotonic() - since > _IDLE_SECONDS:
            since, before, used = time.monotonic(), used, _processor_seconds(holder)
            # The sum falls where a child's time is lost when it ends, which is a sign of work too.
            if abs(used - before) < _IDLE_SHARE * _IDLE_SECONDS:
                return


def _processor_seconds(process: int) -> float:
    """The processor time of a process and of all that it has started."""
    seconds = 0.0
    with suppress(psutil.Error):
        for member in (parent := psutil.Process(process), *parent.children(recursive=True)):
            with suppress(psutil.Error):
                seconds += sum(member.cpu_times()[:4])
    return seconds
