"""Replace files without losing anyone's work: never an input, and either all of them or none."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from recreport.errors import UserError


def is_input(file: Path, inputs: Iterable[Path]) -> bool:
    """Whether `file` is one of the inputs under any name, or lies in a folder that is one."""
    if not file.exists():
        return False
    return any(
        path.exists() and (file.samefile(path) or file.resolve().is_relative_to(path.resolve()))
        for path in inputs
    )


def name_for_edited(file: Path) -> Path:
    """A free name, such as `report-edited-1.qmd`, under which to keep a file that someone has changed."""
    names = (file.with_stem(f"{file.stem}-edited-{number}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Move each source to its target, in order. If a move fails, those before it are undone."""
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            shutil.move(target, source)
        raise


def check_destination(file: Path, inputs: Iterable[Path], is_ours: Callable[[str], bool]) -> None:
    """Refuse a file named on the command line, unless it is new, empty or an earlier output.

    `is_ours` is given the file's first line, and says whether this command wrote it.
    """
    if file.is_dir():
        raise UserError(f"{file} is a folder. Name a file to write.")
    if not file.is_file():
        return
    with file.open(encoding="utf-8", errors="replace") as stream:
        first_line = stream.readline(100_000)
    if is_input(file, inputs):
        raise UserError(f"This would overwrite {file.name}, which is an input. Name another file.")
    if first_line and not is_ours(first_line):
        raise UserError(
            f"This would overwrite {file.name}, which recreport did not write as it stands. "
            "Remove it, or name another."
        )


@contextmanager
def emptied_on_failure(folder: Path) -> Iterator[None]:
    """Take back a half-written set of files. A folder that held anything before is left alone."""
    was_empty = not any(folder.glob("*"))
    try:
        yield
    except BaseException:
        for entry in list(folder.glob("*")) if was_empty else ():
            if entry.is_dir():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        raise


@contextmanager
def draft_of(file: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `file` once it is whole."""
    if file.exists() and not file.is_file():
        # A device or a pipe, such as /dev/stdout.
        yield file
        return
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}.draft")
    try:
        draft.touch()
        if file.exists():
            shutil.copymode(file, draft)
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
