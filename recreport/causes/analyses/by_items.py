"""A difference, divided among the relevant items: by their groups, and by what became of them."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from recreport import stats
from recreport.causes.analyses.parts import Division, Part, is_large, joint_p, largest, opposes
from recreport.causes.credit import Credits
from recreport.causes.item_groupings import ItemGrouping
from recreport.causes.pages.causes import Kind
from recreport.data import Floats
from recreport.groups import Totals, isolated_rows
from recreport.support.cores import over_columns


def divide_by_items(credits: Credits, groupings: Sequence[ItemGrouping]) -> Iterator[Division]:
    """Yield the division by each grouping, then that by moves, as far as they describe nobody."""
    guard = _Guard(credits)
    chosen = [guard.groups_to_show(grouping) for grouping in groupings]
    moves = _moves(credits) if credits.contrast.paired else {}
    *are_safe, moves_are_safe = guard.admit([*chosen, moves])
    for grouping, weights, is_safe in zip(groupings, chosen, are_safe, strict=False):
        if is_safe and weights:
            yield _by_grouping(credits, grouping, weights)
    if moves_are_safe and moves:
        parts = [Part(_estimate(credits, weights), name) for name, weights in moves.items()]
        yield Division(Kind.MOVE, "", parts)


def _moves(credits: Credits) -> dict[str, Floats]:
    kinds = {
        "lost": credits.new == 0,
        "gained": credits.old == 0,
        "moved": (credits.new != 0) & (credits.old != 0),
    }
    return {name: flags.astype(float) for name, flags in kinds.items() if (flags & credits.differs).any()}


def _estimate(credits: Credits, weights: Floats) -> stats.Estimate:
    contrast = credits.contrast
    return contrast.compare(*credits.by_row(weights), contrast.observations.primary.bounds)


def _remainder(weights: dict[str, Floats]) -> Floats:
    return np.round(1 - sum(weights.values(), np.zeros(1)), 12)


def _by_grouping(credits: Credits, grouping: ItemGrouping, weights: dict[str, Floats]) -> Division:
    estimated = over_columns(partial(_estimate, credits), weights.values(), len(credits.row))
    estimates = dict(zip(weights, estimated, strict=True))
    opposed = [
        weights[label] for label, one in estimates.items() if opposes(one, credits.contrast.difference)
    ]
    parts = [
        Part(estimate, label, p_as_cause=_p_as_cause(credits, estimate, weights[label], opposed))
        for label, estimate in estimates.items()
    ]
    if ((rest := _remainder(weights)) * credits.differs).any():
        parts.append(Part(_estimate(credits, rest), suffix="-rest"))
    searched = np.count_nonzero(grouping.totals(credits.item, credits.new + credits.old))
    return Division(Kind.ITEM, grouping.name, parts, int(searched))


def _p_as_cause(credits: Credits, part: stats.Estimate, weights: Floats, opposed: list[Floats]) -> float:
    """A large group holds much of any difference. It is a cause only if its share of the score changed."""
    contrast = credits.contrast
    if not (contrast.total.is_significant and is_large(part.value, contrast.difference)):
        return 1.0
    p = _p_of_share(credits, part, weights, (contrast.new.values, contrast.old.values))
    if opposed:
        unopposed = np.round(1 - np.sum(opposed, axis=0), 12)
        if ((unopposed - weights > 1e-9) & (credits.old != 0)).any():
            p = max(p, _p_of_share(credits, part, weights, credits.by_row(unopposed)))
    return p


def _p_of_share(credits: Credits, part: stats.Estimate, weights: Floats, wholes: Sequence[Floats]) -> float:
    """Test the change in a group's share of `wholes`, the new and the old scores of which it is a part."""
    contrast = credits.contrast
    sides = contrast.new, contrast.old
    columns = credits.by_row(weights)
    means = np.array([np.nanmean(side.blanked(whole)) for whole, side in zip(wholes, sides, strict=True)])
    inside = np.array([column.sum() / side.count for column, side in zip(columns, sides, strict=True)])
    outside = means - inside
    if not (means.min() > 0 and outside[1] > 1e-9 * means[1]):
        return 1.0
    if not is_large(inside[0] - inside[1] * outside[0] / outside[1], contrast.difference):
        return 1.0
    # These are the rows' influences on each side's share, if the two shares were equal.
    share = inside.sum() / means.sum()
    new, old = (
        (column - share * whole) / mean for column, whole, mean in zip(columns, wholes, means, strict=True)
    )
    return joint_p([part, contrast.compare(new, old, stats.UNBOUNDED)], contrast.difference)


class _Guard:
    """Keeps a part, or any sum and difference of parts, from resting on the items of a few people."""

    def __init__(self, credits: Credits) -> None:
        observations = credits.contrast.observations
        self._credits, self._least = credits, observations.disclosure.least
        self._pairs = np.flatnonzero(credits.differs)
        rows, users = credits.row[self._pairs], observations.design.user
        self._people = (rows if users is None else users[rows]).astype(np.int64)
        self._published = [Totals(), *(Totals(one.codes[rows]) for one in observations.groupings)]
        if not credits.contrast.paired:
            self._published.append(Totals((credits.new[self._pairs] != 0).astype(np.intp)))

    def _headcount(self, weights: Floats) -> int:
        return int(np.count_nonzero(np.bincount(self._people, weights[self._pairs] != 0)))

    def groups_to_show(self, grouping: ItemGrouping) -> dict[str, Floats]:
        """Return the pairs' weights in the largest groups that, like their remainder, hold enough people."""
        credits = self._credits
        groups = largest(grouping.totals(credits.item, credits.change))
        weights = {grouping.label(group): grouping.weights(group, credits.item) for group in groups}
        weights = {
            label: own for label, own in weights.items() if self._headcount(own) >= max(self._least, 1)
        }
        while weights and 0 < self._headcount(_remainder(weights)) < self._least:
            weights.popitem()
        return weights

    def admit(self, divisions: Sequence[dict[str, Floats]]) -> list[bool]:
        """Return whether each division may be published, together with those before it that may."""
        totals = [[Totals(weights=own[self._pairs]) for own in weights.values()] for weights in divisions]
        # Usually all are safe, which one search shows.
        if self._add([one for division in totals for one in division]):
            return [True] * len(divisions)
        return [self._add(division) for division in totals]

    def _add(self, totals: list[Totals]) -> bool:
        is_safe = not len(isolated_rows([*self._published, *totals], self._people, self._least))
        if is_safe:
            self._published += totals
        return is_safe
