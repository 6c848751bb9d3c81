"""A run and its truth as they would be under other labels, shards or scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recreport.data import Codes, Floats, Lists, Truth
from recreport.metrics.run import Hits, Run
from recreport.support import ragged


@dataclass(frozen=True)
class Regraded:
    """New gains for the entries of a truth. An entry with gain 0 is not relevant."""

    before: Truth
    gain: Floats

    @cached_property
    def _kept_before(self) -> Codes:
        return ragged.offsets_of(self.gain > 0)

    @cached_property
    def truth(self) -> Truth:
        kept = self.gain > 0
        offsets = self._kept_before[self.before.offsets]
        return Truth(self.before.user, offsets, self.before.item[kept], self.gain[kept])

    def run(self, run: Run) -> Run:
        """A run that was reduced against the old truth, as if it had been against the new."""
        hits = run.hits.take(self.gain[run.hits.entry] > 0)
        return replace(
            run, hits=replace(hits, grade=self.gain[hits.entry], entry=self._kept_before[hits.entry])
        )


def within_shard(run: Run, lists: Lists, inside: np.ndarray) -> Run:
    """The run of `lists` with only the entries `inside`, and the ranks closed up."""
    before = ragged.offsets_of(inside)
    starts = lists.offsets[run.hits.list]
    at = starts + run.hits.rank - 1
    hits = replace(run.hits, rank=before[at + 1] - before[starts]).take(inside[at])
    return replace(run, length=np.diff(before[lists.offsets]), hits=hits)


@dataclass(frozen=True)
class NoisyHead:
    """The top of each of a run's lists, with scores and their standard deviations."""

    run: Run
    head: Lists
    patience: float

    @cached_property
    def _filled(self) -> np.ndarray:
        sizes = np.diff(self.head.offsets)
        return np.arange(sizes.max(initial=1)) < sizes[:, None]

    def _padded(self, values: np.ndarray | None, fill: float) -> Floats:
        table = np.full(self._filled.shape, fill)
        table[self._filled] = values
        return table

    @cached_property
    def _score_and_sd(self) -> tuple[Floats, Floats]:
        return self._padded(self.head.score, -np.inf), self._padded(self.head.score_sd, 0.0)

    @property
    def follows_scores(self) -> bool:
        score = self._score_and_sd[0]
        return bool((score[:, 1:] <= score[:, :-1]).all())

    @cached_property
    def _exposed(self) -> tuple[Codes, Floats, Floats]:
        """Each entry's item, the chance that its request gets its list, and the items' exposure as given."""
        exposure, item = self.run.exposure, self.head.item
        chance = np.repeat(1 / self.run.draws[self.head.request], np.diff(self.head.offsets))
        return np.where((item < 0) | (item >= len(exposure)), len(exposure), item), chance, exposure

    def draw(self, rng: np.random.Generator) -> tuple[Run, Floats]:
        """The run and its items' exposure, with each score redrawn from its normal distribution."""
        score, sd = self._score_and_sd
        order = np.argsort(sd * rng.standard_normal(sd.shape) - score, axis=1, kind="stable")
        depth = order.shape[1]
        position = np.empty_like(order)
        np.put_along_axis(position, order, np.arange(depth)[None], axis=1)

        old = self.run.hits
        moved = position[old.list, np.minimum(old.rank, depth) - 1] + 1
        rank = np.where(old.rank <= depth, moved, old.rank)
        by_rank = np.lexsort((rank, old.list))
        hits = Hits(old.list, rank[by_rank], old.grade[by_rank], old.entry[by_rank])

        column, chance, exposure = self._exposed
        attention = self.patience ** np.arange(depth)
        change = np.bincount(
            column, (attention[position] - attention)[self._filled] * chance, len(exposure) + 1
        )
        return replace(self.run, hits=hits), np.maximum(0, exposure + change[:-1])
