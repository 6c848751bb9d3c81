"""Settings for simulated worlds."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from recreport.study.base import Settings, as_list
from recreport.study.model import Study
from recreport.study.training import MOST_BIAS, SIMULATED_PAIRS
from recreport.support import limits


def _as_range(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


Bias = Annotated[float, Field(ge=0, le=MOST_BIAS)]
Range = Annotated[
    tuple[Bias, Bias], BeforeValidator(_as_range), AfterValidator(lambda ends: tuple(sorted(ends)))
]


class Simulation(Settings):
    """Try the study's LensKit systems in worlds where every preference is known."""

    runs: int = Field(
        20,
        ge=0,
        le=limits.REPETITIONS,
        description="How many worlds to simulate; 0 gives only the power analysis.",
    )
    users: int = Field(500, ge=100, description="Users in each world.")
    items: int = Field(1000, ge=100, description="Items in each world.")
    fit: bool = Field(False, description="Match the activity and popularity of the study's training set.")
    popularity_bias: Range = Field(
        (0.5, 1.5), description="How far fame decides what is rated: a number, or a range to draw from."
    )
    selection_bias: Range = Field(
        (0.25, 1.25), description="How far liking decides what is rated: a number, or a range to draw from."
    )
    loops: int = Field(5, ge=0, description="How many of the worlds go on into a feedback loop.")
    rounds: int = Field(5, ge=2, le=100, description="Rounds of recommending and retraining in a loop.")
    differences: Annotated[list[Annotated[float, Field(gt=0)]], BeforeValidator(as_list)] = Field(
        [], max_length=10, description="Differences to size a study for; by default 1 to 10% of the baseline."
    )

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        return {} if value is True else value

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        limits.refuse_over(self.users * self.items, SIMULATED_PAIRS, "simulated user-item pairs")
        if self.fit and self.popularity_bias != Simulation.model_fields["popularity_bias"].default:
            raise ValueError("'fit' finds the popularity bias, so leave 'popularity-bias' out")
        if self.runs == 1 or self.loops == 1:
            raise ValueError("one world shows no spread: set 'runs' and 'loops' to 0, or to 2 or more")
        return self


OptionalSimulation = Annotated[
    Simulation | None, BeforeValidator(lambda value: None if value is False else value)
]


class SimulationStudy(Study):
    """A study with the settings of simulated worlds."""

    simulation: OptionalSimulation = Field(
        None, description="Try the LensKit systems in simulated worlds, and say how many users a study needs."
    )


STUDY = SimulationStudy
