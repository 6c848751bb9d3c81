"""What is kept of a run after its one pass."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Floats, Lists
from recreport.data.lists import join_lists
from recreport.errors import UserError
from recreport.support.arrays import distinct_of_sorted, quotient
from recreport.support.ragged import stable_order


@dataclass(frozen=True)
class Hits:
    """The relevant items in a run's lists, sorted by list and then by rank, which starts at 1."""

    list: Codes
    rank: Codes
    grade: Floats
    entry: Codes
    """Each hit's index in the truth's `item` and `grade`."""

    def take(self, keep: NDArray[np.bool_]) -> "Hits":
        if keep.all():
            return self
        # Indexing by a mask is several times slower, and would search it once for each column.
        kept = np.flatnonzero(keep)
        return Hits(self.list[kept], self.rank[kept], self.grade[kept], self.entry[kept])


@dataclass(frozen=True)
class Total:
    """A table of sums, stored without its zeros where that takes less room."""

    shape: tuple[int, ...]
    index: Codes | slice
    value: Floats

    @classmethod
    def of(cls, table: Floats) -> Self:
        filled = table.ravel() != 0
        if np.count_nonzero(filled) > table.size / 2:
            return cls(table.shape, slice(None), table.ravel())
        index = np.flatnonzero(filled)
        return cls(table.shape, index.astype(np.min_scalar_type(table.size)), table.ravel()[index])

    def add_to(self, table: Floats) -> Floats:
        if isinstance(self.index, slice):
            table += self.value.reshape(self.shape)
        else:
            np.add.at(table.ravel(), self.index, self.value)
        return table

    def dense(self) -> Floats:
        return self.add_to(np.zeros(self.shape))


@dataclass(frozen=True)
class Run:
    """One system's lists, reduced against one truth. Lists are in order of request."""

    request_count: int
    request: Codes
    length: Codes
    hits: Hits
    counts: Counter[str] = field(default_factory=Counter)
    totals: dict[str, Total] = field(default_factory=dict)
    """Sums over requests, from the tallies."""
    values: dict[str, Floats] = field(default_factory=dict)
    """From the tallies, a value or row for each request that has a list."""
    sample: Lists | None = None
    """The first list of some requests, the same ones for every system. Codes of items that the corpus
    lacks tell items apart within one list only."""

    @property
    def draws(self) -> Codes:
        """How many lists each request has."""
        return np.bincount(self.request, minlength=self.request_count)

    @property
    def requests_with_list(self) -> Codes:
        return distinct_of_sorted(self.request) if self.is_stochastic else self.request

    @property
    def is_stochastic(self) -> bool:
        return bool((self.request[1:] == self.request[:-1]).any())

    @property
    def exposure(self) -> Floats:
        """Each catalogue item's expected exposure, summed over requests."""
        return self.totals["exposure"].dense()[0, :-1]

    @property
    def audit(self) -> Counter[str]:
        """The counts above zero. A short list is shorter than the run's most common length."""
        by_length = np.bincount(self.length, minlength=1)
        usual = np.flatnonzero(by_length == by_length.max())[-1]
        derived = {
            "requests_without_list": int((self.draws == 0).sum()),
            "short_lists": int(by_length[:usual].sum()),
        }
        return self.counts + Counter(derived)

    def value(self, name: str, missing: float = np.nan) -> Floats:
        """A tally's value or row for each request of the truth."""
        stored = self.values[name]
        if len(stored) == self.request_count:
            return stored
        values = np.full((self.request_count, *stored.shape[1:]), missing, stored.dtype)
        values[self.draws > 0] = stored
        return values

    def per_request(self, per_list: Floats) -> Floats:
        """The mean over each request's lists; 0 where it has none."""
        if self.is_stochastic:
            draws = self.draws
            sums = np.bincount(self.request, per_list, self.request_count)
            return quotient(sums, draws, 0.0)
        values = np.zeros(self.request_count)
        values[self.request] = per_list
        return values


def merge_runs(parts: Iterable[Run]) -> Run:
    """One run from the runs of its partitions, the same in whatever order they come."""
    runs = list(parts)
    if len(runs) == 1:
        return runs[0]
    filled = [run for run in runs if len(run.request)] or runs[:1]
    covered = np.concatenate([run.requests_with_list for run in filled])
    if split := int((np.bincount(covered) > 1).sum()):
        raise UserError(
            f"The lists of {split:,} users or requests are spread over several parts of one run. "
            "Partition the run by user, so that each user's rows are in one part."
        )
    request = np.concatenate([run.request for run in filled])
    in_order = (covered[1:] > covered[:-1]).all()
    order = slice(None) if in_order else stable_order(request)
    by_request = slice(None) if in_order else stable_order(covered)
    totals = {}
    for name, first in filled[0].totals.items():
        table = np.zeros(first.shape)
        for run in filled:
            run.totals[name].add_to(table)
        totals[name] = Total.of(table)
    samples = [run.sample for run in filled if run.sample is not None]
    return Run(
        runs[0].request_count,
        request[order],
        np.concatenate([run.length for run in filled])[order],
        _merged_hits(filled, order),
        sum((run.counts for run in runs), Counter()),
        totals,
        {name: np.concatenate([run.values[name] for run in filled])[by_request] for name in filled[0].values},
        join_lists(samples) if samples else None,
    )


def _merged_hits(runs: list[Run], list_order: Codes | slice) -> Hits:
    starts = np.cumsum([0, *(len(run.request) for run in runs)])
    of_list = np.concatenate([run.hits.list + at for run, at in zip(runs, starts, strict=False)])
    order = list_order
    if not isinstance(list_order, slice):
        of_list = stable_order(list_order)[of_list]
        order = stable_order(of_list)
    return Hits(
        of_list[order],
        np.concatenate([run.hits.rank for run in runs])[order],
        np.concatenate([run.hits.grade for run in runs])[order],
        np.concatenate([run.hits.entry for run in runs])[order],
    )
