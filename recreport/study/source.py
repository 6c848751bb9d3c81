"""Where a table comes from."""

import codecs
import glob
import os
import re
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr, field_serializer, field_validator

from recreport.study.base import Name, Names, Settings

_PLACEHOLDER = re.compile(r"\{(dataset|period|repetition|seed|system)\}")
_NUMBERED_SEED = re.compile(r"(?i)(seed|run|s)?[-_=]?\d+")
FILES_WITH_FLAGS = ("truth", "train", "users", "items", "requests")
"""The files that the command line can give, apart from runs."""
EVERY_RUN = "run"


class Source(Settings):
    """A file, a folder, or from Python a data frame or LensKit collection."""

    path: Path | None = Field(None, description="The file or folder, relative to the study.")
    columns: dict[str, Name] = Field(
        {}, description="Which column plays a role, by name or by position from 1: `{user: uid}`."
    )
    format: str | None = Field(
        None, description="A [format or layout](formats.md), such as `lists` or `trec`."
    )
    encoding: str | None = Field(None, description="A text file's encoding, if it is not recognised.")
    sheet: Name | None = Field(
        None, description="Which sheet of a workbook to read. `{system}` reads one system from each."
    )
    table: Name | None = Field(None, description="Which table or view of a SQLite or DuckDB file to read.")
    where: dict[Name, Names] = Field(
        {},
        description="Read only the rows with one of these values in a column: `{event: [cart, purchase]}`.",
    )
    frame: Any = Field(None, exclude=True, repr=False)
    _given_as: str | None = PrivateAttr(None)
    _named: dict[str, set[str]] = PrivateAttr({})

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if isinstance(value, str | os.PathLike):
            value = {"path": value}
        if isinstance(value, list):
            raise ValueError(
                "expected a file's path, not a list. Systems are lines of `NAME: FILE`, with no dash"
            )
        if isinstance(value, int | float | None):
            raise ValueError("expected a file's path")
        if not isinstance(value, dict):
            return {"frame": value}
        if not isinstance(value.get("path"), str | os.PathLike | int | float | None):
            # A data frame with settings, given where a file's path would be.
            return {**value, "path": None, "frame": value["path"]}
        if value.get("path") is not None:
            return {**value, "path": os.path.normpath(folder / Path(str(value["path"])).expanduser())}
        if value.get("frame") is None and value.keys() <= cls.model_fields.keys():
            raise ValueError("'path' is missing")
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"unknown encoding '{name}'") from None

    @field_serializer("path")
    def _without_folders(self, path: Path | None) -> str | None:
        # Settings get published, and folders name people and machines.
        matched = [value for values in self.matches.values() for value in values.values()]
        return path.name + (f" ({', '.join(matched)})" if matched else "") if path else None

    @property
    def matches(self) -> dict[Path, dict[str, str]]:
        """For a path such as `recs-{period}.csv`: each file that fits, with the text in each placeholder."""
        if self.path is None or len(parts := _PLACEHOLDER.split(str(self.path))) == 1:
            return {}
        fixed, names = parts[::2], parts[1::2]
        pattern = re.compile("(.+)".join(map(re.escape, fixed)))
        files = sorted(glob.glob("?*".join(map(glob.escape, fixed))))  # noqa: PTH207 - the pattern is absolute
        found = filter(None, map(pattern.fullmatch, files))
        matches = {Path(match[0]): dict(zip(names, match.groups(), strict=True)) for match in found}
        return _without_stray_seeds(matches) if "seed" in names else matches

    @property
    def files(self) -> list[Path]:
        return list(self.matches) or ([self.path] if self.path else [])

    @property
    def label(self) -> str:
        """What messages and reports call this source."""
        return self.path.name if self.path else "the data frame"

    @property
    def given_as(self) -> str | None:
        """What `--set` calls this source, if the command line can give it: "truth", or a system's name."""
        return self._given_as

    @property
    def named(self) -> dict[str, set[str]]:
        """The values of `system` and `dataset` that the study names, by which a reader can find those."""
        return self._named

    def expect(self, named: dict[str, set[str]]) -> None:
        self._named = named

    def give_as(self, name: str) -> None:
        """Record the source's place in its study, so that a question about it can print the flag."""
        self._given_as = name if self.path else None


def _without_stray_seeds(matches: dict[Path, dict[str, str]]) -> dict[Path, dict[str, str]]:
    """Beside `ours-1.csv`, neither `ours-no-text-1.csv` nor `ours-best.csv` is a run of `ours-{seed}.csv`."""
    series = {file: tuple((values | {"seed": ""}).values()) for file, values in matches.items()}
    numbered = {file for file, values in matches.items() if _NUMBERED_SEED.fullmatch(values["seed"])}
    with_numbers = {series[file] for file in numbered}
    return {file: matches[file] for file in matches if file in numbered or series[file] not in with_numbers}


def systems_form(value: Any) -> str:
    """Tells one file that names its own systems from a file for each."""
    one_file = not isinstance(value, dict) or (
        value.keys() & {"path", "frame"} and value.keys() <= Source.model_fields.keys()
    )
    return "<one>" if one_file else "<named>"
