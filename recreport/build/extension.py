"""Add recreport's Quarto extension to a project."""

from pathlib import Path

import yaml

from recreport.build.project import parse_configuration
from recreport.build.replacing import draft_of, name_for_edited
from recreport.errors import UserError
from recreport.support.cache import TEMPLATES, write_atomically
from recreport.support.progress import say

NAME = "recreport"
# `quarto add` finds it here too, since it looks two folders deep into a clone.
EXTENSION = TEMPLATES / NAME


def install_extension(project: Path) -> None:
    """Copy the extension into a project's `_extensions`. A file that differs is kept under another name."""
    # `quarto add` puts one from GitHub in a folder named for its owner.
    installed = sorted(project.glob(f"_extensions/*/{NAME}/_extension.yml"))
    folder = installed[0].parent if installed else project / "_extensions" / NAME
    for source in EXTENSION.iterdir():
        file, content = folder / source.name, source.read_bytes()
        if file.exists() and file.read_bytes() != content:
            say(f"kept your {file.name} as {file.rename(name_for_edited(file)).name}")
        write_atomically(file, content)


def add_to_project(configuration: Path) -> None:
    """Install the extension beside a project's configuration, and name it among the filters there."""
    # Read as bytes, so that the file keeps its line endings.
    text = configuration.read_bytes().decode("utf-8")
    settings = parse_configuration(text, configuration)
    filters = settings.get("filters") or []
    filters = filters if isinstance(filters, list) else [filters]
    edited = text if any(map(_is_ours, filters)) else _with_filter(text)
    if edited != text and _settings_or_none(edited) != settings | {"filters": [NAME, *filters]}:
        raise UserError(f"Add '{NAME}' to the filters in {configuration} by hand, and run this again.")
    install_extension(configuration.parent)
    if edited != text:
        with draft_of(configuration) as draft:
            draft.write_bytes(edited.encode())


def _is_ours(entry: object) -> bool:
    """Whether an entry of `filters` names our filter, as an extension or by its path."""
    return Path(str(entry.get("path") if isinstance(entry, dict) else entry)).name in (NAME, f"{NAME}.lua")


def _settings_or_none(text: str) -> dict[str, object] | None:
    try:
        return parse_configuration(text, Path())
    except UserError:
        return None


def _with_filter(text: str) -> str:
    """The configuration with one more filter. Its comments and layout stay as they are."""
    newline = "\r\n" if "\r\n" in text else "\n"
    root = yaml.compose(text, yaml.BaseLoader)
    entries = root.value if isinstance(root, yaml.MappingNode) else []
    filters = next((value for key, value in entries if key.value == "filters"), None)
    if filters is None:
        gap = newline * (1 if text.endswith("\n") else 2) if text else ""
        return f"{text}{gap}filters:{newline}  - {NAME}{newline}"
    start, end = filters.start_mark.index, filters.end_mark.index
    if isinstance(filters, yaml.ScalarNode):
        listed = f"[{NAME}, {text[start:end]}]" if filters.value else f" [{NAME}]"
        return text[:start] + listed + text[end:]
    if filters.flow_style:
        return f"{text[: start + 1]}{NAME}{', ' * bool(filters.value)}{text[start + 1 :]}"
    dash = text.rindex("-", 0, filters.value[0].start_mark.index)
    line = text.rindex("\n", 0, dash) + 1
    return f"{text[:dash]}- {NAME}{newline}{text[line:]}"
