"""A system that is described by the columns of an impression log."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from recreport.study.base import Name, Settings
from recreport.study.source import Source

LOGGED = "logged"


class Policy(Settings):
    """With none of `score`, `rank`, `probability` and `lists`, it is the ranking that was logged."""

    score: Name | None = Field(None, description="The column by which it reorders each request's items.")
    rank: Name | None = Field(
        None, description="In place of `score`, a column whose lowest value comes first."
    )
    probability: Name | None = Field(
        None, description="The column with its chance of putting the logged item in the logged position."
    )
    lists: Source | None = Field(None, description="The system's lists, if you also give `predicted`.")
    predicted: dict[Name, Name] = Field(
        {}, description="For each outcome, the column with its predicted value in this slot under the policy."
    )

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        return {} if isinstance(value, str) else value

    @classmethod
    def is_meant(cls, value: Any) -> bool:
        """Return whether a system's settings, as typed, are those of a policy."""
        if isinstance(value, dict):
            return any(str(key).lower() in cls.model_fields for key in value)
        return isinstance(value, cls) or (isinstance(value, str) and value.lower() == LOGGED)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [name for name in ("score", "rank", "probability", "lists") if getattr(self, name)]
        if len(kinds) > 1 or (self.predicted and not kinds):
            raise ValueError("give one of 'score', 'rank', 'probability' and 'lists'")
        return self

    @model_serializer(mode="wrap")
    def _as_typed(self, handler: SerializerFunctionWrapHandler) -> Any:
        return LOGGED if self.is_logged else handler(self)

    @property
    def is_logged(self) -> bool:
        return not (self.score or self.rank or self.probability or self.lists)
