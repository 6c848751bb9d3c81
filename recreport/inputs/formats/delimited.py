"""Text tables: CSV, TSV, MovieLens's `::` and runs of spaces."""

import csv
import re
from dataclasses import replace
from itertools import chain, islice

from recreport.errors import UserError
from recreport.inputs.formats import whole_rows
from recreport.inputs.formats.blocks import Fields, text_sheet
from recreport.inputs.formats.compression import open_bytes
from recreport.inputs.formats.formulas import unguarded
from recreport.inputs.formats.header import filled, find_header, usual_width
from recreport.inputs.formats.headerless import ROWS, choose_layout, row_roles
from recreport.inputs.formats.sheet import CELLS, Sheet
from recreport.inputs.formats.text import BLOCK_BYTES, HIVE, SPACES, TextFile, is_comment
from recreport.inputs.formats.trec import QRELS, is_trec_run
from recreport.inputs.roles import Schema, fold
from recreport.study import Source

SEPARATORS = {"csv": (",", ";"), "tsv": ("\t",)}
"""The values of the `format:` setting that allow only some separators."""
_ANY_SEPARATOR = ("::", "\t", ";", ",", "|", HIVE, SPACES)
_NOTE = "# "
"""Outside TREC's files, a `#` with no space after it may start an id."""
_USER_AND_LIST = re.compile(r"[^\s,;]+( +\[.*\]|: +[\w-]+(, *[\w-]+){4,})")


def open_delimited(file: TextFile, source: Source, schema: Schema) -> Sheet:
    """A text table, with its separator, its header and, if it has none, its layout worked out."""
    known = schema.known_names | set(map(fold, source.columns.values()))
    lines = _without_notes(file.first_lines(), known)
    file = _with_separator(file, lines, known, source, schema)
    if schema.nested and file.separator == SPACES and _are_users_and_lists(lines):
        return whole_rows.read_lists(text_sheet(replace(file, comment=_NOTE), Fields([CELLS])), schema)
    sample = list(file.records(lines))
    header = find_header([row for _, row in sample], schema, source.columns.values(), file.path.name)
    skipped = sample[header.data_start - 1][0] if header.data_start else 0
    if header.is_typed:
        sheet = text_sheet(file, Fields(header.names, skipped, sample[header.data_start - 1][1]))
        return unguarded(sheet, (row for _, row in sample))

    rows = [row for _, row in sample[header.data_start :] if filled(row)]
    uncommented = [row for row in rows if not is_comment(row[0])] or rows
    if schema.nested and (layout := choose_layout(uncommented, source, schema, file.path.name)) != ROWS:
        cells = text_sheet(replace(file, comment=_NOTE), Fields([CELLS], skipped))
        return whole_rows.READERS[layout](cells, schema)
    guessed = row_roles(uncommented, source, schema)[: len(header.names)]
    is_trec = is_trec_run(guessed) or tuple(guessed) == QRELS
    if is_trec and any(map(is_comment, file.first_lines())):
        file = replace(file, comment="#")
    return replace(text_sheet(file, Fields(header.names, skipped)), guessed=guessed)


def _without_notes(lines: list[str], known: set[str]) -> list[str]:
    """Blank the comments, but for a header that NumPy wrote as one."""
    kept = list(lines)
    for at, line in enumerate(lines):
        if line.strip() and not re.match(r"#+( |$)", line):
            continue
        names, words = re.split(r"[\t;,|]", line), line.split()[1:]
        is_header = sum(fold(name) in known for name in names) > 1 or (
            len(names) == 1 and len(words) > 1 and known >= set(map(fold, words))
        )
        if not is_header:
            kept[at] = "\n"
    return kept


def _are_users_and_lists(lines: list[str]) -> bool:
    """Whether the lines are like `7 [5, 9, 2]` or `7: 5, 9, …`, where commas part items and not columns."""
    filled_lines = [line.strip() for line in lines if line.strip()]
    return bool(filled_lines) and all(map(_USER_AND_LIST.fullmatch, filled_lines))


def _with_separator(
    file: TextFile, lines: list[str], known: set[str], source: Source, schema: Schema
) -> TextFile:
    if schema.nested and _are_users_and_lists(lines):
        return replace(file, separator=SPACES)
    marks = SEPARATORS.get(source.format or "", _ANY_SEPARATOR)
    file = max((replace(file, separator=mark) for mark in marks), key=lambda f: _fit(f, lines, known))
    if file.separator in ("\t", "|", HIVE):
        return replace(file, quoted=_quotes_fields(file))
    if file.separator in ",;":
        _refuse_open_quote(file)
    return file


def _fit(file: TextFile, lines: list[str], known: set[str]) -> tuple[bool, bool, float]:
    """How well a separator explains the lines: it reveals known names, and gives rows of one width."""
    rows = [row for _, row in file.records(lines) if filled(row)]
    width = usual_width(rows)
    if width < 2:
        # A lone column is right only if its heading says so: "User ID" is not two columns.
        return any(len(row) == 1 and fold(row[0]) in known for row in rows[:1]), False, 0
    even = [row for row in rows if len(row) == width]
    # `'model':` is a key of a printed record, and no heading.
    named = any(fold(cell) in known and not cell.endswith("':") for row in even[:5] for cell in row)
    share = len(even) / len(rows)
    return named and share > 0.5, file.separator != SPACES and share > 0.5, round(share, 1)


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
