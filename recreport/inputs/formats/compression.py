"""Compressed files, read as streams that cannot expand without bound."""

import io
import lzma
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from recreport.errors import UserError
from recreport.support import limits

XZ_MARK = b"\xfd7zXZ\x00"
_CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4"}
_STEP_BYTES = 4 * 2**20
# Measuring a file takes a pass of its own, so it waits until a file has grown more than tables usually do.
_USUAL_EXPANSION = 8


def _codec(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(4)
    return next((codec for mark, codec in _CODECS.items() if start.startswith(mark)), None)


def arrow_stream(path: Path) -> pa.NativeFile:
    """A file's bytes for Arrow's readers. The caller reports its progress to `watch_expansion`."""
    return pa.input_stream(path, _codec(path))


def refuse_expansion(path: Path, expanded_bytes: int) -> None:
    """Refuse a file that holds far more than any table of its compressed size."""
    if expanded_bytes > max(limits.EXPANDED_BYTES, limits.EXPANSION * path.stat().st_size):
        raise UserError(
            f"{path.name} expands to more than {limits.EXPANDED_BYTES / 2**30:g} GiB and more than "
            f"{limits.EXPANSION} times its size, which is the limit. If it is a real table, unpack it first."
        )


def watch_expansion(path: Path, bytes_read: int) -> None:
    """Call it while reading, so that a file past the limit is refused before it fills the memory."""
    status = path.stat()
    if bytes_read > _USUAL_EXPANSION * status.st_size + _STEP_BYTES:
        measure_expansion(path, status.st_mtime_ns)


@lru_cache(maxsize=64)
def measure_expansion(path: Path, modified: int) -> None:
    """Unpack a file without keeping any of it. `modified` only tells its versions apart."""
    with path.open("rb") as file:
        is_xz = file.read(len(XZ_MARK)) == XZ_MARK
    total = 0
    with lzma.open(path) if is_xz else arrow_stream(path) as stream:
        while block := stream.read(_STEP_BYTES):
            total += len(block)
            refuse_expansion(path, total)


def check_start(path: Path) -> None:
    """Measure a file at once if its first block expands as no table does."""
    if codec := _codec(path):
        with pa.OSFile(str(path)) as packed, pa.CompressedInputStream(packed, codec) as stream:
            is_unusual = len(stream.read(2 * _STEP_BYTES)) > limits.EXPANSION * packed.tell()
        if is_unusual:
            measure_expansion(path, path.stat().st_mtime_ns)


class _Watched(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._path, self._bytes_read = path, 0
        self._stream = arrow_stream(path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._bytes_read += count
        watch_expansion(self._path, self._bytes_read)
        return count

    def close(self) -> None:
        self._stream.close()
        super().close()


def open_bytes(path: Path) -> io.BufferedReader:
    """A file's bytes, unpacked if it is compressed."""
    return io.BufferedReader(_Watched(path), 2**16) if _codec(path) else path.open("rb")
