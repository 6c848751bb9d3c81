"""What recreport needs to know of the Quarto project around a file."""

from pathlib import Path
from typing import Any

import yaml

from recreport.errors import UserError


def configuration_file(folder: Path) -> Path | None:
    """The file that makes this folder a Quarto project, if it is one."""
    return next(filter(Path.is_file, (folder / "_quarto.yml", folder / "_quarto.yaml")), None)


def project_of(file: Path) -> Path | None:
    """The folder of the Quarto project that holds this file, if there is one."""
    return next(filter(configuration_file, file.absolute().parents), None)


class _Loader(yaml.SafeLoader):
    """Reads `yes`, `no` and dates as text, as Quarto does, and passes over tags such as `!expr`."""


def _truth_or_text(_: yaml.SafeLoader, node: yaml.Node) -> object:
    return {"true": True, "false": False}.get(node.value.lower(), node.value)


_Loader.add_constructor("tag:yaml.org,2002:bool", _truth_or_text)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _truth_or_text)
_Loader.add_multi_constructor("!", lambda _, __, node: str(node.value))


def parse_configuration(text: str, file: Path) -> dict[str, Any]:
    """The settings in `text`, which is the content of a project's configuration `file`."""
    try:
        settings = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict | None):
        raise UserError(f"{file} does not hold Quarto's settings.")
    return settings or {}


def read_configuration(project: Path) -> dict[str, Any]:
    """A project's settings, without those of its profiles. A folder that is no project has none."""
    file = configuration_file(project)
    return parse_configuration(file.read_text("utf-8-sig"), file) if file else {}


def is_searched_for_inputs(folder: Path) -> bool:
    """Whether Quarto would take a document in this folder for one of a project's own, and render it."""
    if not (project := project_of(folder := folder.resolve())):
        return False
    settings = read_configuration(project).get("project") or {}
    output, patterns = settings.get("output-dir"), settings.get("render") or ["*"]
    if settings.get("type") == "book" or (output and folder.is_relative_to((project / output).resolve())):
        return False
    inside = folder.relative_to(project)
    if any(part.startswith((".", "_")) for part in inside.parts):
        return False
    # A pattern such as "*.qmd" or "reports/" reaches into every folder below it.
    return any(
        pattern.startswith("*") or inside.is_relative_to(pattern.partition("**")[0].lstrip("/"))
        for pattern in map(str, [patterns] if isinstance(patterns, str) else patterns)
    )
