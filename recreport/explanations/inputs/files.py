"""Open a file of explanations: a table, PETER's `generated.txt`, or lines of feature:opinion:score."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.describing import describe
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import SAMPLE_ROWS, Sheet
from recreport.inputs.formats.text import TextFile
from recreport.inputs.roles import CONDITION, ITEM, USER, Role, Schema, fold
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.study import Source

GENERATED = "generated"
TEXT = Role(
    "text",
    ("explanation", "generated", "explanation_text", "generated_text", "generated_explanation"),
    ("hypothesis", "prediction", "predicted", "output", "candidate", "fake", "sentence", "explanations"),
)
REFERENCE = Role(
    "reference",
    ("ref", "reference_text", "ground_truth"),
    ("review", "review_text", "references", "truth", "target", "gold", "real", "true_text"),
)
FEATURES = Role("features", ("predicted_features", "generated_features"), ("aspects", "explanation_features"))
TRUE_FEATURES = Role(
    "true-features", ("reference_features", "review_features"), ("true_aspects", "gold_features")
)
REQUESTED = Role("requested-feature", ("target_feature", "given_feature"), ("feature", "requested"))
EVIDENCE = Role("evidence", ("evidence_items", "evidence_item"), ("history_items", "history_item", "because"))
PATHS = Role("paths", ("path",))
WEIGHTS = Role("weights", ("weight", "evidence_weights", "path_weights"), ("attention", "importance"))
CONTENT = (TEXT, FEATURES, EVIDENCE, PATHS)
EXPLANATIONS = Schema(
    optional=[USER, ITEM, *CONTENT, REFERENCE, TRUE_FEATURES, REQUESTED, WEIGHTS, CONDITION]
)
REVIEWS = Schema(
    [USER, ITEM],
    [
        replace(REFERENCE, fallbacks=(*REFERENCE.fallbacks, "text", "explanation")),
        replace(TRUE_FEATURES, fallbacks=(*TRUE_FEATURES.fallbacks, "features", "aspects")),
        REQUESTED,
    ],
)
_OPINIONS = re.compile(r"[^,]+,[^,]+(,[^,:]+:[^,:]+:[-+]?[\d.]+)*")


@dataclass(frozen=True)
class Lines:
    """The place of each record in a text file."""

    label: str
    numbers: list[int] | range

    def __call__(self, row: int) -> str:
        return f"{self.label}, line {self.numbers[row]}"


@dataclass(frozen=True)
class OpenedFile:
    """A file's columns that have a role."""

    source: Source
    table: Table
    sheet: Sheet | None = None
    """None for a file in one of the layouts of lines."""

    @property
    def is_tokenized(self) -> bool:
        return self.table.layout == GENERATED

    def describe(self, *remarks: str) -> str:
        """Return the line that says how the file was read."""
        if self.sheet is None:
            return f"{self.source.label}: read as {self.table.layout}; {', '.join(self.table.roles)}"
        return describe(self.source, self.sheet, self.table.roles, *remarks)


def open_table(source: Source, schema: Schema) -> OpenedFile:
    """Read a file that can only be a table."""
    sheet, roles = open_with_roles(source, schema)
    # Read with no column at all, a file would seem to have no rows.
    return OpenedFile(source, read_columns(sheet, roles, [] if roles else sheet.names[:1]), sheet)


def open_explanations(source: Source, schema: Schema) -> OpenedFile:
    """Read a file of explanations or reviews, in whichever of the three layouts it has."""
    path = source.path
    if path and (path / "generated.txt").is_file():
        path /= "generated.txt"
    if path is None or not path.is_file() or not (source.format == GENERATED or _is_plain(source, path)):
        return open_table(source, schema)
    with reading(source.label):
        file = TextFile.at(path, source.encoding)
        head = [line.strip() for line in islice(file.lines(), SAMPLE_ROWS)]
        filled = [line for line in head if line]
        if any(":" in line for line in filled) and all(map(_OPINIONS.fullmatch, filled[:3])):
            role = FEATURES if FEATURES in schema.roles else TRUE_FEATURES
            return OpenedFile(source, _opinions(file, role.name))
        if not schema.required and (source.format == GENERATED or not _is_table(head, schema)):
            return OpenedFile(source, _generated(file))
    return open_table(source, schema)


def _is_plain(source: Source, path: Path) -> bool:
    return source.format is None and not source.columns and ".txt" in map(str.lower, path.suffixes)


def _is_table(lines: list[str], schema: Schema) -> bool:
    """Tokenized text has spaces around its commas, where a header has none before them."""
    filled = [line for line in lines if line]
    rows = (re.split(r"(?<! )[\t;,|]", line) for line in filled[:5])
    if any(sum(fold(cell) in schema.known_names for cell in row) > 1 for row in rows):
        return True
    return (
        not filled or filled[0].startswith('{"') or (fold(filled[0]) in schema.known_names and all(lines[:4]))
    )


def _generated(file: TextFile) -> Table:
    """Records of a reference, in PETER a line of context words, the generated text, and a blank line."""
    lines, label = [line.strip() for line in file.lines()], file.path.name
    blocks = Counter(len(list(block)) for filled, block in groupby(lines, bool) if filled)
    # An empty explanation makes a block look shorter, so each layout is tried before any is blamed.
    faults = {size: _misplaced(lines, size) for size in sorted((2, 3), key=lambda size: -blocks[size])}
    size = next((size for size, fault in faults.items() if fault is None), next(iter(faults)))
    if (fault := faults[size]) is not None:
        parts = "a reference, context words" if size == 3 else "a reference"
        raise UserError(
            f"{label}, line {fault + 1}: the records are out of step. As a generated.txt, each should be "
            f"{size} lines ({parts} and the generated text) and a blank one. A table needs a header row."
        )
    last = max((at for at, line in enumerate(lines) if line), default=0)
    starts = range(0, last + 1, size + 1)
    columns = {"reference": [lines[at] for at in starts], "text": [lines[at + size - 1] for at in starts]}
    return _table(label, GENERATED, columns, range(1, last + 2, size + 1))


def _misplaced(lines: list[str], size: int) -> int | None:
    """The first line that does not fit records of this size."""
    for start in range(0, len(lines), size + 1):
        record = lines[start : start + size + 1]
        if not any(record):
            return next((start for at in range(start, len(lines)) if lines[at]), None)
        if len(record) < size:
            return len(lines) - 1
        if any(record[size:]):
            return start + size
    return None


def _opinions(file: TextFile, role: str) -> Table:
    lines = {number: line.strip() for number, line in enumerate(file.lines(), 1) if line.strip()}
    for number, line in lines.items():
        if not _OPINIONS.fullmatch(line):
            raise UserError(f"{file.path.name}, line {number}: expected user,item,feature:opinion:score,…")
    records = [line.split(",") for line in lines.values()]
    columns: dict[str, list] = {
        "user": [record[0] for record in records],
        "item": [record[1] for record in records],
        role: [[opinion.partition(":")[0] for opinion in record[2:]] for record in records],
    }
    return _table(file.path.name, "lines of feature:opinion:score", columns, list(lines))


def _table(label: str, layout: str, columns: dict[str, list], numbers: list[int] | range) -> Table:
    roles = {name: name for name in columns}
    return Table(label, pa.table(columns), roles, Lines(label, numbers), layout=layout)


def read_vocabulary(source: Source) -> tuple[pa.Array, str]:
    """Return the features, one to a line or in a table's `feature` column, and how they were read."""
    role = Role("feature", ("features",), ("aspect", "word", "term", "phrase", "name", "vocabulary"))
    if source.path and source.path.suffix.lower() == ".txt" and not source.columns:
        with reading(source.label):
            lines = [line.strip() for line in TextFile.at(source.path, source.encoding).lines()]
        names = pa.array([line for line in lines if line], pa.string())
        how = f"{source.label}: one feature to a line"
    else:
        file = open_table(source, Schema([role]))
        names, how = file.table.text(role.name).drop_null(), file.describe()
    if not len(names):
        raise UserError(f"{source.label} holds no features.")
    return names, how
