"""A store of folders, each named by the content that made it and written atomically."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
import xxhash
from filelock import FileLock

PACKAGE = Path(__file__).parents[1]
# The wheel holds the templates inside the package; a checkout keeps them beside it.
TEMPLATES = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"
LOCATION_VARIABLE = "RECREPORT_CACHE"


@dataclass(frozen=True)
class Cache:
    root: Path

    @staticmethod
    def locate(project: Path | None = None) -> "Cache":
        """`$RECREPORT_CACHE`, else the project's own cache, else the user's."""
        usual = project / ".recreport" / "cache" if project else platformdirs.user_cache_path("recreport")
        return Cache(Path(os.environ.get(LOCATION_VARIABLE) or usual).absolute())

    def folder(self, kind: str, key: str, fill: Callable[[Path], object]) -> Path:
        """The folder for this key; `fill` writes it into an empty folder when it is missing."""
        return fill_once(self.root / kind / key, fill)

    @contextmanager
    def borrow(self, name: str) -> Iterator[Path]:
        """A folder that nobody else is using, holding what the last borrower to finish left in it."""
        self.root.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".borrowed-", dir=self.root) as scratch:
            folder = Path(scratch, name)
            with suppress(OSError):
                (self.root / name).rename(folder)
            folder.mkdir(exist_ok=True)
            yield folder
            with suppress(OSError):
                folder.rename(self.root / name)


def fill_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Make a folder appear whole or not at all, however the process ends and whoever else wants it."""
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not folder.is_dir():
            for abandoned in folder.parent.glob(f".{folder.name}.*.draft"):
                shutil.rmtree(abandoned, ignore_errors=True)
            # A name of its own, since a killed build's kernel may still be writing to the last one.
            draft = folder.with_name(f".{folder.name}.{os.getpid()}.draft")
            draft.mkdir()
            try:
                fill(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def digest(*parts: object) -> str:
    """A key for values that JSON can hold. The order of a mapping counts."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, default=str).encode())


def files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts)


def content_digest(path: Path) -> str:
    """A key for the bytes of a file, or for the names and bytes of a folder's files."""
    hasher = xxhash.xxh3_128()
    for file in files_under(path):
        hasher.update(f"{file.relative_to(path)}\0{file.stat().st_size}\0".encode())
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                hasher.update(block)
    return hasher.hexdigest()


@cache
def code_digest(*parts: str) -> str:
    """A key for the source of the named parts of this package; with none, for all of it."""
    roots = [PACKAGE / part for part in parts] or [PACKAGE]
    sources = [file for root in roots for file in files_under(root) if file.suffix == ".py"]
    return digest([content_digest(file) for file in sources])


@cache
def versions(*libraries: str) -> dict[str, str]:
    """The installed version of each of these libraries that is installed."""
    return {name: found.version for name in libraries for found in metadata.distributions(name=name)}


def write_atomically(file: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part. The same content is left untouched."""
    if file.is_file() and file.read_bytes() == content:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
