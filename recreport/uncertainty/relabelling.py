"""A run and its truth as they would be under other labels, shards, scores or browsing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recreport.data import Codes, Floats, Lists, Truth
from recreport.metrics.run import Hits, Run
from recreport.metrics.tally import Chunk, Tables
from recreport.support import ragged

BAND_STARTS = np.array([0, 1, 2, 3, 5, 7, 10, 14, 20, 30, 50, 100])
_BANDS = "rank bands"


def rank_bands(chunk: Chunk, tables: Tables) -> dict[str, Floats]:
    """A tally of how often each item stands in each band of ranks."""
    width = chunk.catalogue_size + 1
    if _BANDS not in tables:
        tables[_BANDS] = np.zeros((len(BAND_STARTS), width))
    band = np.searchsorted(BAND_STARTS, np.arange(chunk.length.max(initial=0)), "right") - 1
    counts = chunk.summable(chunk.expected(np.ones(len(chunk.column)))) if chunk.is_stochastic else 1.0
    np.add.at(tables[_BANDS].ravel(), (band * width)[chunk.position] + chunk.column, counts)
    return {}


def exposure_under(run: Run, attention: Floats, own_patience: float) -> Floats:
    """Items' exposure for each line of `attention`, which has a weight for each position in a list.

    Within a band of ranks an item is taken to stand anywhere alike. Scaling each item by what that
    misses under the run's `own_patience` makes the result exact there.
    """
    depth = attention.shape[1]
    starts = BAND_STARTS[depth > BAND_STARTS]
    weights = np.vstack([attention, own_patience ** np.arange(depth)])
    by_band = np.add.reduceat(weights, starts, axis=1) / np.diff(starts, append=depth)
    exposure = by_band @ run.totals[_BANDS].dense()[: len(starts), :-1]
    # Where an item is seen at all, and not merely by rounding.
    ratio = np.divide(run.exposure, exposure[-1], out=np.ones(exposure.shape[1]), where=exposure[-1] > 1e-3)
    return exposure[:-1] * ratio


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
