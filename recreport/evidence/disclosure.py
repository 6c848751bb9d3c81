"""What may be published of some observations, and what was changed to allow it."""

from dataclasses import dataclass, field

from recreport.data import Codes, Floats
from recreport.groups import Grouping

PERIODS = "periods"
RUNS = "repeated runs"
USER_MEANS = "users' own means"


def within_runs(grouping: str) -> str:
    """The name of a grouping's breakdown within each repeated run."""
    return f"{grouping} within {RUNS}"


@dataclass(frozen=True, eq=False)
class Breakdown:
    """One way in which a measure's means are published: for each system and pair, in each group of rows."""

    name: str = ""
    codes: Codes | None = None
    """Each row's group. Without them, the means are over all rows."""
    by_user: bool = False
    """Whether each user counts once, however many rows they have."""
    weights: Floats | None = None
    """Each row's weight, where that is neither 1 nor given by `by_user`."""
    has_differences: bool = True
    """Whether pairs of systems are compared too."""


@dataclass(frozen=True, eq=False)
class Disclosure:
    """The decisions on one set of observations. Its arrays refer to all of their rows."""

    least: int = 1
    """No combination of published means covers fewer people."""
    breakdowns: list[Breakdown] = field(default_factory=list)
    """Those of the primary measure, against which any further one must be checked."""
    periods: list[list[str]] = field(default_factory=list)
    """The periods' names in order, with those that are only shown together in one list."""
    period_groupings: list[Grouping] = field(default_factory=list)
    """The groupings as they may be followed from period to period."""
    pooled: list[str] = field(default_factory=list)
    """The groupings, and `PERIODS`, that were pooled because of a subtraction."""
    withheld: list[tuple[str, str]] = field(default_factory=list)
    """Each measure's name with a breakdown by which it is not published."""
    set_aside: dict[str, int] = field(default_factory=dict)
    """For each measure that was aligned, how many people had a value left out."""
    unaligned: dict[tuple[str, str], Floats] = field(default_factory=dict)
    """The aligned columns as they were, for a study that exports each user's values."""
