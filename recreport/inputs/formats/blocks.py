"""Read the records of a text file a block at a time, once its separator and columns are known."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recreport.errors import UserError
from recreport.inputs.formats.compression import arrow_stream, watch_expansion
from recreport.inputs.formats.header import TRIMMING, filled, is_number
from recreport.inputs.formats.sheet import CELLS, SAMPLE_ROWS, PieceInMemory, Sheet
from recreport.inputs.formats.text import BLOCK_BYTES, SPACED_FIELD, SPACES, LinePlace, TextFile

_STRAY_LINE = (
    " If it is a log message or a note, remove it. If it is the title of another table, "
    "save one table with a column for the titles, such as `dataset`."
)
_SECOND_TABLE = " If another table starts here, such as a codebook or a summary, remove it."
_CUT_SHORT = re.compile(r"(?i)\b(truncated|omitted|row limit|limit (reached|exceeded))\b")
_FILTER = re.compile(r" (is|contains|does not|starts with) |^(In|Ex)cluded \(")
"""A line of Power BI's footer, where that is not one quoted cell."""
_PRINTED = " If this is a printed data frame, whose index leaves gaps, save it with `to_csv` instead."
_WHOLE_LINE = "\x1f"


@dataclass(frozen=True)
class Fields:
    """Where a text file's records are, and what their fields are called."""

    names: list[str]
    """With the one name `CELLS`, a record has any number of fields, and they are read as a list."""
    skipped_lines: int = 0
    header: list[str] | None = None
    """The header as it was typed."""
    any_tail: bool = False
    """Whether a line may have more fields than there are names."""


def text_sheet(file: TextFile, fields: Fields) -> Sheet:
    """The records of a text file as a sheet whose columns are text."""

    def head() -> pa.Table | None:
        records = file.records(islice(file.lines(), fields.skipped_lines, None))
        rows = islice((row for _, row in records if filled(row) and row != fields.header), SAMPLE_ROWS)
        if fields.names == [CELLS]:
            return pa.table({CELLS: list(rows)}) or None
        whole = [row for row in rows if len(row) >= len(fields.names)]
        return pa.table({name: [row[at] for row in whole] for at, name in enumerate(fields.names)}) or None

    def pieces() -> Iterator[PieceInMemory]:
        if next(islice(file.lines(), fields.skipped_lines, None), None) is None:
            return
        first = 0
        for block in _blocks(file, fields):
            place = LinePlace(file, fields.skipped_lines, first, fields.header)
            if fields.names != [CELLS]:
                block = _records_only(block, fields.header, place)
            yield PieceInMemory(block, place)
            first += block.num_rows

    return Sheet(file.path.name, fields.names, pieces, head)


def _blocks(file: TextFile, fields: Fields) -> Iterator[pa.Table]:
    by_line = file.separator in ("::", SPACES) or bool(file.comment) or fields.names == [CELLS]
    columns = ["line"] if by_line else fields.names
    is_in_footer = False

    def skip_or_fail(row: pyarrow.csv.InvalidRow) -> str:
        nonlocal is_in_footer
        text = row.text.strip(" \t\x1a`" + file.separator)
        is_in_footer |= text == "Applied filters:"
        return "skip" if not filled([text]) or (is_in_footer and _FILTER.search(text)) else "error"

    try:
        batches = pyarrow.csv.open_csv(
            arrow_stream(file.path),
            pyarrow.csv.ReadOptions(
                column_names=columns,
                skip_rows=fields.skipped_lines,
                block_size=BLOCK_BYTES // 2,
                encoding=file.encoding.replace("_", "-"),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=_WHOLE_LINE if by_line else file.separator,
                quote_char='"' if file.quoted and not by_line else False,
                newlines_in_values=file.quoted and not by_line,
                invalid_row_handler=skip_or_fail,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
        for count, batch in enumerate(batches, 1):
            watch_expansion(file.path, count * BLOCK_BYTES // 2)
            yield _split(batch["line"], file, fields) if by_line else pa.table(batch)
    except pa.ArrowInvalid as error:
        _refuse_uneven_line(file, fields)
        raise UserError(f"Cannot read {file.path.name}: {error}") from None


def _refuse_uneven_line(file: TextFile, fields: Fields) -> None:
    if fields.names == [CELLS]:
        return
    width = len(fields.names)
    records = file.records(islice(file.lines(), fields.skipped_lines, None))
    for (_, above), (line, cells) in pairwise(chain([(0, fields.names)], records)):
        if filled(cells) and (len(cells) < width if fields.any_tail else len(cells) != width):
            could_be_lists = fields.header is None and not file.comment
            is_prose = len(cells) == 1 and not could_be_lists
            if is_prose and _CUT_SHORT.search(cells[0]):
                raise UserError(
                    f"{file.path.name}, line {fields.skipped_lines + line}: a note says that rows were left "
                    "out of the export, and the rest may not be a fair sample. Export them all."
                ) from None
            raise UserError(
                f"{file.path.name}, line {fields.skipped_lines + line}: "
                f"expected {width} fields, found {len(cells)}."
                + (" If each line is a user and then items, set `format: lists`." if could_be_lists else "")
                + (_PRINTED if file.separator == SPACES and fields.header and not is_prose else "")
                + (_STRAY_LINE if is_prose else "" if filled(above) else _SECOND_TABLE)
            ) from None


def _split(lines: pa.Array, file: TextFile, fields: Fields) -> pa.Table:
    if fields.names == [CELLS]:
        lines = pc.ascii_rtrim(pc.replace_substring(lines, '"', ""), f" \t\x1a{file.separator}")
    # Before a tab, white space may be a blank first field.
    lines = pc.ascii_trim(lines, " \x1a" if file.separator == "\t" else " \t\x1a")
    kept = pc.and_not(pc.not_equal(lines, ""), _are_trimmings(lines))
    if file.comment:
        kept = pc.and_not(kept, pc.starts_with(lines, file.comment))
    if not pc.all(kept, skip_nulls=False).as_py():
        lines = lines.filter(kept)
    if file.separator == SPACES and pc.any(pc.match_substring(lines, '"')).as_py():
        ended = pc.replace_substring_regex(lines, SPACED_FIELD, "\\1\\2\n")
        cells = pc.split_pattern(pc.utf8_slice_codeunits(ended, 0, -1), "\n")
    elif file.separator == SPACES:
        cells = pc.ascii_split_whitespace(lines)
    else:
        cells = pc.split_pattern(lines, file.separator)
    if fields.names == [CELLS]:
        return pa.table({CELLS: cells})
    if not fields.any_tail and (pc.max(pc.list_value_length(cells)).as_py() or 0) > len(fields.names):
        raise pa.ArrowInvalid("a line has too many fields")
    return pa.table({name: pc.list_element(cells, at) for at, name in enumerate(fields.names)})


def _are_trimmings(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    # These searches clear a block many times sooner than the pattern does.
    marks = [
        pc.starts_with(cells, start)
        for start in ("--", " --", ":-", " :-", "-:", " -:", "Applied f", "No filt", "Total r")
    ]
    marks += [pc.ends_with(cells, end) for end in (")", "selected.", "-+", " ms")]
    suspects = reduce(pc.or_, marks)
    return pc.match_substring_regex(cells, TRIMMING) if pc.any(suspects).as_py() else suspects


def _without_rows(table: pa.Table, test: Callable[[pa.Array, int], pa.Array]) -> pa.Table:
    """Drop the rows whose every cell passes a test, which gets a column and its index from the end."""
    passed = None
    for at in range(-1, -table.num_columns - 1, -1):
        found = test(table.column(table.num_columns + at), at)
        passed = found if passed is None else pc.and_(passed, found)
        if not pc.any(passed).as_py():
            return table
    return table.filter(pc.invert(passed))


def _only_digits(column: pa.ChunkedArray) -> bool:
    """Whether no cell is missing, and the bytes that hold the cells are all digits."""
    if column.type != pa.string() or column.null_count:
        return False
    texts = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in column.chunks)
    return all(len(text) and text.min() >= ord("0") and text.max() <= ord("9") for text in texts)


def _records_only(table: pa.Table, header: list[str] | None, place: LinePlace) -> pa.Table:
    """Without empty rows, rules, or the copies of the header in files that were joined end to end."""
    # Most blocks of a large file are cleared at once, since none of those rows starts with a whole number.
    has_named_columns = not any(map(is_number, header or ()))
    if has_named_columns and _only_digits(table.columns[0]):
        return table
    table = _without_rows(table, lambda column, _: pc.fill_null(pc.utf8_is_space(column), True))
    # In a box of rules, nothing stands before the first bar.
    first = next((column for column in table.columns if column.null_count < len(column)), table.column(0))
    if pc.any(trimmings := _are_trimmings(first)).as_py():
        rows = pc.indices_nonzero(trimmings).to_pylist()
        empty = [row for row in rows if not filled([column[row].as_py() or "" for column in table.columns])]
        table = table.take(np.delete(np.arange(len(table)), empty))
    if header is None or len(header) != table.num_columns:
        return table
    headings = pa.array([*(cell or None for cell in header), f"\ufeff{header[-1]}"], pa.string())
    if not pc.any(pc.is_in(table.column(table.num_columns - 1), headings)).as_py():
        return table

    def is_heading(column: pa.Array, at: int) -> pa.Array:
        # Each joined file brings its byte-order mark.
        column = pc.utf8_trim(column, '\ufeff"') if at == -len(header) else column
        return pc.fill_null(pc.equal(column, header[at]), not header[at])

    table = _without_rows(table, is_heading)
    # Under numbered columns, a record may hold the same numbers in another order.
    if not any(map(is_number, header)):
        cells = [pc.is_in(pc.utf8_trim(column, '\ufeff"'), headings) for column in table.columns]
        for row in pc.indices_nonzero(reduce(pc.and_, cells)).to_pylist():
            if {(column[row].as_py() or "").strip('\ufeff"') for column in table.columns} == set(header):
                raise UserError(
                    f"{place(row)}: the header comes again with its columns in another order. "
                    "Give the joined files one order of columns."
                )
    return table
