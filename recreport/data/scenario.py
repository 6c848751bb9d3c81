"""The circumstances under which a study's systems were measured."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

Dimension = Literal["dataset", "repetition", "seed", "period"]
_DIMENSIONS: tuple[Dimension, ...] = ("dataset", "repetition", "seed", "period")


@dataclass(frozen=True)
class Scenario:
    """One measurement of a study's systems. A field is empty where the study does not vary it.

    The names are users' own text and may hold anything, so read the fields and never parse a `label`.
    """

    dataset: str = ""
    repetition: str = ""
    """The split, or the training run where there is only one way to split."""
    seed: str = ""
    """The training run within a repetition."""
    period: str = ""
    design: tuple[tuple[str, str], ...] = ()
    """The choices that set an experimental design apart, such as `(("threshold", "4"),)`."""

    @property
    def parts(self) -> dict[str, str]:
        """The name and value of each field that is filled in, and of each choice of the design."""
        filled = {name: value for name in _DIMENSIONS if (value := getattr(self, name))}
        return filled | dict(self.design)

    @property
    def label(self) -> str:
        """The text of a result's `scenario` key, such as "repetition=3, seed=2"; empty for `PLAIN`."""
        return ", ".join(f"{name}={value}" for name, value in self.parts.items())

    @property
    def is_repeated(self) -> bool:
        """Whether it names a repetition or a seed."""
        return bool(self.repetition or self.seed)

    def __str__(self) -> str:
        return self.label

    def only(self, *dimensions: Dimension) -> Self:
        """Return the broader scenario that keeps these fields and leaves the rest empty."""
        return type(self)(**{name: getattr(self, name) for name in dimensions})

    def narrowed(self, dimension: Dimension, name: str) -> Self:
        """Return this scenario with one more field filled in."""
        change: dict[str, Any] = {dimension: name}
        return replace(self, **change)

    def includes(self, other: "Scenario") -> bool:
        """Return whether `other` agrees with all that this one names, as a split includes its seeds."""
        return self.parts.items() <= other.parts.items()


PLAIN = Scenario()
"""The only scenario of a study that varies nothing. It includes every other."""
