"""The record with which a plugin adds a measure of explanations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Batch:
    """Some explanations, as lists of equal length. What the study lacks is None, or an empty text or list."""

    text: list[str]
    features: list[list[str]]
    reference: list[str | None]
    user: list[str | None]
    item: list[str | None]


@dataclass(frozen=True)
class Definition:
    """A measure with a value for each explanation. A study asks for it under `measures`."""

    name: str
    label: str
    score: Callable[[Batch], Sequence[float | None]]
    """Gives a number for each explanation, or None where it is undefined. It also scores the controls."""
    meaning: str = ""
    bounds: tuple[float, float] = (-inf, inf)
    higher_is_better: bool | None = True
    model: str = ""
    """The name of the model that gives the scores, if one does. The report then labels them as a model's."""


DEFINITIONS: dict[str, Definition] = {}


def register(definition: Definition) -> None:
    """Make a measure known by its name, in any letter case. Registering a name again replaces it."""
    DEFINITIONS[definition.name.lower()] = definition
