"""Write a study's splits as CSV files, so that other tools can train on the very same rows."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from recreport.build.replacing import is_input
from recreport.errors import UserError
from recreport.evidence.narrowing import narrowed
from recreport.study import Study
from recreport.support.cache import Cache, content_digest
from recreport.training.stored_splits import RECORD, StoredSplit, fingerprint
from recreport.training.study_splits import split_data

MANIFEST = ".recreport-split.json"
"""Holds the digest of each file that was written. No other file is ever replaced or removed."""


@dataclass(frozen=True)
class Export:
    files: list[Path]
    fingerprints: dict[str, str]
    """By data set, whose name is empty in a study of only one."""


def export_splits(study: Study, cache: Cache, folder: Path) -> Export:
    """Write each split's CSV files and its record into `folder`. Nothing is trained.

    Several data sets get a folder each, and so do several splits, such as `repetition-1`.
    """
    studies = {name: own for name, own in study.dataset_studies.items() if own.data} or {"": study}
    tables: dict[str, Path] = {}
    records, fingerprints = {}, {}
    for dataset, own in studies.items():
        splits = _splits_of(own, cache)
        fingerprints[dataset] = fingerprint(splits.values())
        for name, split in splits.items():
            inside = _folder_for(dataset, "data set")
            inside += _folder_for(f"repetition-{name}", "repetition") if len(splits) > 1 else ""
            tables |= {f"{inside}{part}.csv": file for part, file in split.parts.items()}
            rows = {part: split.facts[f"{part}_rows"] for part in split.parts}
            record = {"fingerprint": fingerprints[dataset], "rows": rows, "checksums": split.checksums}
            records[inside + RECORD] = json.dumps(record, indent=1) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".recreport-") as staging:
        for name, file in tables.items():
            _write_rows(pq.read_table(file), Path(staging, name))
        for name, text in records.items():
            Path(staging, name).write_text(text, encoding="utf-8")
        _move_into_place(Path(staging), [*tables, *records], folder, study.paths())
    return Export([folder / name for name in (*tables, *records)], fingerprints)


def _splits_of(study: Study, cache: Cache) -> dict[str, StoredSplit]:
    if study.data is None:
        raise UserError("The study has no 'data' to split.")
    try:
        return split_data(narrowed(study), cache)[1]
    except UserError as error:
        raise UserError(f"Data set {study.dataset}: {error}" if study.dataset else str(error)) from None


def _folder_for(name: str, kind: str) -> str:
    if {"/", "\\", ":"} & set(name) or name.startswith("."):
        raise UserError(f"'{name}' cannot name a folder. Give the {kind} a plainer name.")
    return f"{name}/" if name else ""


def _write_rows(rows: pa.Table, file: Path) -> None:
    """Ids are written as they are, since the tools that read them must give the same ones back."""
    columns = {}
    for role in filter(rows.column_names.__contains__, ("user", "item", "grade", "weight", "timestamp")):
        values = rows[role]
        if role == "timestamp" and pc.all(pc.equal(pc.floor(values), values)).as_py():
            values = values.cast(pa.int64())
        columns["rating" if role == "grade" else role] = values
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as stream:
        stream.write((",".join(columns) + "\n").encode())
        pyarrow.csv.write_csv(pa.table(columns), stream, pyarrow.csv.WriteOptions(include_header=False))


def _move_into_place(staging: Path, names: list[str], folder: Path, inputs: list[Path]) -> None:
    """Check every file before any moves, so that a refusal leaves the folder as it was."""
    digests = {name: content_digest(staging / name) for name in names}
    earlier = _unchanged_files(folder)
    for name in names:
        if not os.path.lexists(file := folder / name):
            continue
        if is_input(file, inputs) and earlier.get(name) != digests[name]:
            raise UserError(
                f"The split would overwrite {file}, which the study reads. Choose another folder."
            )
        if name not in earlier:
            raise UserError(
                f"{file} is there already, and is not as `recreport split` left it. "
                "Move it, or choose another folder."
            )
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name in names:
        (staging / name).replace(folder / name)
    # An earlier split's files would be taken for part of this one.
    for file in (folder / name for name in earlier.keys() - digests.keys()):
        if not is_input(file, inputs):
            file.unlink()
            for parent in file.parents:
                if parent == folder or any(parent.iterdir()):
                    break
                parent.rmdir()
    (folder / MANIFEST).write_text(json.dumps(digests, indent=1), encoding="utf-8")


def _unchanged_files(folder: Path) -> dict[str, str]:
    """The digests of the files that an earlier split wrote here, and that no one has changed since."""
    if not (manifest := folder / MANIFEST).exists():
        return {}
    try:
        written = dict(json.loads(manifest.read_text(encoding="utf-8")))
    except (TypeError, ValueError):
        raise UserError(f"{manifest} is damaged. Choose another folder, or empty this one.") from None
    return {
        name: digest
        for name, digest in written.items()
        if (file := folder / name).is_file()
        and file.resolve().is_relative_to(folder.resolve())
        and content_digest(file) == digest
    }
