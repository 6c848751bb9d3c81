"""Settings that put an experiment's protocol on record: its filters, its bins, and what each system was."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, NonNegativeInt, Tag

from recreport.study.base import Name, Settings, as_list
from recreport.study.source import Source

MOST_BINS = 10


class Filters(Settings):
    """What to leave out of the data before it is split."""

    min_rating: float | None = Field(
        None, description="Leave out rows with a lower rating. This comes first."
    )
    core: int = Field(1, ge=1, description="Keep the k-core: users and items that all have this many rows.")
    user_core: int | None = Field(None, ge=1, description="The fewest rows of a user, in place of `core`.")
    item_core: int | None = Field(None, ge=1, description="The fewest rows of an item, in place of `core`.")

    @property
    def least_rows(self) -> tuple[int, int]:
        """The fewest rows that a user, and an item, must have."""
        return self.user_core or self.core, self.item_core or self.core


def _ascending(ends: list[int]) -> list[int]:
    if any(low >= high for low, high in pairwise(ends)):
        raise ValueError("give each bin's upper end in ascending order, as in [10, 50, 200]")
    return ends


UpperEnds = Annotated[
    list[NonNegativeInt],
    BeforeValidator(as_list),
    Field(max_length=MOST_BINS - 1),
    AfterValidator(_ascending),
]


class Bins(Settings):
    """The upper end of each bin but the last."""

    activity: UpperEnds = Field([], description="Users by their training rows; by default in quarters.")
    popularity: UpperEnds = Field(
        [], description="Items by their training rows; by default head, torso and tail."
    )


class SystemRecord(Settings):
    """What an author declares of one system. The report prints it, and cannot check it."""

    hyperparameters: dict[Name, Any] | Name = Field({}, description="The values that were tested.")
    search_space: dict[Name, Any] | Name = Field({}, description="The values that were tried, and how.")
    commit: Name | None = Field(None, description="The commit or version of its code.")
    cost: dict[Name, Any] | Name = Field({}, description="What it took to tune and train: `3 GPU hours`.")


Sampled = Annotated[
    Annotated[bool, Tag("<flag>")] | Annotated[Source, Tag("<file>")],
    Discriminator(lambda value: "<flag>" if isinstance(value, bool) else "<file>"),
]
"""Whether the lists rank sampled candidates, or the file of those candidates."""
