"""Expected exposure for each request, against the ideal policy's (Diaz et al. 2020)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recreport.data import Codes, Floats, Interactions
from recreport.data.lists import find_items
from recreport.exposure.measures.target import Target, geometric_sum
from recreport.metrics.ideal import ideal_run
from recreport.metrics.membership import Membership
from recreport.metrics.ranked import Ranked
from recreport.metrics.ranking import chance_to_reach
from recreport.metrics.run import Run
from recreport.metrics.tally import Chunk, Tables
from recreport.support import ragged
from recreport.support.memo import per_object

_BLOCK_ROWS = 2**13


@dataclass(frozen=True)
class ExposureTally:
    """Collects each request's exposure in brief, and item exposure by labels of requests."""

    stop: Floats | None
    judged: Interactions | None
    """The candidates that are not relevant; None for the whole catalogue."""
    item_groups: dict[str, Membership]
    labels: dict[str, tuple[Codes, int]]
    """By the name of a table: each request's row in it, and the number of rows."""

    def __call__(self, chunk: Chunk, tables: Tables) -> dict[str, Floats]:
        chunk = chunk.seen
        attention = chunk.attention if self.stop is None else chunk.attention * _reach(chunk, self.stop)
        exposure = chunk.expected(attention)
        summable = chunk.exposure if self.stop is None else chunk.summable(exposure)
        for name, (label, count) in self.labels.items():
            tables.add_by_item(name, chunk, summable, label, count)

        offsets = chunk.request_offsets
        within_list = ragged.row_sums(exposure * attention, offsets)
        values = {
            "squares": _squares(chunk, exposure) if chunk.is_stochastic else within_list,
            "squares within a list": within_list,
            "on other candidates": ragged.row_sums(exposure * self._is_other(chunk), offsets),
        }
        for name, groups in self.item_groups.items():
            values[f"groups {name}"] = groups.by_row(offsets, chunk.column, exposure).astype(np.float32)
        return values

    def _is_other(self, chunk: Chunk) -> np.ndarray:
        if self.judged is None:
            other = chunk.column < chunk.catalogue_size
            other[chunk.hit_entries] = False
            return other
        spans = ragged.spans_of(self.judged.user, chunk.lists.request)
        other = np.zeros(len(chunk.column), bool)
        other[find_items(chunk.lists, self.judged.item, *spans)[0]] = True
        return other


def _reach(chunk: Chunk, stop: Floats) -> Floats:
    """For each entry, the chance that no hit above it ended the visit."""
    hits, at = chunk.hits, chunk.hit_entries
    earlier = ragged.position_of(ragged.offsets_of(np.bincount(hits.list)))
    beyond = np.append(chance_to_reach(earlier, stop[hits.entry]) * (1 - stop[hits.entry]), 1)
    entries = np.arange(len(chunk.position))
    above = np.searchsorted(at, entries) - 1
    return np.where(np.append(at, -1)[above] >= entries - chunk.position, beyond[above], 1)


def _squares(chunk: Chunk, exposure: Floats) -> Floats:
    offsets = chunk.request_offsets
    _, pair = np.unique(ragged.pair_keys(np.diff(offsets), chunk.lists.item), return_inverse=True)
    return ragged.row_sums(exposure * np.bincount(pair, exposure)[pair], offsets)


class ExpectedExposure(NamedTuple):
    """A value for each request. A request without a list exposes nothing."""

    loss: Floats
    disparity: Floats
    relevance: Floats


def on_items(run: Run, target: Target) -> ExpectedExposure:
    ranked = Ranked(run, target.truth, None)
    seen = target.browsing.patience ** (ranked.rank - 1.0)
    if (stop := target.browsing.stop_chances(target.truth)) is not None:
        seen *= chance_to_reach(ranked.earlier, stop[run.hits.entry])
    relevance = run.per_request(ranked.total(seen * target.relevant[run.hits.entry]))
    relevance += target.other * run.value("on other candidates", 0)
    disparity = run.value("squares", 0)
    return ExpectedExposure(np.maximum(disparity - 2 * relevance + target.squares, 0), disparity, relevance)


def sampling_bias(run: Run) -> Floats:
    """What drawing few lists adds to each request's disparity and loss; 0 where it has only one."""
    variance = run.value("squares within a list", 0) - run.value("squares", 0)
    return variance / np.maximum(run.draws - 1, 1)


def group_exposure(run: Run, name: str) -> Floats:
    """For each request, the exposure of each group of an item attribute, in single precision."""
    return run.value(f"groups {name}", 0)


def on_groups(exposure: Floats, target: Floats, weights: Floats | float = 1.0) -> ExpectedExposure:
    """The measures from tables of requests by groups, after each group's column is multiplied by a weight."""

    def dot(first: Floats, second: Floats) -> Floats:
        return np.einsum("ij,ij->i", first, second)

    measures = np.empty((3, len(target)))
    for rows in (slice(start, start + _BLOCK_ROWS) for start in range(0, len(target), _BLOCK_ROWS)):
        given, due = exposure[rows].astype(np.float64) * weights, target[rows] * weights
        measures[:, rows] = dot(excess := given - due, excess), dot(given, given), dot(given, due)
    return ExpectedExposure(*measures)


@per_object
def least_relevance(target: Target) -> Floats:
    """The relevance of the ranking that puts the candidates in ascending order of target."""
    truth, patience = target.truth, target.browsing.patience
    candidates = np.diff(truth.offsets) + target.other_count
    on_others = target.other * geometric_sum(patience, target.slots(target.other_count))
    if (target.other_count >= target.slots(candidates)).all():
        return on_others
    best_first = ideal_run(truth).hits
    rank = candidates[best_first.list] - best_first.rank + 1
    shown = np.flatnonzero(rank <= target.slots(candidates)[best_first.list])
    earned = target.relevant[best_first.entry[shown]] * patience ** (rank[shown] - 1.0)
    return on_others + np.bincount(best_first.list[shown], earned, len(truth))


def rescaled(value: Floats, low: Floats | float, high: Floats) -> Floats:
    """0 at `low` and 1 at `high`; undefined where they coincide."""
    return np.divide(value - low, high - low, out=np.full(len(value), np.nan), where=high - low > 1e-12)


def normalised(raw: ExpectedExposure, target: Target) -> ExpectedExposure:
    """Each measure between the least and most that full lists of candidates reach in the geometric model."""
    patience = target.browsing.patience
    candidates = np.diff(target.truth.offsets) + target.other_count
    slots = target.slots(candidates)
    fixed, least = geometric_sum(patience**2, slots), least_relevance(target)
    return ExpectedExposure(
        rescaled(raw.loss, 0, fixed - 2 * least + target.squares),
        rescaled(raw.disparity, geometric_sum(patience, slots) ** 2 / np.maximum(candidates, 1), fixed),
        rescaled(raw.relevance, least, target.squares),
    )


def multisided(excess: Floats, requests: Floats) -> float:
    """The mean squared excess of blocks of users and items (Wu et al. 2022).

    `excess` has a row for each block of users, summed over its `requests`, and averaged over items.
    """
    present = requests > 0
    if not present.any():
        return np.nan
    return float(np.mean(np.square(np.atleast_2d(excess)).mean(axis=1)[present] / requests[present] ** 2))
