"""Text tables: CSV, TSV, MovieLens's `::` and TREC's runs of spaces, compressed or not."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import chardet
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recreport.errors import UserError
from recreport.inputs.formats.header import USER_THEN_ITEMS, Header, filled, find_header, usual_width
from recreport.inputs.formats.sheet import SAMPLE_ROWS, Held, Sheet
from recreport.inputs.ids import is_list
from recreport.inputs.roles import Schema, fold
from recreport.inputs.schemas import QRELS, TREC_RUN
from recreport.study import Source

BLOCK_BYTES = 8 * 2**20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SPACES = " "
_SEPARATORS = ("::", "\t", ";", ",", "|", _SPACES)
FORMATS = {"csv": (",", ";"), "tsv": ("\t",), "trec": (_SPACES,), "lists": _SEPARATORS}
"""The separators that each value of the `format:` setting allows."""
_TREC_LINE = re.compile(r"\s*\S+\s+Q\d+(\s+\S+){3}")
_WHOLE_LINE = "\x1f"

csv.field_size_limit(BLOCK_BYTES)


def open_bytes(path: Path) -> pa.NativeFile:
    with path.open("rb") as file:
        return pa.input_stream(path, "gzip" if file.read(2) == b"\x1f\x8b" else "detect")


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    separator: str = ","
    quoted: bool = True

    @staticmethod
    def at(path: Path, encoding: str | None) -> "TextFile":
        if encoding is None:
            with open_bytes(path) as stream:
                found = chardet.detect(
                    stream.read(BLOCK_BYTES), max_bytes=BLOCK_BYTES, include_encodings=_ENCODINGS
                )
            if (encoding := found["encoding"]) is None:
                raise UserError(f"{path.name} is not text in UTF-8, UTF-16 or Latin-1. Set its `encoding:`.")
        return TextFile(path, encoding)

    def lines(self) -> Iterator[str]:
        encoding = "utf-8-sig" if fold(self.encoding) == "utf8" else self.encoding
        with io.TextIOWrapper(open_bytes(self.path), encoding) as text:
            yield from text

    def records(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each record with the number of its last line."""
        if self.separator in ("::", _SPACES):
            separator = None if self.separator == _SPACES else self.separator
            return enumerate((line.strip().split(separator) for line in lines), 1)
        reader = csv.reader(lines, delimiter=self.separator, quotechar='"' if self.quoted else None)
        return ((reader.line_num, row) for row in reader)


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


def open_delimited(file: TextFile, source: Source, schema: Schema) -> Sheet:
    lines = list(islice(file.lines(), SAMPLE_ROWS))
    known = schema.known_names | set(map(fold, source.columns.values()))
    marks = FORMATS.get(source.format or "", _SEPARATORS)
    file = max((replace(file, separator=mark) for mark in marks), key=lambda f: _fit(f, lines, known))
    if is_trec := all(_TREC_LINE.match(line) for line in lines if line.strip()):
        # trec_eval allows any white space between fields, and anything after the sixth.
        file, lines = replace(file, separator=_SPACES), [" ".join(line.split()[:6]) for line in lines]
    if file.separator in "\t|":
        file = replace(file, quoted=_quotes_fields(file))
    elif file.separator in ",;":
        _refuse_open_quote(file)
    sample = list(file.records(lines))
    header = find_header([row for _, row in sample], schema, source.columns.values(), file.path.name)
    if header.guessed and source.format == "lists" and (len(header.names) > 2 or file.separator == _SPACES):
        header = Header(["1", "2"], 0, list(USER_THEN_ITEMS), open_ended=True)
    if header.guessed and source.format == "trec":
        header = replace(header, guessed=list(QRELS if len(header.names) == 4 else TREC_RUN))
    any_tail = is_trec or source.format == "trec"
    skipped = sample[header.data_start - 1][0] if header.data_start else 0

    typed_header = None if header.guessed else sample[header.data_start - 1][1]

    def pieces() -> Iterator[Held]:
        first = 0
        for block in _blocks(file, header, skipped, any_tail) if header.data_start < len(sample) else ():
            block = _records_only(block, typed_header)
            yield Held(block, LinePlace(file, skipped, first, typed_header))
            first += block.num_rows

    def head() -> pa.Table | None:
        rows = [
            row for _, row in sample[header.data_start :] if filled(row) and len(row) >= len(header.names)
        ]
        return (
            pa.table({name: [row[at] for row in rows] for at, name in enumerate(header.names)})
            if rows
            else None
        )

    types = {"2": pa.list_(pa.string())} if header.open_ended else {}
    return Sheet(file.path.name, header.names, pieces, head, types, guessed=header.guessed)


def _fit(file: TextFile, lines: list[str], known: set[str]) -> tuple[bool, bool, float]:
    """How well a separator explains the lines: it reveals known names, and gives rows of one width."""
    rows = [row for _, row in file.records(lines) if filled(row)]
    width = usual_width(rows)
    if width < 2:
        # A lone column is right only if its heading says so: "User ID" is not two columns.
        return any(len(row) == 1 and fold(row[0]) in known for row in rows[:1]), False, 0
    even = [row for row in rows if len(row) == width]
    named = any(fold(cell) in known for row in even[:5] for cell in row)
    share = len(even) / len(rows)
    return named and share > 0.5, file.separator != _SPACES and share > 0.5, round(share, 1)


def _quotes_fields(file: TextFile) -> bool:
    """Many tools write tab-separated text with no quoting, where a title may open with a quotation mark."""
    try:
        with open_bytes(file.path) as stream:
            if b'"' not in stream.read(BLOCK_BYTES):
                return True
        for _ in islice(csv.reader(file.lines(), delimiter=file.separator, strict=True), 200_000):
            pass
    except csv.Error:
        return False
    return True


def _refuse_open_quote(file: TextFile) -> None:
    """It would swallow the rest of the file as one value. In a file of several blocks, Arrow refuses that."""
    with open_bytes(file.path) as stream:
        head = stream.read(BLOCK_BYTES)
    if len(head) < BLOCK_BYTES and head.count(b'"') % 2:
        ends = [0, *(line for line, _ in file.records(chain(file.lines(), ["\n", "end"])))]
        if ends[-1] - ends[-2] > 1:
            raise UserError(f"{file.path.name}, line {ends[-2] + 1}: a quotation mark is never closed.")


def _blocks(file: TextFile, header: Header, skipped: int, any_tail: bool) -> Iterator[pa.Table]:
    """With `any_tail`, a line may have more fields than there are columns."""
    names = header.names
    by_line = file.separator in ("::", _SPACES) or header.open_ended
    columns = ["line"] if by_line else names
    try:
        for batch in pyarrow.csv.open_csv(
            open_bytes(file.path),
            pyarrow.csv.ReadOptions(
                column_names=columns,
                skip_rows=skipped,
                block_size=BLOCK_BYTES // 2,
                encoding=file.encoding.replace("_", "-"),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=_WHOLE_LINE if by_line else file.separator,
                quote_char='"' if file.quoted and not by_line else False,
                newlines_in_values=file.quoted and not by_line,
                invalid_row_handler=lambda row: (
                    "error" if row.text.strip(" \t\x1a`" + file.separator) else "skip"
                ),
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        ):
            yield (_split(batch["line"], file.separator, header, any_tail) if by_line else pa.table(batch))
    except pa.ArrowInvalid as error:
        for line, cells in file.records(islice(file.lines(), skipped, None)):
            if filled(cells) and (
                len(cells) < len(names) if any_tail or header.open_ended else len(cells) != len(names)
            ):
                raise UserError(
                    f"{file.path.name}, line {skipped + line}: "
                    f"expected {len(names)} fields, found {len(cells)}."
                ) from None
        raise UserError(f"Cannot read {file.path.name}: {error}") from None


def _split(lines: pa.Array, separator: str, header: Header, any_tail: bool) -> pa.Table:
    lines = pc.ascii_trim_whitespace(lines)
    if header.open_ended:
        lines = pc.ascii_rtrim(pc.replace_substring(lines, '"', ""), separator)
    lines = lines.filter(pc.not_equal(lines, ""))
    cells = pc.ascii_split_whitespace(lines) if separator == _SPACES else pc.split_pattern(lines, separator)
    if header.open_ended:
        return pa.table({"1": pc.list_element(cells, 0), "2": pc.list_slice(cells, 1)})
    if not any_tail and (pc.max(pc.list_value_length(cells)).as_py() or 0) > len(header.names):
        raise pa.ArrowInvalid("a line has too many fields")
    return pa.table({name: pc.list_element(cells, at) for at, name in enumerate(header.names)})


def _without_rows(table: pa.Table, test: Callable[[pa.Array, int], pa.Array]) -> pa.Table:
    """Drop the rows whose every cell passes a test, which gets a column and its index from the end."""
    passed = None
    for at in range(-1, -table.num_columns - 1, -1):
        found = test(table.column(table.num_columns + at), at)
        passed = found if passed is None else pc.and_(passed, found)
        if not pc.any(passed).as_py():
            return table
    return table.filter(pc.invert(passed))


def _records_only(table: pa.Table, header: list[str] | None) -> pa.Table:
    """Without empty rows, or the copies of the header that files have when they were joined end to end."""
    if any(map(is_list, table.schema.types)):
        return table
    table = _without_rows(table, lambda column, _: pc.fill_null(pc.utf8_is_space(column), True))
    if header is None or len(header) != table.num_columns:
        return table

    def is_heading(column: pa.Array, at: int) -> pa.Array:
        # Each joined file brings its byte-order mark.
        column = pc.utf8_trim(column, '\ufeff"') if at == -len(header) else column
        return pc.fill_null(pc.equal(column, header[at]), not header[at])

    return _without_rows(table, is_heading)
