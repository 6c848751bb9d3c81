"""How rows depend on each other: which user, repetition and seed each belongs to."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from recreport.stats.leverage import Leverage
from recreport.support.arrays import Codes, Floats

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-inf, inf)
UNIT: Bounds = (0.0, 1.0)

ROUNDING = 1e-12
"""Values that differ by less than this fraction of their size differ only by floating-point error."""

Clustering = Literal["users", "repetitions", "visits", "seeds", "runs"]
"""A way to put rows in clusters. A visit is one user in one repetition, and a run is one seed in one.

Seeds of a single split take the place of repetitions.
"""
_BY_ROW = ("user", "repetition", "seed", "weight")


@dataclass(frozen=True, eq=False)
class Design:
    """The level of intervals, and each row's user, repetition and seed as codes from 0.

    Without `user`, each row is a user of its own.
    """

    confidence: float = 0.95
    user: Codes | None = None
    repetition: Codes | None = None
    seed: Codes | None = None
    weight: Floats | None = None
    """For a linearised ratio, each row's denominator, such as its impressions. It leaves the values alone,
    and says how far single users can sway their mean."""
    is_over_time: bool = False
    """Whether the arms are periods. `repetition` is then each row's calendar day, where that is known."""
    seeds_repeat_rows: bool = True
    """False where `seed` is just a third crossed factor, such as the users whom raters answer for."""
    planned_users: int = 0
    """Set for an experiment that is looked at as it runs. Its intervals are narrowest at this size."""
    shared_variance: float = 0.0
    """For values adjusted by a covariate, what the error of its overall mean adds to every arm alike."""

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    def take(self, rows: NDArray[Any] | slice) -> "Design":
        """Return the design of some of the rows."""
        columns = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: column[rows] for name, column in columns.items() if column is not None})

    def join(self, other: "Design") -> "Design":
        """Return the design of these rows followed by another design's, which has the same columns."""
        names = [name for name in _BY_ROW if getattr(self, name) is not None]
        return replace(self, **{name: np.r_[getattr(self, name), getattr(other, name)] for name in names})

    @cached_property
    def users(self) -> Codes | None:
        """User codes without gaps, or None when no user recurs."""
        # Rows are usually in the order of their users, which is quicker to check than recurrence is.
        if self.user is None or (self.user[1:] > self.user[:-1]).all():
            return None
        codes = compact(self.user)
        return None if codes.max() + 1 == len(codes) else codes

    @cached_property
    def repetitions(self) -> Codes | None:
        """Repetition codes without gaps, or None when there is only one."""
        return _varying(self.repetition)

    @cached_property
    def factors(self) -> list[Codes]:
        """The random factors that are crossed with users: repetitions and seeds, where they vary."""
        repetitions, seeds = self.repetitions, _varying(self.seed)
        # Where each repetition has seeds of its own, the repetitions' spread already holds theirs.
        if repetitions is not None and seeds is not None and crossed(seeds, repetitions).max() == seeds.max():
            return [repetitions]
        return [codes for codes in (repetitions, seeds) if codes is not None]

    @property
    def is_independent(self) -> bool:
        """Whether the rows are independent and of equal weight."""
        return self.users is None and not self.factors and self.weight is None

    @cached_property
    def clusterings(self) -> dict[Clustering, Codes | None]:
        """Each row's cluster in each clustering that an error needs. None puts each row by itself."""
        clusterings: dict[Clustering, Codes | None] = {"users": self.users}
        if factors := self.factors:
            visits = None if self.users is None else Design(user=crossed(self.users, factors[0])).users
            clusterings |= {"repetitions": factors[0], "visits": visits}
        if len(factors) > 1:
            clusterings |= {"seeds": factors[1], "runs": crossed(*factors)}
        return clusterings

    def leverage(self, clustering: Clustering, rows: int) -> Leverage:
        """Return the small-sample correction for one clustering, given the number of rows."""
        return self._leverages.get(clustering) or Leverage.of_equal(rows)

    @cached_property
    def _leverages(self) -> dict[Clustering, Leverage]:
        weights = {
            name: self.weight if codes is None else np.bincount(codes, self.weight)
            for name, codes in self.clusterings.items()
        }
        return {name: Leverage.of(each.astype(float)) for name, each in weights.items() if each is not None}

    @cached_property
    def counted(self) -> NDArray[np.bool_] | None:
        """The rows that an n counts, or None for all. Seeds repeat the same rows, so only one seed counts."""
        if not self.seeds_repeat_rows or (seeds := _varying(self.seed)) is None:
            return None
        repetitions = np.zeros_like(seeds) if self.repetitions is None else self.repetitions
        sizes = np.zeros((repetitions.max() + 1, seeds.max() + 1), np.int64)
        np.add.at(sizes, (repetitions, seeds), 1)
        return seeds == sizes.argmax(axis=1)[repetitions]

    def sample_size(self, rows: int) -> int:
        """Return the n to report, given the number of rows."""
        return rows if self.counted is None else int(np.count_nonzero(self.counted))

    def count_users(self, rows: int) -> int:
        """Return the number of users, given the number of rows."""
        return rows if self.users is None else int(self.users.max()) + 1

    def users_among(self, chosen: NDArray[np.bool_]) -> int:
        """Return the number of users who have a flagged row."""
        return int(np.count_nonzero(chosen if self.users is None else np.bincount(self.users[chosen])))


def _varying(codes: Codes | None) -> Codes | None:
    if codes is None or not len(codes):
        return None
    codes = compact(codes)
    return codes if codes.max() else None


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
    if not (blanks := [blank for column in floats if (blank := np.isnan(column)).any()]):
        return design, floats
    kept = np.flatnonzero(~np.logical_or.reduce(blanks))
    return design.take(kept), [column[kept] for column in floats]


def sample_size(values: Floats, design: Design) -> int:
    """Return the n to report for a column: its rows that are not NaN, in one seed of each repetition."""
    design, (values,) = defined(design, values)
    return design.sample_size(len(values))


def totals(values: Floats, codes: Codes | None) -> Floats:
    """Return the sum of the values in each cluster. With no codes, each row is a cluster."""
    return values if codes is None else np.asarray(np.bincount(codes, values), dtype=np.float64)


def is_constant(values: Floats) -> bool:
    """Return whether the values differ only by floating-point error."""
    return bool(np.ptp(values) <= ROUNDING * abs(values[0]))


def difference_bounds(bounds: Bounds) -> Bounds:
    """Return the range of a difference between two values that lie within `bounds`."""
    return bounds[0] - bounds[1], bounds[1] - bounds[0]
