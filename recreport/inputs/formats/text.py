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
from recreport.inputs.encodings import ENCODINGS
from recreport.inputs.formats.compression import check_start, open_bytes
from recreport.inputs.formats.header import filled
from recreport.inputs.formats.sheet import SAMPLE_ROWS
from recreport.inputs.roles import fold

BLOCK_BYTES = 8 * 2**20
SPACES = " "
"""As a separator: any run of white space."""
SPACED_FIELD = r'"([^"]*)"(?:\s+|$)|(\S+)\s*'
"""A field between spaces, in the first group if it is quoted as by R's write.table or else the second."""
HIVE = "\x01"
"""The separator that Hive writes."""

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
            with open_bytes(path) as stream:
                # Hive's separator is a control character, which would pass for binary data.
                start = stream.read(BLOCK_BYTES).replace(HIVE.encode(), b"\t")
            found = chardet.detect(start, max_bytes=BLOCK_BYTES, include_encodings=ENCODINGS)
            if (encoding := found["encoding"]) is None:
                raise UserError(
                    f"{path.name} is not text in a usual encoding. Set its `encoding:`. "
                    "If it is text with control characters, such as a terminal's colour codes, try `utf-8`."
                )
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
        if self.separator == SPACES:
            return enumerate(map(_spaced_fields, lines), 1)
        if self.separator == "::":
            return enumerate((line.strip().split("::") for line in lines), 1)
        reader = csv.reader(lines, delimiter=self.separator, quotechar='"' if self.quoted else None)
        return ((reader.line_num, row) for row in reader)


def _spaced_fields(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [quoted or bare for quoted, bare in re.findall(SPACED_FIELD, line.strip())]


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
