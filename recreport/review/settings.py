"""Settings for a release review: gates, and the search for slices."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from recreport.study.base import Name, Names, Settings, as_list
from recreport.study.model import Study

_ACROSS_DATASETS = ("mean-rank", "geometric-mean", "rank-biserial")
_CONDITIONS = ("better_than", "no_worse_than", "at_least", "at_most")


def _amount(value: Any) -> float | str:
    """A number, or a percentage as text with nothing else in it."""
    if isinstance(value, str):
        text = value.strip().replace("−", "-")
        is_percentage = text.endswith("%")
        value = _finite(text.removesuffix("%"))
        return f"{value:g}%" if is_percentage else value
    return _finite(value)


def _finite(value: Any) -> float:
    with suppress(TypeError, ValueError):
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    raise ValueError(f"write a number such as 0.02, or a percentage such as 2%, not '{value}'")


def as_number(amount: float | str) -> float:
    """An amount's value; that of "2%" is 0.02."""
    return float(amount.removesuffix("%")) / 100 if isinstance(amount, str) else amount


Amount = Annotated[float | str, BeforeValidator(_amount)]


class Gate(Settings):
    """A condition on rows of results.csv. In the keys that choose rows, `*` is a wildcard."""

    name: Name | None = Field(None, description="What to call the gate; by default its condition in words.")
    better_than: Name | None = Field(None, description="The system to beat, by more than `margin`.")
    no_worse_than: Name | None = Field(None, description="The system to stay within `margin` of.")
    margin: Amount = Field(
        0.0, description="In the measure's own units, or as `2%` of the other system's mean."
    )
    at_least: Amount | None = Field(None, description="The least acceptable value.")
    at_most: Amount | None = Field(None, description="The greatest acceptable value.")

    measure: Name | None = Field(None, description="By default the primary metric or outcome.")
    statistic: Name | None = Field(None, description="By default `mean-difference`, or `mean` for a limit.")
    system: Name | None = Field(
        None, description="By default the proposed one, or else all but the baseline."
    )
    versus: Name | None = Field(
        None, description="The other system in a limited comparison; by default the baseline."
    )
    group: Name | None = Field(
        None, description="One group (`gender=F`), every group of a grouping (`gender`), or `every`."
    )
    scenario: Name | None = Field(
        None, description="Such as `period=2026-05`; by default all pooled, and also the latest period."
    )

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if isinstance(value, dict) and "metric" in value and "measure" not in value:
            return {"measure" if key == "metric" else key: setting for key, setting in value.items()}
        return value

    @model_validator(mode="after")
    def _one_condition(self) -> Self:
        given = [key for key in _CONDITIONS if getattr(self, key) is not None]
        if len(given) != 1 and given != ["at_least", "at_most"]:
            raise ValueError("a gate needs one of 'better-than', 'no-worse-than', 'at-least' and 'at-most'")
        if as_number(self.margin) < 0:
            raise ValueError("'margin' cannot be below 0")
        if len({isinstance(limit, str) for limit in (self.at_least, self.at_most) if limit}) > 1:
            raise ValueError("write both 'at-least' and 'at-most' as percentages, or neither")
        if self.rival is None and self.margin:
            raise ValueError("'margin' goes with 'better-than' or 'no-worse-than'")
        if self.rival is not None and self.versus is not None:
            raise ValueError(f"the gate already compares with '{self.rival}', so leave 'versus' out")
        if self.no_worse_than is not None and not as_number(self.margin):
            raise ValueError(
                "'no-worse-than' needs a 'margin' above 0: the largest loss that you would accept"
            )
        if (
            self.at_least is not None
            and self.at_most is not None
            and as_number(self.at_least) > as_number(self.at_most)
        ):
            raise ValueError("'at-least' is above 'at-most', so nothing could pass")
        return self

    @property
    def is_in_percent(self) -> bool:
        return any(isinstance(amount, str) for amount in (self.margin, self.at_least, self.at_most))

    @property
    def is_across_datasets(self) -> bool:
        """Whether it is about a statistic that only a study of several data sets has as a whole."""
        return (self.statistic or "").casefold() in _ACROSS_DATASETS

    def for_dataset(self, name: str) -> Self | None:
        """Return the gate as this data set's own results must meet it, or None if it is about others."""
        scenario = self.scenario or ""
        if self.is_across_datasets:
            return None
        for named in (f"dataset={name}", "dataset=*"):
            if f"{scenario},".casefold().startswith(f"{named},".casefold()):
                return self.model_copy(update={"scenario": scenario[len(named) + 1 :].strip() or None})
        return None if scenario.casefold().startswith("dataset=") else self

    @property
    def rival(self) -> str | None:
        return self.better_than or self.no_worse_than


Gates = Annotated[list[Gate], BeforeValidator(as_list), Field(max_length=200)]
Slices = bool | Names


class ReviewStudy(Study):
    """A study with the settings of a release review."""

    gates: Gates = Field([], description="Conditions that a release must meet; `recreport check` tests them.")
    slices: Slices = Field(
        True, description="User attributes to search for slices; by default all, or false."
    )

    @property
    def judges_latest_period(self) -> bool:
        return bool(self.gates)

    @property
    def every_gate(self) -> list[Gate]:
        """Its own gates, then any that only some data set has."""
        gates = list(self.gates)
        for own in self.dataset_studies.values():
            gates += [gate for gate in ReviewStudy.of(own).gates if gate not in gates]
        return gates


STUDY = ReviewStudy
