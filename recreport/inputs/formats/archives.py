"""Zip files, unpacked once into the cache."""

import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from recreport.support import limits
from recreport.support.cache import Cache, content_digest, digest


def checked_members(path: Path) -> list[str]:
    """The names of a zip's files. `zipfile` never unpacks more than the sizes that are checked here."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
    size = sum(member.file_size for member in members)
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
