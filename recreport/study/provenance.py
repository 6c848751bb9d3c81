"""What a build was made from, in words that name no folder, account or machine."""

import hashlib
import json
import os
import platform
from collections import Counter
from importlib import metadata
from pathlib import Path

from recreport.study import Study
from recreport.support.cache import files_under, versions

LIBRARIES = ("recreport", "numpy", "scipy", "pandas", "pyarrow", "matplotlib", "papermill", "jinja2")
TRAINING_LIBRARIES = ("lenskit", "torch")
_ALWAYS_STATED = ("confidence", "correction", "min-group-size", "resamples", "seed")


def settings(study: Study) -> dict[str, str]:
    """The settings that differ from their defaults, and those that every number depends on."""
    given, everything = (study.model_dump(mode="json", exclude_defaults=short) for short in (True, False))
    shown = {
        key: given.get(key, value) for key, value in everything.items() if key in {*given, *_ALWAYS_STATED}
    }
    spelled = {key: _spelled(value) for key, value in shown.items() if value not in (None, [], {})}
    spelled.pop("datasets", None)
    for name, own in study.dataset_studies.items():
        differing = {key: text for key, text in settings(own).items() if text != spelled.get(key)}
        spelled |= {f"datasets.{name}.{key}": text for key, text in differing.items() if key != "dataset"}
    return spelled


def _spelled(value: object, nested: bool = False) -> str:
    if isinstance(value, dict):
        if "path" in value and value["path"] is None:
            value = value | {"path": "a data frame"}
        if list(value) == ["path"]:
            return _spelled(value["path"])
        if isinstance(value.get("where"), dict):
            # A filter may list people. The line on how the file was read gives the values that are no ids.
            value = value | {"where": dict.fromkeys(value["where"], "…")}
        inside = ", ".join(
            f"{key}: {_spelled(part, True)}" for key, part in value.items() if part is not None
        )
        return f"{{{inside}}}" if nested or not inside else inside
    if isinstance(value, list):
        inside = ", ".join(_spelled(part, True) for part in value)
        return f"[{inside}]" if nested and len(value) != 1 else inside
    if isinstance(value, str):
        return Path(value).name if Path(value).is_absolute() else value
    return json.dumps(value).removesuffix(".0")


def input_names(study: Study) -> dict[Path, str]:
    """Each input's file name; one that repeats another's goes into a numbered folder.

    A data set's files go into a folder of its name.
    """
    seen: Counter[str] = Counter()
    names: dict[Path, str] = {}
    for dataset, own in reversed(study.dataset_studies.items()):
        names |= {file: f"{dataset}/{name}" for file, name in input_names(own).items()}
    names = {file: names[file] for file in study.paths() if file in names}
    for file in [file for file in dict.fromkeys(study.paths()) if file not in names]:
        seen[file.name] += 1
        names[file] = file.name if seen[file.name] == 1 else f"{seen[file.name]}/{file.name}"
    return names


def input_hashes(study: Study) -> dict[str, str]:
    used = study.evidence_paths
    return {name: _sha256(path) for path, name in input_names(study).items() if path in used}


def _sha256(path: Path) -> str:
    """A file's SHA-256; for a folder, that of the lines `sha256sum` prints for its files."""
    if path.is_dir():
        lines = (f"{_sha256(file)}  {file.relative_to(path).as_posix()}\n" for file in files_under(path))
        return hashlib.sha256("".join(lines).encode()).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _trains(study: Study) -> bool:
    return any(one.trained_systems for one in (study, *study.dataset_studies.values()))


def training_device() -> str:
    """The device that LensKit trains on. A GPU gives other lists, so one is used only on request."""
    return os.environ.get("LK_DEVICE") or "cpu"


def main_versions(study: Study) -> dict[str, str]:
    training = TRAINING_LIBRARIES if _trains(study) else ()
    return {"python": platform.python_version(), **versions(*LIBRARIES, *training)}


def pinned_libraries(study: Study) -> dict[str, str]:
    """The installed version of everything that recreport, and LensKit if it trains, depend on."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    installed = {canonicalize_name(found.name): found for found in metadata.distributions()}
    pinned: dict[str, str] = {}
    waiting = ["recreport", *["lenskit"] * _trains(study)]
    while waiting:
        if (name := canonicalize_name(waiting.pop())) in installed and name not in pinned:
            pinned[name] = installed[name].version.partition("+")[0]
            needs = map(Requirement, installed[name].requires or ())
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return dict(sorted(pinned.items()))
