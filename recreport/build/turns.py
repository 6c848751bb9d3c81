"""One render of a project at a time, since Quarto writes scratch files beside a study and in its own cache.

The turn must outlast the hook that takes it, so it is a file that names Quarto's process.
"""

import os
import time
from pathlib import Path

from filelock import FileLock

from recreport.support.progress import say

# A preview lives on after a failed render, which never gives its turn back.
_LONGEST_SECONDS = 300


def take_turn(project: Path, process: int) -> None:
    """Wait until no other process is rendering this project, and then claim it for `process`."""
    turn = _turn_file(project)
    turn.parent.mkdir(exist_ok=True)
    with FileLock(turn.with_suffix(".lock")):
        if (other := _holder(turn)) not in (None, process):
            say(f"waiting for another render of this project (process {other})")
            while _holder(turn):
                time.sleep(0.05)
        turn.write_text(str(process))


def end_turn(project: Path, process: int) -> None:
    """Let the next render start, if the turn is still this process's."""
    if _holder(turn := _turn_file(project)) == process:
        turn.unlink(missing_ok=True)


def _turn_file(project: Path) -> Path:
    return project / ".recreport" / "turn"


def _holder(turn: Path) -> int | None:
    try:
        os.getpgid(process := int(turn.read_text()))  # Raises if the process has ended.
        return process if time.time() - turn.stat().st_mtime < _LONGEST_SECONDS else None
    except (OSError, ValueError):
        return None
