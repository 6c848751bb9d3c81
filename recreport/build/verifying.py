"""Run a study again from nothing, and name all that differs from its last build."""

import csv
import json
import math
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from recreport.build.manifest import FORMAT_VERSION, MANIFEST
from recreport.build.pipeline import compute
from recreport.build.project import project_of
from recreport.build.publishing import last_build_record
from recreport.build.standalone import cache_for
from recreport.errors import UserError
from recreport.results import Results, Row, write_csv
from recreport.study import load_study
from recreport.study.provenance import pinned_libraries
from recreport.support.cache import Cache

# Another processor may round the last digits of a sum differently.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Verification:
    """How a fresh run compares with a stored supplement."""

    supplement: Path
    rows: int
    """How many rows of results the fresh run gave."""
    differences: list[str]
    same_numbers: bool


def verify(file: Path, supplement: Path | None = None) -> Verification:
    """Rerun the study in `file` with an empty cache, and compare it with `supplement` or its last build."""
    file = file.absolute()
    if file.is_dir():
        raise UserError(f"{file.name} is a folder. Name the study: recreport verify STUDY.qmd -o {file.name}")
    load_study(file)  # A mistyped path is not a missing build.
    supplement = _find_supplement(file, supplement)
    try:
        manifest = json.loads((supplement / MANIFEST).read_text("utf-8"))
        is_later, before = manifest["format"] > FORMAT_VERSION, _read_rows(supplement / "results.csv")
    except (ValueError, KeyError, TypeError, csv.Error):
        raise UserError(f"{supplement} is damaged: its {MANIFEST} or results.csv cannot be read.") from None
    if is_later:
        raise UserError(f"{supplement} was written by a later version of recreport. Upgrade to verify it.")
    with tempfile.TemporaryDirectory(prefix="recreport-") as scratch:
        build = compute(file, Cache(Path(scratch)))
        results = Results.load(build.results)
        write_csv(Path(scratch, "results.csv"), Row._fields, results.published_rows())
        now = _read_rows(Path(scratch, "results.csv"))
    provenance = results.sections["provenance"]
    old_versions = manifest["libraries"] | {"python": manifest["versions"]["python"]}
    new_versions = pinned_libraries(build.study) | {"python": provenance["versions"]["python"]}
    numbers = list(_changed_numbers(before, now))
    differences = [
        *_changed("input", manifest["inputs"], provenance["inputs"], 12),
        *_changed("setting", manifest["settings"], provenance["settings"]),
        *_changed("version", old_versions, new_versions),
        *numbers,
    ]
    return Verification(supplement, len(now), differences, same_numbers=not numbers)


def _find_supplement(file: Path, given: Path | None) -> Path:
    """The study's newest supplement, in the given folder or else wherever builds put one."""
    name = f"{file.stem}-supplement"
    if given:
        places = [given, given / name]
    else:
        record, project = last_build_record(file, cache_for(file)), project_of(file)
        places = [
            file.parent,
            file.parent / name,
            *([Path(record.read_text("utf-8"))] if record.exists() else []),
        ]
        if project:
            places.append(project / "_output" / file.parent.relative_to(project) / name)
    built = [place for place in places if (place / MANIFEST).is_file() and (place / "results.csv").is_file()]
    if not built:
        raise UserError(f"{file.name} has no build to compare with. Build it, or name its folder with -o.")
    return max(built, key=lambda place: (place / MANIFEST).stat().st_mtime)


def _changed(kind: str, before: Mapping[str, str], now: Mapping[str, str], width: int = 200) -> Iterator[str]:
    for name in {**before, **now}:
        if before.get(name) != now.get(name):
            old, new = (values.get(name, "absent")[:width] for values in (before, now))
            yield f"{kind} {name}: was {old}, is {new}"


def _read_rows(file: Path) -> dict[str, list[str]]:
    with file.open(newline="", encoding="utf-8-sig") as stream:
        _, *lines = csv.reader(stream)
    return {" / ".join(line[:7]).rstrip(" /"): line[7:] for line in lines}


def _changed_numbers(before: Mapping[str, list[str]], now: Mapping[str, list[str]]) -> Iterator[str]:
    for key in {**before, **now}:
        if key not in before or key not in now:
            yield f"number {key}: {'is new' if key in now else 'is gone'}"
            continue
        for name, old, new in zip(Row._fields[7:], before[key], now[key], strict=False):
            if not _same_number(old, new):
                yield f"number {key}: {name} was {old or 'blank'}, is {new or 'blank'}"
                break


def _same_number(old: str, new: str) -> bool:
    try:
        return old == new or math.isclose(float(old), float(new), rel_tol=_TOLERANCE, abs_tol=1e-15)
    except ValueError:
        return False
