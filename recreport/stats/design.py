"""How rows depend on each other: which user and which repetition each belongs to."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from recreport.support.arrays import Codes, Floats

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-inf, inf)
UNIT: Bounds = (0.0, 1.0)

Clustering = Literal["users", "repetitions", "visits"]
"""A way to put rows in clusters. A visit is one user in one repetition."""


@dataclass(frozen=True, eq=False)
class Design:
    """The level of intervals, and each row's user and repetition as codes from 0.

    Without `user`, each row is a user of its own.
    """

    confidence: float = 0.95
    user: Codes | None = None
    repetition: Codes | None = None

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    def take(self, rows: NDArray[Any] | slice) -> "Design":
        """Return the design of some of the rows."""
        return replace(
            self,
            user=None if self.user is None else self.user[rows],
            repetition=None if self.repetition is None else self.repetition[rows],
        )

    @cached_property
    def users(self) -> Codes | None:
        """User codes without gaps, or None when no user recurs."""
        if self.user is None or not len(self.user):
            return None
        codes = compact(self.user)
        return None if codes.max() + 1 == len(codes) else codes

    @cached_property
    def repetitions(self) -> Codes | None:
        """Repetition codes without gaps, or None when there is only one."""
        if self.repetition is None or not len(self.repetition):
            return None
        codes = compact(self.repetition)
        return codes if codes.max() else None

    @cached_property
    def clusterings(self) -> dict[Clustering, Codes | None]:
        """Each row's cluster in each clustering that an error needs. None puts each row by itself."""
        if self.repetitions is None:
            return {"users": self.users}
        visits = None if self.users is None else Design(user=crossed(self.users, self.repetitions)).users
        return {"users": self.users, "repetitions": self.repetitions, "visits": visits}

    def count_users(self, rows: int) -> int:
        """Return the number of users, given the number of rows."""
        return rows if self.users is None else int(self.users.max()) + 1

    def users_among(self, chosen: NDArray[np.bool_]) -> int:
        """Return the number of users who have a flagged row."""
        return int(np.count_nonzero(chosen if self.users is None else np.bincount(self.users[chosen])))


def compact(codes: Codes) -> Codes:
    """Renumber codes from 0 without gaps, keeping their order."""
    if codes.max() > 8 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def crossed(first: Codes, second: Codes) -> Codes:
    """Return a code without gaps for each combination of two codes that occurs."""
    return compact(first.astype(np.int64) * (int(second.max()) + 1) + second)


def defined(design: Design, *columns: NDArray[Any]) -> tuple[Design, list[Floats]]:
    """Return the design and the columns without the rows where any column is NaN."""
    floats = [np.asarray(column, dtype=np.float64) for column in columns]
    keep = ~np.logical_or.reduce([np.isnan(column) for column in floats])
    return (design, floats) if keep.all() else (design.take(keep), [column[keep] for column in floats])


def totals(values: Floats, codes: Codes | None) -> Floats:
    """Return the sum of the values in each cluster. With no codes, each row is a cluster."""
    return values if codes is None else np.asarray(np.bincount(codes, values), dtype=np.float64)


def difference_bounds(bounds: Bounds) -> Bounds:
    """Return the range of a difference between two values that lie within `bounds`."""
    return bounds[0] - bounds[1], bounds[1] - bounds[0]
