"""Write a study's splits as CSV files, so that other tools can train on the very same rows."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from recreport.build.replacing import is_input
from recreport.errors import UserError
from recreport.study import Study
from recreport.support.cache import Cache, content_digest
from recreport.training.preparing import split_data, validation_rows

MANIFEST = ".recreport-split.json"
"""Holds the digest of each file that was written. No other file is ever replaced or removed."""


def export_splits(study: Study, cache: Cache, folder: Path) -> list[Path]:
    """Write train.csv, test.csv and any validation.csv into `folder`, and return their paths.

    Several splits get a folder each, such as `repetition-1`. Nothing is trained.
    """
    if study.data is None:
        raise UserError("The study has no 'data' to split.")
    splits = split_data(study, cache)[1]
    stored: dict[str, Path] = {}
    for at, (name, split) in enumerate(splits.items()):
        if {"/", "\\"} & set(name):
            raise UserError(f"The repetition '{name}' cannot name a folder. Number the repetitions instead.")
        inside = f"repetition-{name}/" if len(splits) > 1 else ""
        stored |= {f"{inside}train.csv": split.train, f"{inside}test.csv": split.test}
        # Grids are tried on the first training set alone.
        if at == 0 and (validation := validation_rows(study, cache)):
            stored[f"{inside}validation.csv"] = validation
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".recreport-") as staging:
        for name, file in stored.items():
            _write_rows(pq.read_table(file), Path(staging, name))
        _move_into_place(Path(staging), list(stored), folder, study.paths())
    return [folder / name for name in stored]


def _write_rows(rows: pa.Table, file: Path) -> None:
    """Ids are written as they are, since the tools that read them must give the same ones back."""
    columns = {}
    for role in filter(rows.column_names.__contains__, ("user", "item", "grade", "weight", "timestamp")):
        values = rows[role]
        if role == "timestamp" and pc.all(pc.equal(pc.floor(values), values)).as_py():
            values = values.cast(pa.int64())
        columns["rating" if role == "grade" else role] = values
    file.parent.mkdir(exist_ok=True)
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
        (folder / name).parent.mkdir(exist_ok=True)
    for name in names:
        (staging / name).replace(folder / name)
    # An earlier split's files would be taken for part of this one.
    for file in (folder / name for name in earlier.keys() - digests.keys()):
        if not is_input(file, inputs):
            file.unlink()
            if not any(file.parent.iterdir()):
                file.parent.rmdir()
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
