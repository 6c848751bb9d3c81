"""Settings for user studies."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from recreport.study.base import Groupings, Name, Names, Settings, as_list, refuse_both_directions
from recreport.study.model import Study
from recreport.study.source import Source

Perspective = Literal["effectiveness", "transparency", "persuasiveness", "scrutability"]
Stakes = Literal["high", "general"]

MOST_LEVELS = 101


class Scale(Settings):
    """Whole numbers from `low` to `high`. Written `[1, 7]`, or as the answers' labels, lowest first."""

    low: int = Field(default=1, description="The lowest rating.")
    high: int = Field(default=5, description="The highest rating.")
    labels: Names = Field(default=[], description="Each answer's words, from lowest to highest.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if isinstance(value, dict):
            return value
        if not isinstance(value, list | tuple) or len(value) < 2:
            raise ValueError("give the lowest and highest rating, as [1, 7], or every answer's label")
        if all(isinstance(level, int) for level in value):
            return {"low": min(value), "high": max(value)}
        return {"high": len(value), "labels": value}

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if not 2 <= self.high - self.low + 1 <= MOST_LEVELS:
            raise ValueError(f"a scale has from 2 to {MOST_LEVELS} levels")
        return self


class ChoiceCodes(Settings):
    """How a file writes each answer to a comparison."""

    first: Names = Field(min_length=1, description="The answers that choose the system shown first.")
    second: Names = Field(min_length=1, description="The answers that choose the system shown second.")
    tie: Names = Field([], description="The answers that choose neither.")

    @property
    def values(self) -> dict[str, float]:
        meanings = {1.0: self.first, 0.0: self.second, 0.5: self.tie}
        return {code.casefold(): value for value, codes in meanings.items() for code in codes}

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(self.values) < len(self.first) + len(self.second) + len(self.tie):
            raise ValueError("give each answer a code of its own")
        return self


def _without_perspectives(value: Any) -> Any:
    return value if isinstance(value, dict) else dict.fromkeys(map(str, as_list(value)))


class UserStudy(Settings):
    ratings: Source | None = Field(None, description="Likert ratings of explanations.")
    votes: Source | None = Field(None, description="Up- and down-votes on explanations.")
    preferences: Source | None = Field(None, description="Choices between two systems' explanations.")
    sheets: Source | None = Field(None, description="The folder of `recreport sheets`, once filled in.")
    ideal: Source | None = Field(None, description="The text or features that raters find ideal.")
    raters: Source | None = Field(None, description="A row of attributes for each rater.")
    rater_groups: Groupings = Field([], description="Rater attributes to group by, as in `user-groups`.")
    questions: Annotated[dict[Name, Perspective | None], BeforeValidator(_without_perspectives)] = Field(
        {}, description="The questions to read, the primary one first, each with its perspective if you like."
    )
    higher_is_better: Names = Field(
        [], description="Questions where a high rating, up-vote or choice is good."
    )
    lower_is_better: Names = Field([], description="Questions where a low rating or down-vote is good.")
    systems: Names = Field(
        [], description="The systems, baseline first. Headings such as `trust [Ours]` need this."
    )
    scale: Scale = Field(Scale(), description="The lowest and highest rating, or the answers' labels.")
    numbered_columns: Literal["raters", "questions", "items"] | None = Field(
        None, description="Whether `trust_1` and `trust_2` are two `raters`, `questions` or `items`."
    )
    choices: Literal["names", "sides"] | ChoiceCodes | None = Field(
        None,
        description="Whether answers A and B are systems' `names` or the `sides` shown, "
        "or else the answers' codes, as `{first: 1, second: 2, tie: 0}`.",
    )
    baseline: Name | None = Field(None, description="The system to compare with, if not the study's.")
    simulated: bool = Field(False, description="Say on page one that no person gave these answers.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        return value if isinstance(value, dict) and "path" not in value else {"ratings": value}

    @model_validator(mode="after")
    def _has_answers(self) -> Self:
        refuse_both_directions(self.higher_is_better, self.lower_is_better)
        if not (self.ratings or self.votes or self.preferences or self.sheets or self.ideal):
            raise ValueError("give 'ratings', 'votes', 'preferences', 'sheets' or 'ideal'")
        if self.rater_groups and not self.raters:
            raise ValueError("'rater-groups' needs 'raters', the table of their attributes")
        return self


class RatedStudy(Study):
    """A study with the settings of a user study."""

    user_study: UserStudy | None = Field(None, description="People's ratings and choices of explanations.")
    stakes: Stakes | None = Field(None, description="How costly a misleading explanation is.")

    @property
    def evidence_settings(self) -> list[str]:
        return super().evidence_settings + ["user_study"] * (self.user_study is not None)


STUDY = RatedStudy
