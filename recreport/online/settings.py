"""Settings for online experiments."""

import math
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, StrictBool, Tag, model_validator

from recreport.study.base import (
    Allocation,
    BlankOutcomes,
    Groupings,
    Name,
    Names,
    Settings,
    refuse_both_directions,
)
from recreport.study.model import Study
from recreport.study.source import Source, systems_form

DEFAULT_PLANNED_USERS = 10_000


def _cap(value: Any) -> float | str:
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if text.endswith("%") and 50 <= number < 100:
        return f"{number:g}%"
    if not text.endswith("%") and 0 < number < math.inf:
        return number
    raise ValueError("a cap is a number above 0, or a percentile from 50% to under 100%")


Cap = Annotated[float | str, BeforeValidator(_cap)]


class Online(Settings):
    log: Annotated[
        Annotated[dict[Name, Source], Tag("<named>")] | Annotated[Source, Tag("<one>")],
        Discriminator(systems_form),
    ] = Field(description="Rows for users or impressions: one file with an arm column, or a file an arm.")
    outcomes: Names = Field([], description="The columns to compare. The first is the primary outcome.")
    higher_is_better: Names = Field([], description="Outcomes of which more is better.")
    lower_is_better: Names = Field([], description="Outcomes of which less is better.")
    totals: Names = Field([], description="Outcomes to add up for each user, and not to average over rows.")
    ratios: dict[Name, Name] = Field(
        {},
        description="Outcomes that are one column's total over another's: `{order-value: revenue/orders}`.",
    )
    covariates: dict[Name, Name] = Field(
        {},
        description="For an outcome, a column or a ratio from before the experiment.",
    )
    caps: dict[Name, Cap] = Field(
        {},
        description="For an outcome, the most that one user counts for: a number, or a percentile as `99%`.",
    )
    sequential: StrictBool | Annotated[int, Field(ge=100)] = Field(
        False,
        description="Give intervals that hold under daily looks. A number is the planned total of users.",
    )
    baseline: Name | None = Field(None, description="The control arm.")
    allocation: Allocation = Field(
        {},
        description="Each arm's planned share of users, in any unit; by default equal. Others are left out.",
    )
    blank_outcomes: BlankOutcomes = Field({}, description="As at the top of the study, for this log alone.")
    impression_rows: dict[Name, Names] = Field(
        {},
        description="Which rows are impressions, where clicks have rows of their own: `{event: impression}`.",
    )
    duplicates: Literal["drop", "resent", "joined", "keep"] | None = Field(
        None,
        description="`keep` counts every row, and `drop` counts identical rows once. `resent` does so even "
        "if their times differ, and `joined` even if columns that the study does not use differ.",
    )
    launch: datetime | None = Field(None, description="Compare the rows before this moment with the rest.")
    users: Source | None = Field(None, description="A row of attributes for each user.")
    groups: Groupings = Field([], description="Columns of the log or of `users` to break down by.")
    simulated: bool = Field(False, description="Say on page one that the log is not of real users.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        return value if isinstance(value, dict) and "path" not in value else {"log": value}

    @property
    def planned_users(self) -> int:
        """The size at which a sequential test is most sensitive, or 0 for a test with a fixed end."""
        return DEFAULT_PLANNED_USERS if self.sequential is True else int(self.sequential)

    @model_validator(mode="after")
    def _one_design(self) -> Self:
        refuse_both_directions(self.higher_is_better, self.lower_is_better)
        if self.launch and (self.allocation or isinstance(self.log, dict)):
            raise ValueError("'launch' divides one log by time, so it takes no arms and no 'allocation'")
        return self


class OnlineStudy(Study):
    """A study with the settings of an online experiment."""

    online: Online | None = Field(None, description="The log of an online experiment.")

    @property
    def evidence_settings(self) -> list[str]:
        return super().evidence_settings + ["online"] * (self.online is not None)

    @property
    def grouped_evidence(self) -> list[str]:
        return super().grouped_evidence + ["online"] * (self.online is not None)


STUDY = OnlineStudy
