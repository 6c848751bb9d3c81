"""The shares of exposure that go to the head, torso and tail, which the training users define."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recreport.data import Codes, Floats
from recreport.evidence.trials import Trial
from recreport.exposure.analyses.folds import row_shares
from recreport.metrics.popularity import TIERS, tiers_of
from recreport.stats.proportions import Replicated, half_samples
from recreport.support.seeds import generator


@dataclass(frozen=True)
class Tiers:
    """The catalogue's tiers in the whole training set, and in each half-sample of its users."""

    of_item: Codes
    halves: Floats
    """A row for each half-sample, with 1 for the folds in it."""
    unsettled: Codes
    """The items that change tier in some half-sample."""
    in_halves: Codes
    """The tier of each of those in each half-sample."""

    @classmethod
    def of(cls, trial: Trial, of_item: Codes, folds: tuple[Codes, int] | None, seed: int) -> Self:
        """`of_item` has the whole training set's tiers, and `folds` each request's fold and their number."""
        size = trial.corpus.catalogue_size
        if folds is None:
            return cls(of_item[:size], np.zeros((0, 0)), np.zeros(0, np.intp), np.zeros((0, 0), np.int8))
        halves, counts = half_samples(folds[1]), _training_counts(trial, *folds, seed)
        in_halves = np.array(
            [tiers_of((half @ counts).astype(np.intp))[:size] for half in halves.astype(counts.dtype)],
            np.int8,
        )
        unsettled = np.flatnonzero((in_halves != of_item[:size]).any(axis=0))
        return cls(of_item[:size], halves, unsettled, in_halves[:, unsettled])

    def shares(self, exposure: Floats) -> list[Replicated]:
        """Each tier's share, from the exposure of items for all users and then for all but each fold."""
        totals = exposure @ np.eye(len(TIERS))[self.of_item]
        values, folds = row_shares(totals[0]), len(exposure) - 1
        if folds < 2:
            return [Replicated(float(value), np.zeros(0), 0) for value in values]
        held = self.halves @ (totals[0] - totals[1:])
        movable, usual = exposure[:, self.unsettled], self.of_item[self.unsettled]
        amounts = self.halves @ (movable[0] - movable[1:])
        for row, tier, amount in zip(held, self.in_halves, amounts, strict=True):
            row += np.bincount(tier, amount, len(TIERS)) - np.bincount(usual, amount, len(TIERS))
        return [
            Replicated.by_half_samples(value, of_halves, folds)
            for value, of_halves in zip(values, row_shares(held).T, strict=True)
        ]


def _training_counts(trial: Trial, request_fold: Codes, folds: int, seed: int) -> np.ndarray:
    """Each fold's training users of each item. A test user's history goes with their requests."""
    assert trial.train is not None
    users, width = len(trial.corpus.user_ids), len(trial.corpus.item_ids) + 1
    fold = generator(seed, "training folds").permutation(users) % folds
    fold[trial.truth.user] = request_fold
    cell = np.repeat(fold * width, np.diff(trial.train.user_offsets(users)))
    cell += trial.train.item
    # Single precision holds any item's count exactly, and halves the time to sum the folds.
    return np.bincount(cell, minlength=folds * width).reshape(folds, width).astype(np.float32)
