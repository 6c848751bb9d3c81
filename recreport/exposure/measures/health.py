"""Catalogue health: what the top of each list holds, apart from its relevance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recreport.data import REPEAT, Codes, Corpus, Floats, Interactions, Truth
from recreport.metrics.membership import Membership
from recreport.metrics.popularity import tiers_of
from recreport.metrics.ranked import Ranked
from recreport.metrics.run import Run
from recreport.metrics.tally import Chunk, Tables
from recreport.support import ragged
from recreport.support.arrays import quotient

CALIBRATION_SMOOTHING = 0.01


@dataclass(frozen=True)
class Popularity:
    count: Codes
    """Training users of each item that the corpus knows, then 0 for any other."""
    users: int

    @classmethod
    def of(cls, train: Interactions, corpus: Corpus) -> Self:
        users = np.count_nonzero(np.diff(train.user_offsets(len(corpus.user_ids))))
        return cls(np.bincount(train.item, minlength=len(corpus.item_ids) + 1), max(int(users), 1))

    def of_histories(self, train: Interactions, corpus: Corpus) -> Floats:
        """For each user, the mean popularity of their training items."""
        offsets = train.user_offsets(len(corpus.user_ids))
        return quotient(ragged.row_sums((self.count / self.users)[train.item], offsets), np.diff(offsets))

    def tiers(self) -> Codes:
        """Each item's index in `TIERS`."""
        return tiers_of(self.count)


def recall_within(run: Run, truth: Truth, chosen: np.ndarray, top: int) -> Floats:
    """Recall of the chosen items alone; undefined for a request that finds none of them relevant."""
    wanted = chosen[truth.item]
    hits = Ranked(run, truth, None).total(wanted[run.hits.entry] * (run.hits.rank <= top))
    return quotient(run.per_request(hits), ragged.row_sums(wanted, truth.offsets))


@dataclass(frozen=True)
class Content:
    """An item attribute as a description of content. Items without a label take no part."""

    shares: Membership
    units: Membership
    """The same, with each item scaled to unit length."""
    histories: np.ndarray | None
    """For each request, its user's training items in each group."""

    @classmethod
    def of(cls, groups: Membership, corpus: Corpus, truth: Truth, train: Interactions | None) -> Self:
        weight = groups.known[groups.group].astype(float)
        shares = replace(groups, weight=weight / np.maximum(np.bincount(groups.kind, weight), 1)[groups.kind])
        units = replace(shares, weight=np.sqrt(shares.weight))
        if train is None:
            return cls(shares, units, None)
        histories = shares.by_row(train.user_offsets(len(corpus.user_ids)), train.item)
        return cls(shares, units, histories.astype(np.float32)[truth.user])

    def measure(self, chunk: Chunk) -> dict[str, Floats]:
        offsets, column = chunk.lists.offsets, chunk.column
        held = self.shares.by_row(offsets, column)
        units = self.units.by_row(offsets, column)
        count = np.rint(held.sum(axis=1))
        similarity = quotient(np.square(units).sum(axis=1) - count, count * (count - 1))
        values = {"diversity": np.clip(1 - similarity, 0, 1)}
        if self.histories is not None:
            history = self.histories[chunk.lists.request].astype(np.float64)
            taste = quotient(history, history.sum(axis=1, keepdims=True))
            offered = CALIBRATION_SMOOTHING * taste + (1 - CALIBRATION_SMOOTHING) * quotient(
                held, count[:, None]
            )
            ratio = np.divide(taste, offered, out=np.ones_like(taste), where=taste != 0)
            values["miscalibration"] = np.maximum((taste * np.log(ratio)).sum(axis=1), 0)
        return values


@dataclass(frozen=True)
class HealthTally:
    top: int
    fold: Codes
    folds: int
    popularity: Popularity | None
    contents: dict[str, Content]

    def __call__(self, chunk: Chunk, tables: Tables) -> dict[str, Floats]:
        chunk = chunk.head(self.top)
        offsets, shown = chunk.lists.offsets, chunk.lists.item != REPEAT
        tables.add_by_item("shown", chunk, shown.astype(float), self.fold, self.folds)
        values = {}
        if self.popularity is not None:
            count, users = self.popularity.count.take(chunk.lists.item, mode="clip"), self.popularity.users
            size = ragged.row_sums(shown, offsets)
            values["popularity"] = quotient(ragged.row_sums(shown * count / users, offsets), size)
            surprise = np.log2(users / np.maximum(count, 1))
            values["novelty"] = quotient(ragged.row_sums(shown * surprise, offsets), size)
        for name, content in self.contents.items():
            values |= {f"{kind}({name})": value for kind, value in content.measure(chunk).items()}
        return {name: chunk.mean_of_lists(value) for name, value in values.items()}
