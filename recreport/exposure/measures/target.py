"""The exposure that an ideal policy gives: items sorted by grade, and shuffled within a grade."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recreport.data import Codes, Floats, Interactions, Truth
from recreport.metrics.ideal import ideal_run
from recreport.metrics.membership import Membership
from recreport.metrics.ranking import chance_to_reach, exponential_gain
from recreport.support.memo import per_object
from recreport.support.ragged import blocks_of, offsets_of, position_of, row_sums

_BLOCK_ENTRIES = 2**17


@dataclass(frozen=True)
class Browsing:
    """How users browse, and what the ideal policy ranks."""

    patience: float
    cascade: bool = False
    stop: float | None = None
    """A cascade's chance of stopping on a relevant item; None takes ERR's."""
    graded: bool = False
    candidates: str = "catalogue"
    """`catalogue`, `judged` or `relevant`."""

    def stop_chances(self, truth: Truth) -> Floats | None:
        """For each of the truth's entries, the chance that seeing it ends the visit."""
        if not self.cascade:
            return None
        if self.stop is None and self.graded:
            return exponential_gain(truth.grade, truth.grade.max())
        return np.full(len(truth.grade), 0.5 if self.stop is None else self.stop)


def geometric_sum(ratio: float, terms: Codes) -> Floats:
    return (1 - ratio**terms) / (1 - ratio)


def judged_candidates(truth: Truth, browsing: Browsing) -> Interactions:
    """The judged items that are candidates though not relevant, by request."""
    if browsing.candidates == "judged" and truth.judged is not None:
        return truth.judged
    return Interactions(np.zeros(0, np.int32), np.zeros(0, np.int32))


@dataclass(frozen=True)
class Target:
    """Each request's ideal exposure for lists cut at `depth`, in space proportional to the truth."""

    truth: Truth
    catalogue_size: int
    browsing: Browsing
    depth: int | None = None

    @property
    def relevant(self) -> Floats:
        """What each of the truth's entries gets."""
        return self._amounts[0]

    @property
    def other(self) -> Floats:
        """For each request, what each of its other candidates gets."""
        return self._amounts[1]

    @cached_property
    def other_count(self) -> Codes:
        if self.browsing.candidates != "catalogue":
            return np.bincount(judged_candidates(self.truth, self.browsing).user, minlength=len(self.truth))
        inside = row_sums(self.truth.item < self.catalogue_size, self.truth.offsets)
        return self.catalogue_size - inside.astype(np.int64)

    @cached_property
    def squares(self) -> Floats:
        """For each request, the sum of its squared targets."""
        return row_sums(self.relevant**2, self.truth.offsets) + self.other_count * self.other**2

    def slots(self, candidates: Codes) -> Codes:
        return candidates if self.depth is None else np.minimum(candidates, self.depth)

    @cached_property
    def _amounts(self) -> tuple[Floats, Floats]:
        truth, patience = self.truth, self.browsing.patience
        sizes, position = np.diff(truth.offsets), position_of(truth.offsets)
        entry = ideal_run(truth).hits.entry if self.browsing.graded else slice(None)
        ranks = np.arange(sizes.max(initial=0))
        seen = np.where(self.slots(ranks + 1) > ranks, patience**ranks, 0)[position]
        reach_others = patience**sizes
        if (stop := self.browsing.stop_chances(truth)) is not None:
            stop = stop[entry]
            reach = chance_to_reach(position, stop)
            seen *= reach
            last = truth.offsets[1:] - 1
            reach_others *= np.where(sizes > 0, reach[last] * (1 - stop[last]), 1)

        starts_tie = position == 0
        if self.browsing.graded:
            starts_tie |= np.diff(truth.grade[entry], prepend=0) != 0
        ties = np.append(np.flatnonzero(starts_tie), len(seen))
        relevant = np.empty(len(seen))
        relevant[entry] = np.repeat(row_sums(seen, ties) / np.diff(ties), np.diff(ties))
        left = self.slots(sizes + self.other_count) - self.slots(sizes)
        return relevant, reach_others * geometric_sum(patience, left) / np.maximum(self.other_count, 1)

    @cached_property
    def _floor(self) -> Floats:
        """For each request, what every catalogue item gets at least."""
        return self.other if self.browsing.candidates == "catalogue" else np.zeros(len(self.truth))

    def _above_floor(self) -> Iterator[tuple[slice, Codes, Codes, Floats]]:
        """What completes the target, in blocks of requests: their rows, offsets, items and amounts."""
        truth, judged = self.truth, judged_candidates(self.truth, self.browsing)
        judged_offsets = offsets_of(np.bincount(judged.user, minlength=len(truth)))
        tables = (
            (truth.offsets, truth.item, self.relevant, self._floor),
            (judged_offsets, judged.item, self.other[judged.user], np.zeros(len(truth))),
        )
        for offsets, item, amount, floor in tables:
            for first, stop in blocks_of(offsets, _BLOCK_ENTRIES):
                own, entries = offsets[first : stop + 1], slice(offsets[first], offsets[stop])
                above = amount[entries] - np.repeat(floor[first:stop], np.diff(own))
                yield slice(first, stop), own - own[0], item[entries], above

    def by_label(self, label: Codes, count: int) -> Floats:
        """For each label of requests, each catalogue item's summed target."""
        width = self.catalogue_size + 1
        table = np.repeat(np.bincount(label, self._floor, count), width)
        for rows, offsets, item, amount in self._above_floor():
            cell = np.repeat(label[rows] * width, np.diff(offsets)) + np.minimum(item, width - 1)
            np.add.at(table, cell, amount)
        return table.reshape(count, width)[:, :-1]

    @per_object
    def by_group(self, groups: Membership) -> Floats:
        """For each request, each item group's target."""
        table = np.outer(self._floor, groups.sizes)
        for rows, offsets, item, amount in self._above_floor():
            table[rows] += groups.by_row(offsets, item, amount)
        return table
