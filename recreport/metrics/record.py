"""A metric's record, and the record with its parameters and cutoff filled in."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from recreport.data import Floats, Truth
from recreport.errors import UserError, nearest
from recreport.metrics.ranked import Ranked
from recreport.metrics.run import Run

Value = str | float | None


@dataclass(frozen=True)
class Reference:
    """A work's key in recreport.bib, with its whole reference as `text` if it is not there."""

    key: str
    text: str = ""


@dataclass(frozen=True)
class Choice:
    """A parameter that takes one of some words, each with its meaning. The first is the default."""

    name: str
    options: Mapping[str, str]

    @property
    def default(self) -> str:
        return next(iter(self.options))

    def read(self, text: str) -> str:
        if text not in self.options:
            raise UserError(f"'{text}' is no {self.name}. {nearest(text, self.options)}")
        return text


@dataclass(frozen=True)
class Number:
    """A parameter that lies strictly between two bounds. One named `patience` defaults to the study's."""

    name: str
    meaning: str
    default: float | None = None
    above: float = -math.inf
    below: float = math.inf

    def read(self, text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            raise UserError(f"{self.name} must be a number, not '{text}'.") from None
        if not self.above < value < self.below:
            raise UserError(f"{self.name} must lie between {self.above:g} and {self.below:g}, not {text}.")
        return value


@dataclass(frozen=True)
class Definition:
    """All there is to know about a metric. `function(ranked, **parameters)` gives a value for each list."""

    name: str
    label: str
    function: Callable[..., Floats]
    meaning: str
    formula: str = ""
    """LaTeX, in the notation of `NOTATION`."""
    reference: Reference | None = None
    aliases: tuple[str, ...] = ()
    parameters: tuple[Choice | Number, ...] = ()
    bounds: tuple[float, float] = (0.0, 1.0)
    higher_is_better: bool = True


@dataclass(frozen=True)
class Metric:
    definition: Definition
    settings: Mapping[str, Value]
    """A value for each of the definition's parameters."""
    cutoff: int | None = None

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def name(self) -> str:
        """The one spelling of this metric with these settings, which parses back to it."""
        return self.definition.name + self._suffix

    @property
    def label(self) -> str:
        return self.definition.label + self._suffix

    @property
    def bounds(self) -> tuple[float, float]:
        return self.definition.bounds

    @property
    def higher_is_better(self) -> bool:
        return self.definition.higher_is_better

    @property
    def conventions(self) -> list[str]:
        """What each parameter's value means, in words."""
        return [
            parameter.options[str(value)]
            if isinstance(parameter, Choice)
            else f"{parameter.meaning} is {_spelled(value)}"
            for parameter in self.definition.parameters
            if (value := self.settings[parameter.name]) is not None
        ]

    @property
    def _suffix(self) -> str:
        shown = [
            _spelled(value) if parameter.name == "patience" else f"{parameter.name}={_spelled(value)}"
            for parameter in self.definition.parameters
            if (value := self.settings[parameter.name]) != parameter.default
        ]
        return (f"({','.join(shown)})" if shown else "") + (f"@{self.cutoff}" if self.cutoff else "")

    def apply(self, ranked: Ranked) -> Floats:
        """A value for each list. Metrics with the same cutoff can share `ranked` and what it has derived."""
        arguments = {name.replace("-", "_"): value for name, value in self.settings.items()}
        return self.definition.function(ranked, **arguments)

    def score_lists(self, run: Run, truth: Truth) -> Floats:
        return self.apply(Ranked(run, truth, self.cutoff))

    def score(self, run: Run, truth: Truth) -> Floats:
        """A value for each request: the mean over its lists, or 0 if it has none."""
        return run.per_request(self.score_lists(run, truth))


def _spelled(value: Value) -> str:
    return str(value).removesuffix(".0")
