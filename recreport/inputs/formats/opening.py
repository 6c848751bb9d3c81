"""Open a source as a sheet. A file's content says what its format is, and not its name."""

import csv
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from recreport.errors import UserError, nearest
from recreport.inputs.formats.annotations import by_annotation
from recreport.inputs.formats.archives import checked_members, unpacked_xz, unzipped
from recreport.inputs.formats.commits import stale_files
from recreport.inputs.formats.compression import XZ_MARK
from recreport.inputs.formats.databases import is_database, open_database
from recreport.inputs.formats.delimited import SEPARATORS, open_delimited
from recreport.inputs.formats.frames import open_frame
from recreport.inputs.formats.headerless import ROWS, read_numbered
from recreport.inputs.formats.known import KNOWN_FORMATS, as_known_format, open_known_text
from recreport.inputs.formats.latex import TABULAR, tabular_rows
from recreport.inputs.formats.parquet import open_parquet
from recreport.inputs.formats.qualified import unqualified
from recreport.inputs.formats.recbole import logged_test_rows
from recreport.inputs.formats.records import open_json
from recreport.inputs.formats.sheet import Piece, Sheet, View, held
from recreport.inputs.formats.text import TextFile
from recreport.inputs.formats.whole_rows import READERS
from recreport.inputs.formats.workbook import open_workbook, sheet_of_rows
from recreport.inputs.ids import natural_order
from recreport.inputs.roles import ITEM, USER, Schema, fold, listed
from recreport.study import Source
from recreport.support.cache import files_under

FORMATS = [*SEPARATORS, ROWS, *READERS, *KNOWN_FORMATS]
"""The values of the `format:` setting."""
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old Excel file. Save it as .xlsx or CSV",
    b"\x80\x04\x95": "a pickle, which can run code when it is read. Save it as Parquet or CSV",
    b"\x80\x05\x95": "a pickle, which can run code when it is read. Save it as Parquet or CSV",
    b"\x93NUMPY": "a NumPy array, which has no ids. Save it as a table of users and items",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
}
_FAULTS = (OSError, EOFError, pa.ArrowException, csv.Error, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_JSON = re.compile(r'\s*((\[\s*)?\{\s*["}]|\[\s*\[)')
# Files as Spark, Dask, Arrow, DuckDB and BigQuery number them. `run1` or `knn_nn=100` is a table of its own.
_PART = re.compile(
    r"(.*[-_.])?(part|chunk|shard|batch|data)[-_.]?\d.*|([\da-f_-]{8,}|\d+|.*[-_]0\d{2,})(\..*)?",
    re.IGNORECASE,
)


@contextmanager
def reading(label: str) -> Iterator[None]:
    """Turn what libraries raise on a bad file into a message."""
    try:
        yield
    except UnicodeError as error:
        raise UserError(f"Cannot decode {label}: {error}. Set its `encoding:`.") from None
    except _FAULTS as error:
        raise UserError(f"Cannot read {label}: {getattr(error, 'strerror', None) or error}") from None


def open_sheet(source: Source, schema: Schema) -> Sheet:
    """A file, a folder of parts or a frame as named columns. Only its first rows are read here."""
    if source.format is not None and source.format not in FORMATS:
        raise UserError(
            f"{source.label}: there is no format '{source.format}'. {nearest(source.format, FORMATS)}"
        )
    with reading(source.label):
        if source.path is None:
            return _laid_out(open_frame(source.label, source.frame, schema), source, schema)
        if matches := source.matches:
            files = sorted(matches, key=lambda file: natural_order(str(file)))
            return _open_parts(source.label, {file: matches[file] for file in files}, source, schema)
        return _open(source.path, source, schema)


def _open(path: Path, source: Source, schema: Schema) -> Sheet:
    if path.is_dir():
        return _open_folder(path, source, schema)
    return _laid_out(_open_file(path, source, schema), source, schema)


def _laid_out(sheet: Sheet, source: Source, schema: Schema) -> Sheet:
    """Layouts that can come in a file of any type, or in a frame."""
    if not sheet.names:
        return sheet
    sheet = by_annotation(sheet, schema)
    sheet = as_known_format(read_numbered(sheet, source, schema), source, schema)
    return sheet if sheet.layout else unqualified(sheet, source, schema)


def _open_file(path: Path, source: Source, schema: Schema) -> Sheet:
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(b"PAR1"):
        return open_parquet(path)
    if start.startswith(b"ARROW1"):
        return held(path.name, pa.ipc.open_file(path).read_all())
    if start.startswith(b"PK\x03\x04"):
        members = checked_members(path)
        if members and all(name.endswith(".npy") for name in members):
            raise UserError(f"{path.name} holds NumPy arrays. Save them as a table, in Parquet or CSV.")
        if "xl/workbook.xml" in members:
            sheets, named = zip(*open_workbook(path, source, schema), strict=True)
            return _stacked(path.name, sheets, named, "sheets") if named[0] else sheets[0]
        return _open_folder(unzipped(path), source, schema)
    if is_database(start):
        return open_database(path, start, source, schema)
    for mark, what in _UNREADABLE.items():
        if start.startswith(mark):
            raise UserError(f"{path.name} is {what}.")
    text = TextFile.at(unpacked_xz(path) if start.startswith(XZ_MARK) else path, source.encoding)
    if _JSON.match("".join(line[:100] for line in islice(text.lines(), 5))):
        return open_json(text, source, schema)
    if any(map(TABULAR.match, islice(text.lines(), None if path.suffix == ".tex" else 5))):
        return sheet_of_rows(tabular_rows("".join(text.lines()), path.name), path.name, source, schema)
    if path.suffix in (".yaml", ".yml"):
        raise UserError(f"{path.name} is YAML. Save it as JSON or CSV.")
    if known := open_known_text(text, source, schema):
        return known
    if "metric" in schema.known_names and not source.format and (rows := logged_test_rows(text)):
        return sheet_of_rows(rows, path.name, source, schema)
    return open_delimited(text, source, schema)


@dataclass(frozen=True)
class _InPartition(View):
    """A piece with the columns that its folders' names give, as in `system=Pop/part-0.parquet`."""

    constants: dict[str, str]

    def read(self, columns: Sequence[str]) -> pa.Table:
        stored = [name for name in columns if name not in self.constants]
        return _with_constants(
            self.piece.read(stored) if stored else None, self.rows, self.constants, columns
        )


def _with_constants(data: pa.Table, rows: int, constants: dict[str, str], columns: Sequence[str]) -> pa.Table:
    zeros = np.zeros(rows, np.int32)
    return pa.table(
        {
            name: pa.DictionaryArray.from_arrays(zeros, [constants[name]])
            if name in constants
            else data[name]
            for name in columns
        }
    )


def _open_folder(folder: Path, source: Source, schema: Schema) -> Sheet:
    """The files of one table, as Spark, Dask and Arrow write them."""
    files = files_under(folder)
    current = set(files) - stale_files(folder, files)
    names = sorted(
        (file.relative_to(folder).as_posix() for file in files if file in current), key=natural_order
    )
    names = [name for name in names if not re.search(r"(^|/)[._]", name) and (folder / name).stat().st_size]
    # Redshift's UNLOAD lists its parts in a file beside them.
    names = [name for name in names if not name.endswith("manifest")]
    names = [name for name in names if name.endswith(".parquet")] or names
    if not names:
        raise UserError(f"{folder.name} holds no files.")
    partitions = {
        folder / name: {key: unquote(value) for key, value in re.findall(r"([^/=]+)=([^/]*)/", name)}
        for name in names
    }
    _refuse_separate_tables(source.label, partitions)
    return _open_parts(folder.name, partitions, source, schema)


def _refuse_separate_tables(label: str, partitions: dict[Path, dict[str, str]]) -> None:
    """A folder of runs, or of a split's two sides, would read as one table and give wrong numbers."""
    firsts: dict[tuple[tuple[str, str], ...], Path] = {}
    for file, constants in partitions.items():
        first = firsts.setdefault(tuple(constants.items()), file)
        numbered = first.parent == file.parent and _PART.fullmatch(first.name) and _PART.fullmatch(file.name)
        if file != first and not numbered:
            raise UserError(
                f"The files of {label} are not parts of one table, which have names such as part-0. "
                f"Name one file, or read a system from each with '{label}/{{system}}{file.suffix}'."
            )


def _open_parts(label: str, files: dict[Path, dict[str, str]], source: Source, schema: Schema) -> Sheet:
    """Files as one table. Each comes with the columns that its name gives."""
    sheets = [_open(file, source, schema) for file in files]
    if sheets[0].layout in ("top-k", "matrix") and len(set(map(str, files.values()))) < len(files):
        raise UserError(f"The parts of {label} would each count their users from 0. Save them as one file.")
    sheets = [_headed_like(sheets[0], sheet, source, schema) for sheet in sheets]
    return _stacked(label, sheets, list(files.values()), "files")


@dataclass(frozen=True)
class _Renamed(View):
    stored: dict[str, str]
    """The file's own name for each column."""

    def read(self, columns: Sequence[str]) -> pa.Table:
        return self.piece.read([self.stored[name] for name in columns]).rename_columns(list(columns))


def _headed_like(first: Sheet, sheet: Sheet, source: Source, schema: Schema) -> Sheet:
    """Give a part the first part's headings, where it only spells them otherwise, as `userId` for `user`."""
    if set(sheet.names) == set(first.names) or sheet.roles or first.roles or source.columns:
        return sheet
    # A fallback such as `user_idx` may hold other ids.
    ids = {
        fold(name): role.name
        for role in schema.roles
        if role.name in (USER.name, ITEM.name)
        for name in (role.name, *role.aliases)
    }
    wanted, own = (
        {ids.get(fold(name), name.casefold()): name for name in one.names} for one in (first, sheet)
    )
    if wanted.keys() != own.keys() or not len(own) == len(sheet.names) == len(first.names):
        return sheet
    stored = {name: own[key] for key, name in wanted.items()}

    def head() -> pa.Table | None:
        top = sheet.head()
        return top and top.select(list(stored.values())).rename_columns(first.names)

    return replace(
        sheet,
        names=first.names,
        head=head,
        pieces=lambda: (_Renamed(piece, stored) for piece in sheet.pieces()),
    )


def _stacked(label: str, sheets: Sequence[Sheet], from_names: Sequence[dict[str, str]], what: str) -> Sheet:
    """One table of several, which are `what`, with the columns that their names give."""
    constants = [
        {key: value for key, value in named.items() if key not in sheet.names}
        for named, sheet in zip(from_names, sheets, strict=True)
    ]
    columns = [*sheets[0].names, *constants[0]]
    for sheet, extra in zip(sheets, constants, strict=True):
        if {*sheet.names, *extra} != set(columns):
            raise UserError(
                f"The {what} of {label} are not parts of one table: {sheets[0].label} has the columns "
                f"{listed(columns)}, and {sheet.label} has {listed([*sheet.names, *extra])}."
            )

    def pieces() -> Iterator[Piece]:
        for sheet, extra in zip(sheets, constants, strict=True):
            yield from (_InPartition(piece, extra) if extra else piece for piece in sheet.pieces())

    def head() -> pa.Table | None:
        for sheet, extra in zip(sheets, constants, strict=True):
            if top := sheet.head():
                return _with_constants(top, len(top), extra, columns)
        return None

    on_disk = all(sheet.on_disk for sheet in sheets)
    remarks = [f"in {sheet.label}, {remark}" for sheet in sheets for remark in sheet.remarks]
    return replace(
        sheets[0], label=label, names=columns, pieces=pieces, head=head, on_disk=on_disk, remarks=remarks
    )
