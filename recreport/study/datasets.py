"""Share the settings of a study with several data sets out between the whole and each data set."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recreport.errors import UserError
from recreport.study.base import as_list, respelled
from recreport.study.model import Study
from recreport.study.source import Source
from recreport.study.spellings import lost_system

PLACEHOLDER = "{dataset}"
MOST_DATASETS = 200
_EVIDENCE = ("truth", "data", "scores")
_OF_THE_WHOLE = ("datasets", "table", "sections", "templates", "notebooks")
"""These shape the one report, so no data set has them."""
_ALSO_OF_THE_WHOLE = (
    *("metrics", "cutoff", "patience", "higher-is-better", "lower-is-better", "labels"),
    *("baseline", "proposed", "ablations", "sensitivity", "gates"),
    *("confidence", "correction", "min-group-size", "resamples", "seed"),
    *("simulated", "plugins", "export-per-user", "scheduler"),
)
_ALIKE_IN_ALL = ("proposed", "ablations", "sensitivity", "confidence", "correction")
"""The results across data sets would have no one meaning if these differed."""


def dataset_entries(settings: Mapping[str, Any], folder: Path) -> dict[str, dict[str, Any]]:
    """Return each data set's own settings by its name; nothing for a study that names no data set.

    Without `datasets`, the names are those that fit `{dataset}` in the path of the truth, data or scores.
    """
    given = settings.get("datasets") or _names_in_paths(settings, folder)
    entries = given if isinstance(given, dict) else dict.fromkeys(map(str, as_list(given)))
    if len(entries) > MOST_DATASETS:
        raise UserError(f"datasets: there are {len(entries):,}, and the limit is {MOST_DATASETS}.")
    is_mapping = isinstance(given, dict) or not any(isinstance(name, dict) for name in as_list(given))
    for name, entry in entries.items():
        if not is_mapping or not str(name).strip() or not isinstance(entry, dict | None):
            raise UserError("datasets: write each as `NAME: {truth: test.csv}`, with no dash before it.")
        for key in respelled(entry or {}).keys() & {*_OF_THE_WHOLE, *_ALIKE_IN_ALL}:
            raise UserError(f"datasets.{name}: '{key}' holds for all data sets, so give it at the top.")
    _refuse_other_spellings(settings.get("scores"), list(map(str, entries)), folder)
    return {str(name): respelled(entry or {}) for name, entry in entries.items()}


def _refuse_other_spellings(scores: Any, names: list[str], folder: Path) -> None:
    """A system whose files are under `beauty` would silently be missing from a study of `Beauty`."""
    path = scores.get("path") if isinstance(scores, dict) else scores
    if not isinstance(path, str | os.PathLike) or PLACEHOLDER not in str(path) or "{system}" not in str(path):
        return
    matches = Source.model_validate(path, context={"folder": folder}).matches
    # `BPR-ML-1M` can be cut in two places, and the listed names say where.
    for name in sorted(names, key=len):
        own = Source.model_validate(_with_name(path, name), context={"folder": folder}).matches
        matches |= {file: match | {"dataset": name} for file, match in own.items()}
    if lost := lost_system(sorted((one["system"], one["dataset"]) for one in matches.values()), names):
        raise UserError(
            "scores: the files of {} are under '{}', which seems to be '{}'. Spell them alike. "
            "If it is another data set, list it too, or move its files.".format(*lost)
        )


def _names_in_paths(settings: Mapping[str, Any], folder: Path) -> list[str]:
    for key in _EVIDENCE:
        path = value.get("path") if isinstance(value := settings.get(key), dict) else value
        if isinstance(path, str | os.PathLike) and PLACEHOLDER in str(path):
            matches = Source.model_validate(path, context={"folder": folder}).matches.values()
            if not matches:
                raise UserError(f"No file fits {path}.")
            return list(dict.fromkeys(match["dataset"] for match in matches))
    return []


def settings_of_whole(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that the results across data sets and the report itself depend on."""
    return {key: value for key, value in settings.items() if key in (*_OF_THE_WHOLE, *_ALSO_OF_THE_WHOLE)}


def settings_of_dataset(
    settings: Mapping[str, Any], name: str, entry: Mapping[str, Any], folder: Path
) -> dict[str, Any]:
    """Return the settings of one data set: its `entry` over those at the top, with its name in paths.

    Its systems join those at the top, and one that it leaves blank is taken out. So is one whose path
    holds `{dataset}` and fits no file.
    """
    shared = {key: value for key, value in settings.items() if key not in _OF_THE_WHOLE}
    if entry.keys() & set(_EVIDENCE):
        # What only suits another kind of evidence is not inherited.
        unsuited = {*_EVIDENCE, *(["train"] if "data" in entry else ["split", "prepare", "fingerprint"])}
        unsuited |= {"systems"} if "scores" in entry else set()
        shared = {key: value for key, value in shared.items() if key not in unsuited}
    own: dict[str, Any] = shared | dict(entry) | {"dataset": name}
    if _are_named(own.get("systems")):
        systems = (shared["systems"] if _are_named(shared.get("systems")) else {}) | own["systems"]
        own["systems"] = {
            system: source
            for system, source in systems.items()
            if source is not None and not _is_absent(source, name, folder)
        }
    return _with_name(own, name)


def _are_named(systems: Any) -> bool:
    return isinstance(systems, dict) and not systems.keys() & {"path", "frame"}


def _is_absent(source: Any, name: str, folder: Path) -> bool:
    path = source.get("path") if isinstance(source, dict) else source
    if not isinstance(path, str | os.PathLike) or PLACEHOLDER not in str(path):
        return False
    files = Source.model_validate(_with_name(path, name), context={"folder": folder}).files
    return not any(file.exists() for file in files)


def _with_name(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_name(part, name) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_name(part, name) for part in value]
    is_pattern = isinstance(value, str | os.PathLike) and PLACEHOLDER in str(value)
    return str(value).replace(PLACEHOLDER, name) if is_pattern else value


def refuse_systems_with_no_file(settings: Mapping[str, Any], studies: Mapping[str, Study]) -> None:
    """A system may be missing from some data sets. One that is missing from all has a mistyped path."""
    named = [study.systems for study in studies.values() if isinstance(study.systems, dict) and study.systems]
    for system, source in (
        settings["systems"].items() if named and _are_named(settings.get("systems")) else ()
    ):
        if not any(system in systems or str(system) in systems for systems in named):
            path = source.get("path") if isinstance(source, dict) else source
            raise UserError(f"systems.{system}: no file fits {path} for any data set.")
