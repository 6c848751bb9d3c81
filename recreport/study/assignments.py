"""The command line's `--set [FILE:]KEY=VALUE`, carried out on settings that are not yet checked."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from recreport.errors import UserError, nearest
from recreport.study.source import EVERY_RUN, FILES_WITH_FLAGS, systems_form

Slot = tuple[dict[str, Any], str]
"""A mapping, and the key under which a file stands in it."""


def assign(settings: dict[str, Any], assignment: str) -> None:
    """Change `settings` in place as one `--set` says."""
    files = _files_by_name(settings)
    # A run's name may itself hold ":" or "=", so the longest name that fits is taken.
    name = max((name for name in files if assignment.startswith(f"{name}:")), key=len, default=None)
    key, equals, text = (assignment.removeprefix(f"{name}:") if name else assignment).partition("=")
    if not (key and equals):
        raise UserError(f"--set {assignment}: write KEY=VALUE or FILE:KEY=VALUE, as in truth:columns.item=2.")
    if name is None and ":" in key:
        unknown = key.partition(":")[0]
        raise UserError(f"--set {assignment}: no file is called '{unknown}'. {nearest(unknown, files)}")
    targets = [(owner, [place]) for owner, place in files[name]] if name else [(settings, [])]
    for owner, steps in targets:
        *groups, last = *steps, *key.split(".")
        for group in groups:
            inner = owner.setdefault(group, {})
            is_file = isinstance(inner, Path) or (group in steps and isinstance(inner, str))
            owner[group] = {"path": inner} if is_file else inner
            if not isinstance(owner := owner[group], dict):
                raise UserError(f"--set {assignment}: '{group}' already has a value.")
        value = _value(text, assignment)
        # `report` writes its study in another folder, and moves only what it knows to be a path.
        is_path = last == "path" or (not groups and last in (*FILES_WITH_FLAGS, "plugins"))
        owner[last] = Path(value) if is_path and isinstance(value, str) else value


def _files_by_name(settings: dict[str, Any]) -> dict[str, list[Slot]]:
    """For each name that `--set` takes, where its files stand."""
    systems = settings.get("systems", {})
    is_named = systems_form(systems) == "<named>"
    runs = [(systems, name) for name in systems] if is_named else [(settings, "systems")]
    tables = [(settings, key) for key in FILES_WITH_FLAGS if key in settings]
    files: dict[str, list[Slot]] = {}
    for path, slot in _paths(settings):
        files.setdefault(path.name, []).append(slot)
    return files | {EVERY_RUN: runs} | {str(key): [(owner, key)] for owner, key in [*runs, *tables]}


def _paths(settings: dict[str, Any]) -> Iterator[tuple[Path, Slot]]:
    """Every value, at any depth, that may be a file."""
    for key, value in settings.items():
        path = value.get("path") if isinstance(value, dict) else value
        if isinstance(path, Path) or (isinstance(path, str) and Path(path).suffix):
            yield Path(path), (settings, key)
        elif isinstance(value, dict):
            yield from _paths(value)


def _value(text: str, assignment: str) -> Any:
    """Text as typed, or a list or mapping as a study writes it."""
    try:
        # The base loader leaves every value as text, so that `no` and `007` stay what they are.
        return yaml.load(text, yaml.BaseLoader) if text.startswith(("[", "{")) else text
    except yaml.YAMLError:
        raise UserError(f"--set {assignment}: write a list as [a, b] and a mapping as {{a: b}}.") from None
