"""Settings for evaluating from an impression log."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from recreport.study.base import Name, Names, as_list
from recreport.study.model import Study
from recreport.study.policy import Policy
from recreport.study.source import Source

Chances = Annotated[list[Annotated[float, Field(gt=0, le=1)]], BeforeValidator(as_list)]


class Log(Source):
    """A source with a row for each item that was shown, and what is known of how it came to be there."""

    examination: Chances = Field([], description="The chance that each position is looked at, from the top.")
    propensity: Literal["placement", "examination"] | None = Field(
        None,
        description="Whether the propensity column holds chances of `placement` or of `examination`.",
    )
    randomised: bool = Field(False, description="Whether every request's items were shown in random order.")
    predicted: dict[Name, Name] = Field(
        {}, description="For each outcome, the column with its predicted value for the logged item and slot."
    )

    @model_validator(mode="after")
    def _one_correction(self) -> Self:
        if self.examination and self.propensity:
            raise ValueError("give 'examination' or 'propensity', not both")
        return self


class LogStudy(Study):
    """A study with an impression log. Beside a truth, the log serves only to fit patience."""

    log: Log | None = Field(
        None, description="An [impression log](logs.md). It also takes the keys of any file."
    )
    outcomes: Names = Field([], description="The log's columns to compare. The first is the primary outcome.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        value = super().expand(value, folder)
        if value.keys() & {"log", "systems", "truth", "data", "scores"} == {"log"}:
            return value | {"systems": {"Logged": Policy()}}
        return value

    @model_validator(mode="before")
    @classmethod
    def _outcomes_are_no_metrics(cls, value: Any) -> Any:
        given = {key for key, own in value.items() if own is not None} if isinstance(value, dict) else set()
        if given & {"log", "metrics", "truth", "data", "scores"} == {"log", "metrics"}:
            raise ValueError("'metrics' is for a truth. Name a log's columns under 'outcomes'")
        return value

    @model_validator(mode="after")
    def _log_can_work(self) -> Self:
        if self.outcomes and self.log is None:
            raise ValueError("'outcomes' names columns of 'log'. An experiment's go under 'online'")
        if self.log is not None and self.scores is not None:
            raise ValueError("give one of 'log' and 'scores', not both")
        if self.weighs_a_log and not self.paired:
            raise ValueError("every system is judged on the whole log, so leave 'paired' out")
        return self

    @property
    def weighs_a_log(self) -> bool:
        return self.log is not None and self.truth is None and self.data is None

    @property
    def evidence_settings(self) -> list[str]:
        return super().evidence_settings + ["log"] * self.weighs_a_log


STUDY = LogStudy
