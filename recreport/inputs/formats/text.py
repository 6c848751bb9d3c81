"""A text file as lines and records."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

import chardet

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.formats.compression import check_start, open_bytes
from recreport.inputs.formats.header import filled
from recreport.inputs.formats.sheet import SAMPLE_ROWS
from recreport.inputs.roles import fold

BLOCK_BYTES = 8 * 2**20
SPACES = " "
"""As a separator: any run of white space."""
HIVE = "\x01"
"""The separator that Hive writes."""
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*_UNICODE, *(f"cp{page}" for page in range(1250, 1257)), "cp932", "gb18030", "cp949", "big5")
# MovieLens publishes these in UTF-8 or Latin-1, and a few accents are too little to tell a code page by.
_ENCODINGS_OF = dict.fromkeys(("u.item", "movies.dat"), (*_UNICODE, "cp1252"))
_TELLING_LINES, _ASCII_BYTES = 5000, 2**16
# A letter or two, with no word around them, fit any code page.
_LEAST_BYTES = 4
# A guess with this share of the best one's confidence is its rival.
_NEARLY = 0.75

csv.field_size_limit(BLOCK_BYTES)


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    separator: str = ","
    quoted: bool = True
    comment: str = ""
    """If given, a line that starts with it counts as blank."""

    @staticmethod
    def at(path: Path, encoding: str | None) -> "TextFile":
        """The file in the given encoding, or else in the one that its first block shows."""
        check_start(path)
        if encoding is None:
            encoding = _detected_encoding(path)
        # Only the first block was seen, and a file that starts as ASCII may go on as UTF-8.
        return TextFile(path, "utf-8" if encoding == "ascii" else encoding)

    def lines(self) -> Iterator[str]:
        encoding = "utf-8-sig" if fold(self.encoding) == "utf8" else self.encoding
        with io.TextIOWrapper(open_bytes(self.path), encoding) as text:
            for line in text:
                yield "\n" if self.comment and is_comment(line, self.comment) else line

    def first_lines(self) -> list[str]:
        """The lines that a layout is recognised by. Comments at the top come in addition."""
        top = islice(self.lines(), 100 * SAMPLE_ROWS)
        comments = sum(1 for _ in takewhile(lambda line: is_comment(line) or line.isspace(), top))
        return list(islice(self.lines(), comments + SAMPLE_ROWS))

    def records(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each record with the number of its last line."""
        if self.separator in ("::", SPACES):
            separator = None if self.separator == SPACES else self.separator
            return enumerate((line.strip().split(separator) for line in lines), 1)
        reader = csv.reader(lines, delimiter=self.separator, quotechar='"' if self.quoted else None)
        return ((reader.line_num, row) for row in reader)


def _detected_encoding(path: Path) -> str:
    """The encoding that chardet finds. The user is asked if it finds another text nearly as likely."""
    with open_bytes(path) as stream:
        sample = _telling_bytes(stream.read(BLOCK_BYTES))
    candidates = _ENCODINGS_OF.get(path.name, _ENCODINGS)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=BLOCK_BYTES, include_encodings=candidates
    )
    likely = [
        guess["encoding"]
        for guess in guesses
        if guess["encoding"] and guess["confidence"] >= _NEARLY * guesses[0]["confidence"]
    ]
    if not likely:
        raise UserError(f"{path.name} is not text in a usual encoding. Set its `encoding:`.")
    is_slight = likely[0].lower() not in _UNICODE and len(sample.replace(b" ", b"")) < _LEAST_BYTES
    if is_slight or len({sample.decode(name, "replace") for name in likely}) > 1:
        readings: dict[str, dict[str, str]] = {}
        for name in (*likely, *(name for name in candidates if name not in _UNICODE)):
            if "\ufffd" not in (text := sample.decode(name, "replace")):
                readings.setdefault(f"It has {text[:40].strip()!r}", {"encoding": name})
        raise ask(f"{path.name} has too little text to tell its encoding by.", readings, path.name)
    return likely[0]


def _telling_bytes(start: bytes) -> bytes:
    """The distinct fields that are not ASCII, since ids and numbers drown the few words of a table."""
    # UTF-16, with its zero bytes, cannot be cut at single bytes.
    if b"\0" in start:
        return start
    # So many control characters would pass for binary data.
    start = start.replace(HIVE.encode(), b"\t")
    if start.isascii():
        return start[:_ASCII_BYTES]
    lines = start.splitlines()
    whole_lines = lines[:-1] if len(start) == BLOCK_BYTES else lines
    telling = islice((line for line in whole_lines if not line.isascii()), _TELLING_LINES)
    fields = (field for line in telling for field in re.split(rb"[,;\t]", line) if not field.isascii())
    return b"".join(field + b" " for field in dict.fromkeys(fields))


def is_comment(line: str, mark: str = "#") -> bool:
    return line.lstrip().startswith(mark)


@dataclass(frozen=True)
class LinePlace:
    """Finds a record's line only when a message needs it, since blank lines and quotes shift the count."""

    file: TextFile
    skipped_lines: int
    first: int
    header: list[str] | None = None

    def __call__(self, row: int) -> str:
        records = self.file.records(islice(self.file.lines(), self.skipped_lines, None))
        lines = (line for line, cells in records if filled(cells) and cells != self.header)
        line = next(islice(lines, self.first + row, None), 0)
        return f"{self.file.path.name}, line {self.skipped_lines + line}"
