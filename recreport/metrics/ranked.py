"""What a metric's function sees: the hits in each list, down to a cutoff."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recreport.data import Codes, Floats, Truth
from recreport.metrics.ideal import ideal_run
from recreport.metrics.run import Run
from recreport.support.ragged import offsets_of, position_of


@dataclass(frozen=True)
class Ranked:
    """`list`, `rank` and `grade` have a value for each hit. A metric returns a value for each list."""

    run: Run
    truth: Truth
    cutoff: int | None

    @cached_property
    def _kept(self) -> Codes | slice:
        rank = self.run.hits.rank
        if self.cutoff is None or self.cutoff >= rank.max(initial=0):
            return slice(None)
        return np.flatnonzero(rank <= self.cutoff)

    @cached_property
    def list(self) -> Codes:
        return self.run.hits.list[self._kept]

    @cached_property
    def rank(self) -> Codes:
        return self.run.hits.rank[self._kept]

    @cached_property
    def grade(self) -> Floats:
        return self.run.hits.grade[self._kept]

    @cached_property
    def count(self) -> Codes:
        """Each list's number of hits."""
        return np.bincount(self.list, minlength=len(self.run.request))

    @cached_property
    def earlier(self) -> Codes:
        """For each hit, how many hits stand above it."""
        return position_of(offsets_of(self.count))

    @property
    def length(self) -> Codes:
        return self.capped(self.run.length)

    @cached_property
    def relevant(self) -> Codes:
        """For each list, its request's number of relevant items."""
        return np.diff(self.truth.offsets)[self.run.request]

    @property
    def ideal(self) -> "Ranked":
        """The best possible list for each request of the truth."""
        return Ranked(ideal_run(self.truth), self.truth, self.cutoff)

    def capped(self, sizes: Codes) -> Codes:
        return sizes if self.cutoff is None else np.minimum(sizes, self.cutoff)

    def total(self, per_hit: Floats) -> Floats:
        return np.bincount(self.list, per_hit, len(self.run.request)).astype(float, copy=False)

    @cached_property
    def ranks(self) -> Floats:
        """0, 1, … up to the deepest hit: a function of these, indexed by `rank`, is quick to evaluate."""
        return np.arange(self.rank.max(initial=0) + 1, dtype=np.float64)
