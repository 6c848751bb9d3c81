"""Zip and xz files, unpacked once into the cache."""

import lzma
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from recreport.inputs.formats.compression import measure_expansion, refuse_expansion
from recreport.support import limits
from recreport.support.cache import Cache, content_digest, digest


def checked_members(path: Path) -> list[str]:
    """The names of a zip's files. `zipfile` never unpacks more than the sizes that are checked here."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
    size = sum(member.file_size for member in members)
    refuse_expansion(path, size)
    limits.refuse_over(size, limits.UNZIPPED_BYTES, f"bytes in {path.name} once unzipped")
    return [member.filename for member in members if not member.filename.startswith("__MACOSX/")]


def unzipped(path: Path, prefer: Sequence[str] = ()) -> Path:
    """A folder with the zip's files; only those that match a pattern in `prefer`, if some do."""
    names = checked_members(path)
    names = [name for name in names if any(map(PurePosixPath(name).match, prefer))] or names

    def unpack(folder: Path) -> None:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder / path.name, names)

    return (
        Cache.locate().folder("unzipped", digest(content_digest(path), path.name, names), unpack) / path.name
    )


def unpacked_xz(path: Path) -> Path:
    """The content of an xz file, which Arrow cannot stream, as a file of the same name."""

    def unpack(folder: Path) -> None:
        measure_expansion(path, path.stat().st_mtime_ns)
        with lzma.open(path) as packed, (folder / path.name).open("wb") as plain:
            shutil.copyfileobj(packed, plain)

    return Cache.locate().folder("unzipped", digest(content_digest(path), path.name), unpack) / path.name
