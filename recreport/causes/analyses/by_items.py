"""A difference, divided among the relevant items: by their groups, and by what became of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from recreport import stats
from recreport.causes.analyses.parts import Division, Part, is_large, joint_p, largest, opposes
from recreport.causes.credit import Credits
from recreport.causes.item_groupings import ItemGrouping
from recreport.causes.pages.causes import Kind
from recreport.data import Floats
from recreport.groups import Totals, isolated_rows
from recreport.groups.pooling import Flags
from recreport.support.cores import over_columns


def divide_by_items(credits: Credits, groupings: Sequence[ItemGrouping]) -> Iterator[Division]:
    """Yield the division by each grouping, then that by moves, as far as they describe nobody."""
    moves = _moves(credits) if credits.contrast.paired else {}
    shown, moves_are_safe = _Guard(credits).choose(groupings, moves)
    for grouping, groups in zip(groupings, shown, strict=True):
        if groups:
            yield _by_grouping(credits, grouping, groups)
    if moves_are_safe and moves:
        parts = [Part(_estimate(credits, flags.astype(float)), name) for name, flags in moves.items()]
        yield Division(Kind.MOVE, "", parts)


def _moves(credits: Credits) -> dict[str, Flags]:
    kinds = {
        "lost": credits.new == 0,
        "gained": credits.old == 0,
        "moved": (credits.new != 0) & (credits.old != 0),
    }
    return {name: flags for name, flags in kinds.items() if (flags & credits.differs).any()}


def _estimate(credits: Credits, weights: Floats) -> stats.Estimate:
    contrast = credits.contrast
    return contrast.compare(*credits.by_row(weights), contrast.observations.primary.bounds)


def _remainder(weights: Iterable[Floats]) -> Floats:
    return np.round(1 - sum(weights, np.zeros(1)), 12)


def _by_grouping(credits: Credits, grouping: ItemGrouping, groups: Sequence[int]) -> Division:
    weights = {grouping.label(group): grouping.weights(group, credits.item) for group in groups}
    estimated = over_columns(partial(_estimate, credits), weights.values(), len(credits.row))
    estimates = dict(zip(weights, estimated, strict=True))
    opposed = [
        weights[label] for label, one in estimates.items() if opposes(one, credits.contrast.difference)
    ]
    parts = [
        Part(estimate, label, p_as_cause=_p_as_cause(credits, estimate, weights[label], opposed))
        for label, estimate in estimates.items()
    ]
    if ((rest := _remainder(weights.values())) * credits.differs).any():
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
        unopposed = _remainder(opposed)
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

    def choose(
        self, groupings: Sequence[ItemGrouping], moves: dict[str, Flags]
    ) -> tuple[list[list[int]], bool]:
        """Return the groups of each grouping that may be published, and whether the moves may be."""
        chosen = [self._groups_to_show(grouping) for grouping in groupings]
        by_group = [[Totals(weights=own) for own in weights.values()] for weights in chosen]
        by_move = [Totals(rows=flags[self._pairs]) for flags in moves.values()]
        *are_safe, moves_are_safe = self._admit([*by_group, by_move])
        return [list(one) * is_safe for one, is_safe in zip(chosen, are_safe, strict=True)], moves_are_safe

    def _headcount(self, weights: Floats) -> int:
        return int(np.count_nonzero(np.bincount(self._people[np.flatnonzero(weights)])))

    def _groups_to_show(self, grouping: ItemGrouping) -> dict[int, Floats]:
        """Return the pairs' weights in the largest groups that, like their remainder, hold enough people."""
        credits = self._credits
        groups, items = largest(grouping.totals(credits.item, credits.change)), credits.item[self._pairs]
        weights = {group: grouping.weights(group, items) for group in groups}
        weights = {
            group: own for group, own in weights.items() if self._headcount(own) >= max(self._least, 1)
        }
        while weights and 0 < self._headcount(_remainder(weights.values())) < self._least:
            weights.popitem()
        return weights

    def _admit(self, totals: Sequence[list[Totals]]) -> list[bool]:
        """Return whether each division may be published, together with those before it that may."""
        # Usually all are safe, which one search shows.
        if self._add([one for division in totals for one in division]):
            return [True] * len(totals)
        return [self._add(division) for division in totals]

    def _add(self, totals: list[Totals]) -> bool:
        is_safe = not len(isolated_rows([*self._published, *totals], self._people, self._least))
        if is_safe:
            self._published += totals
        return is_safe
