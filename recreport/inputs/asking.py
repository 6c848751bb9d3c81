"""Where two readings of an input give different numbers, stop and say how to choose each."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import yaml

from recreport.errors import UserError

MOST_CHOICES = 6
"""A question offers no more columns or values than this."""


class File(Protocol):
    """What a question needs to know of a `Source`."""

    @property
    def label(self) -> str: ...

    @property
    def given_as(self) -> str | None: ...

    @property
    def where(self) -> Mapping[str, Any]: ...


def ask(cause: str, readings: Mapping[str, Mapping[str, Any]], file: File | str | None = None) -> UserError:
    """The error to raise where the user must choose.

    `cause` is a whole sentence. `readings` maps a phrase for each reading to the settings that choose it,
    as in `{"Clicks count": {"columns": {"grade": "click"}}}`. They are the settings of `file`, which is a
    source or a file's name, or without one the study's own.
    """
    label, target = (file, file) if isinstance(file, str | None) else (file.label, file.given_as)
    place = f"with the settings of {label}" if label else "with a setting of the study"
    lines = [f"{cause} Choose {place}:"]
    for meaning, settings in readings.items():
        line = f"  {meaning}: `{_as_yaml(settings)[1:-1]}`"
        # A file that only a study can name has no flag.
        if file is None or target:
            line += f", or `{' '.join(_flags(settings, f'{target}:' if target else ''))}`"
        lines.append(line)
    return UserError("\n".join(lines))


def _as_yaml(value: Any) -> str:
    plain = dict(value) if isinstance(value, Mapping) else list(value)
    return yaml.safe_dump(
        plain, default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**6
    ).strip()


def _flags(settings: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and not any(re.search(r"[.=]", inner) for inner in value):
            yield from _flags(value, f"{prefix}{key}.")
        else:
            text = _as_yaml(value) if isinstance(value, Mapping | list | tuple) else str(value)
            yield "--set " + shlex.quote(f"{prefix}{key}={text}")
