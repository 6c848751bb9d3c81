"""Find and run the Quarto program."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs
from filelock import FileLock

from recreport.errors import UserError
from recreport.support.cache import Cache
from recreport.support.progress import say

_TESTED = (1, 9)
_INSTALLING = 'Run `pip install "quarto-cli>=1.9,<1.10"` or `conda install -c conda-forge "quarto=1.9"`.'


def _program() -> str | None:
    # Under `quarto render` it is the one that is running. pip's quarto-cli sits beside the interpreter,
    # also when its environment is not activated.
    folders = [os.environ.get("QUARTO_BIN_PATH"), os.environ.get("PATH"), str(Path(sys.executable).parent)]
    return shutil.which("quarto", path=os.pathsep.join(filter(None, folders)))


@cache
def _version_of(program: str) -> str:
    return subprocess.run([program, "--version"], capture_output=True, text=True).stdout.strip()


def quarto_version() -> str:
    """The version of the installed Quarto, such as "1.9.38", or "" if there is none."""
    return _version_of(program) if (program := _program()) else ""


@cache
def _check_version(version: str) -> None:
    release = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if not release:
        raise UserError("`quarto --version` fails. If Quarto came from conda, activate its environment.")
    if release < _TESTED:
        raise UserError(f"Quarto {version} is too old: recreport needs 1.9. {_INSTALLING}")
    if release > _TESTED:
        say(f"recreport is tested with Quarto 1.9, and this is {version}")


def find_quarto() -> str:
    """The path of the `quarto` program. Raises `UserError` if it is not installed, or too old."""
    if not (program := _program()):
        raise UserError(f"Quarto is not installed. {_INSTALLING}")
    _check_version(_version_of(program))
    return program


@contextmanager
def own_stylesheet_cache(cache: Cache) -> Iterator[dict[str, str]]:
    """The environment variables for an HTML render that no other may disturb.

    Quarto rewrites its stylesheet cache in place, so a render that shared it could embed none.
    """
    if sys.platform in ("darwin", "win32"):
        # There Quarto's cache cannot be moved, so renders take turns.
        with FileLock(platformdirs.user_cache_path("recreport", ensure_exists=True) / "stylesheets.lock"):
            yield {}
    else:
        with cache.borrow("quarto") as folder:
            deno = os.environ.get("DENO_DIR", str(platformdirs.user_cache_path("deno")))
            yield {"DENO_DIR": deno, "XDG_CACHE_HOME": str(folder)}
