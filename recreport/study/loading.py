"""Read and check a study's settings, before any work."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError

from recreport.errors import UserError
from recreport.study import datasets
from recreport.study.assignments import assign
from recreport.study.base import Settings, respelled
from recreport.study.model import Study
from recreport.support import limits

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_NAMING = ("baseline", "proposed", "dataset", "commit")
_TEXT = "tag:yaml.org,2002:str"


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which would silently drop a system, and keeps names as typed (`no`, `1.10`)."""

    def fetch_more_tokens(self) -> None:
        # The scanner looks ahead, and its time grows with the square of the depth.
        if self.flow_level + len(self.indents) > limits.NESTING:
            problem = f"the settings are nested too deeply: the limit is {limits.NESTING} levels"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        super().fetch_more_tokens()

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
                key.tag = _TEXT
                if key.value in _NAMING and value.tag.endswith(("bool", "int", "float", "timestamp")):
                    value.tag = _TEXT
        return super().construct_mapping(node, deep)


def study_class() -> type[Study]:
    """The class with every feature's settings. It is imported late, since those build on this package."""
    from recreport.study.complete import CompleteStudy

    return CompleteStudy


def split_study(file: Path) -> tuple[str, str]:
    """The text of the front matter, and the prose after it."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{file.name} is not UTF-8 text.") from None
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def read_front_matter(file: Path) -> dict[str, Any]:
    try:
        front_matter = yaml.load(split_study(file)[0], _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 2}" if error.problem_mark else ""
        problem = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise UserError(f"{file.name}{line}: {problem}.") from None
    return front_matter if isinstance(front_matter, dict) else {}


def settings_key(front_matter: Mapping[str, Any]) -> str | None:
    """The key that makes a document a study: `recreport`, or a slip of it."""
    keys = {str(key).lower(): key for key in front_matter}
    return next((keys[key] for key in get_close_matches("recreport", keys, n=1, cutoff=0.85)), None)


def load_study(file: str | Path, needs_lists: bool = True, assignments: Sequence[str] = ()) -> Study:
    """The settings in a study file's front matter, as `assignments` from `--set` change them.

    Without `needs_lists`, its lists may be still to come.
    """
    file = Path(file)
    front_matter = read_front_matter(file)
    if (key := settings_key(front_matter)) not in (None, "recreport"):
        raise UserError(f"{file.name}: unknown key '{key}'. Did you mean 'recreport'?")
    # Quarto ignores what it does not know, so a lost indent would silently drop a threshold or a gate.
    for name in front_matter:
        if str(name).lower().replace("-", "_") in study_class().model_fields:
            raise UserError(f"{file.name}: indent '{name}:' under 'recreport:'.")
    if not isinstance(settings := front_matter.get("recreport"), dict):
        raise UserError(f"{file.name} has no 'recreport:' settings in its front matter.")
    try:
        _assign_all(settings, assignments, file)
        return make_study(settings, file.absolute().parent, needs_lists)
    except UserError as error:
        raise UserError(f"{file.name}: {error}") from None


def front_matter_with(file: Path, assignments: Sequence[str]) -> str:
    """The text of a sound study's front matter as `assignments` change it."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(part) for key, part in value.items()}
        return value.as_posix() if isinstance(value, Path) else value

    front_matter = read_front_matter(file)
    _assign_all(front_matter["recreport"], assignments, file)
    return yaml.safe_dump(plain(front_matter), sort_keys=False, allow_unicode=True).rstrip()


def _assign_all(settings: dict[str, Any], assignments: Sequence[str], file: Path) -> None:
    for assignment in assignments:
        _spell_out(settings, assignment.partition("=")[0].partition(".")[0], file.absolute().parent)
        assign(settings, assignment)


def _spell_out(settings: dict[str, Any], key: str, folder: Path) -> None:
    """Turn a short form, such as `online: log.csv`, into the mapping that can take a further key."""
    field = study_class().model_fields.get(key.replace("-", "_"))
    for kind in get_args(field.annotation) if field and isinstance(settings.get(key), str) else ():
        if isinstance(kind, type) and issubclass(kind, Settings):
            settings[key] = kind.expand(settings[key], folder)


def make_study(settings: Mapping[str, Any], folder: Path | None = None, needs_lists: bool = True) -> Study:
    """Check settings whose paths are relative to `folder`, by default the working one."""
    folder, settings = folder or Path.cwd(), respelled(dict(settings))
    if entries := datasets.dataset_entries(settings, folder):
        study = _with_datasets(settings, entries, folder, needs_lists)
        study._has_unlisted_datasets = not settings.get("datasets")
        return _with_names_told(study)
    study = _checked(settings, folder, needs_lists)
    study._written = dict(settings), folder
    return _with_names_told(study)


def _with_names_told(study: Study) -> Study:
    """All data sets' scores are told the same, so that a file which they share stays one source."""
    parts = [study, *study.datasets.values()]
    named = {
        "system": {name for own in parts for name in (own.proposed, own.baseline) if name},
        "dataset": {own.dataset for own in parts if own.dataset},
    }
    for scores in filter(None, (own.scores for own in parts)):
        scores.expect(named)
    return study


def with_datasets(study: Study, names: Sequence[str]) -> Study:
    """Return the study as if it had listed these data sets, which its files turned out to hold."""
    assert study._written is not None
    settings, folder = study._written
    return _with_names_told(_with_datasets(settings, {name: {} for name in names}, folder, needs_lists=True))


def _with_datasets(
    settings: Mapping[str, Any], entries: Mapping[str, Mapping[str, Any]], folder: Path, needs_lists: bool
) -> Study:
    studies = {}
    for name, entry in entries.items():
        try:
            own = datasets.settings_of_dataset(settings, name, entry, folder)
            if needs_lists and isinstance(left := own.get("systems"), dict) and not left:
                raise UserError(
                    "no file fits any system's path. Put the files in place (a supplement comes without "
                    "them), or mend the paths, which may hold {dataset} and {seed}, but not *."
                )
            studies[name] = _checked(own, folder, needs_lists)
        except UserError as error:
            raise UserError(f"Data set {name}: {error}") from None
    if needs_lists:
        datasets.refuse_systems_with_no_file(settings, studies)
    return _checked(datasets.settings_of_whole(settings) | {"datasets": studies}, folder, needs_lists)


def _checked(settings: Mapping[str, Any], folder: Path, needs_lists: bool) -> Study:
    context = {"folder": folder, "needs_lists": needs_lists}
    try:
        study = study_class().model_validate(dict(settings), context=context)
    except ValidationError as error:
        raise UserError("\n".join(_describe(fault) for fault in error.errors())) from None
    to_come = [] if needs_lists else study.paths(["systems"])
    # Each data set's files have been checked already.
    for file in study.paths(type(study).model_fields.keys() - {"datasets"} if study.datasets else None):
        if not file.exists() and file not in to_come:
            raise UserError(f"No such file: {file}{_similar_file(file)}")
    return study


def _similar_file(missing: Path) -> str:
    if "*" in missing.name:
        return f". To read a system from each file, write '{missing.name.replace('*', '{system}', 1)}'."
    if unknown := re.search(r"\{(fold|split|rep|run|model|method|data)\}", str(missing)):
        return f". In place of {unknown[0]}, write {{system}}, {{seed}}, {{repetition}} or {{dataset}}."
    names = {file.name.lower(): file.name for file in missing.parent.glob("*")}
    close = get_close_matches(missing.name.lower(), names, n=1, cutoff=0.8)
    return f". Did you mean '{names[close[0]]}'?" if close else ""


def _describe(fault: Mapping[str, Any]) -> str:
    steps = (f" (entry {part + 1})" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    place = "".join(step for step in steps if not step.startswith(".<")).removeprefix(".")
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] not in ("value_error", "missing") and isinstance(fault["input"], str | int | float):
        message += f", not {fault['input']!r}"
    if fault["type"] == "float_parsing" and (percent := re.fullmatch(r"(\d*\.?\d+) ?%", str(fault["input"]))):
        message = f"write {percent[0]} as a plain number: {float(percent[1]) / 100:g}"
    return f"{place}: {message}" if place else message
