"""Settings for the provider's side: exposure, its targets, and providers."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from recreport.study.base import Name, Names, Probability, Settings
from recreport.study.model import Study
from recreport.study.source import Source
from recreport.support import limits


def _target_form(value: Any) -> str:
    inline = isinstance(value, dict) and "path" not in value
    return "<shares>" if inline else "<file>"


TargetShares = Annotated[
    Annotated[dict[Name, Annotated[float, Field(ge=0)]], Tag("<shares>")] | Annotated[Source, Tag("<file>")],
    Discriminator(_target_form),
]


class Exposure(Settings):
    model: Literal["geometric", "cascade"] = Field(
        "geometric", description="The browsing model. In a cascade, a relevant item may end the visit."
    )
    stop: Probability | None = Field(
        None,
        description="A cascade's chance of stopping on a hit; by default 0.5, or ERR's with `graded`.",
    )
    graded: bool = Field(False, description="Whether the ideal policy puts higher grades first.")
    candidates: Literal["catalogue", "judged", "relevant"] = Field(
        "catalogue",
        description="What the ideal policy may show: the `catalogue`, or only `judged` or `relevant` items.",
    )
    membership: Literal["fractional", "full"] = Field(
        "fractional", description="An item in m groups counts 1/m in each, or 1 with `full`."
    )
    targets: dict[Name, TargetShares] = Field(
        {}, description="For an item or provider attribute, each group's due share, or a file of them."
    )
    top: int = Field(
        10, ge=1, le=limits.LIST_LENGTH, description="How many of a list's items catalogue health looks at."
    )

    @model_validator(mode="after")
    def _stop_needs_a_cascade(self) -> Self:
        if self.stop is not None and self.model != "cascade":
            raise ValueError("'stop' belongs to the cascade model: add 'model: cascade'")
        return self


class Providers(Settings):
    attribute: Name = Field(description="The item attribute that names each item's providers.")
    table: Source | None = Field(None, description="A row of attributes for each provider.")
    groups: Names = Field(
        [], max_length=limits.GROUPINGS, description="Provider attributes to break exposure down by."
    )

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        return value if isinstance(value, dict) else {"attribute": value}

    @model_validator(mode="after")
    def _groups_need_a_table(self) -> Self:
        if self.groups and self.table is None:
            raise ValueError("'groups' needs 'table', a file with a row of attributes for each provider")
        return self


class ExposureStudy(Study):
    """A study with the settings of the provider's side."""

    item_groups: Names = Field(
        [], max_length=limits.GROUPINGS, description="Item attributes to break exposure down by."
    )
    exposure: Exposure = Field(default_factory=Exposure, description="The model and targets for exposure.")
    providers: Providers | None = Field(None, description="The item attribute that names providers.")


STUDY = ExposureStudy
