"""Groups of items that vanish from the lists, or flood them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recreport import stats
from recreport.causes.analyses.parts import joint_p
from recreport.causes.contrasts import Contrast, Side
from recreport.causes.item_groupings import ItemGrouping
from recreport.data import Floats
from recreport.support.arrays import quotient
from recreport.support.ragged import position_of, row_of

# A group vanishes if it had 1% of the exposure and keeps a tenth of that at most.
_LEAST_BEFORE, _MOST_KEPT = 0.01, 0.1
# A group floods the lists if its share triples, and grows by 15 points.
_LEAST_FACTOR, _LEAST_GROWTH = 3, 0.15
_MOST_TESTED = 3


@dataclass(frozen=True)
class Swing:
    """A group's share of all exposure on each side of a contrast."""

    group: str
    old: float
    new: float
    p: float
    """Corrected for the number of groups that could have swung."""


def find_swings(contrast: Contrast, groupings: Sequence[ItemGrouping], patience: float) -> Iterator[Swing]:
    """Yield the largest swings of each grouping that the study names, those that vanish first."""
    groupings = [grouping for grouping in groupings if grouping.is_planned]
    if not groupings:
        return
    exposures = [_exposure_shares(contrast, side) for side in (contrast.new, contrast.old)]
    searched = sum(len(grouping.groups.labels) for grouping in groupings)
    for grouping in groupings:
        new, old = (grouping.groups.total(exposure) for exposure in exposures)
        vanishes = (old >= _LEAST_BEFORE) & (new <= _MOST_KEPT * old)
        floods = (new >= _LEAST_FACTOR * old) & (new - old >= _LEAST_GROWTH)
        swung = sorted(
            np.flatnonzero(vanishes | floods), key=lambda at: (floods[at], -abs(new[at] - old[at]))
        )
        for group in map(int, swung[:_MOST_TESTED]):
            in_new, in_old = [
                _sampled_shares(contrast, side, grouping, group, patience)
                for side in (contrast.new, contrast.old)
            ]
            shown_to = contrast.design.users_among(np.fmax(in_new, in_old) > 0)
            if shown_to >= contrast.observations.disclosure.least:
                p = joint_p([contrast.compare(in_new, in_old, stats.UNIT)], new[group] - old[group])
                yield Swing(grouping.label(group), old[group], new[group], min(1.0, p * searched))


def _own_trials(contrast: Contrast, side: Side) -> Iterator[tuple[int, int]]:
    """The index and the first row of each trial in which this side has values."""
    start = 0
    for index, trial in enumerate(contrast.trials):
        if not np.isnan(side.values[start : start + len(trial.truth)]).all():
            yield index, start
        start += len(trial.truth)


def _exposure_shares(contrast: Contrast, side: Side) -> Floats:
    """Each catalogue item's share of the exposure that catalogue items get."""
    exposure = sum(contrast.trials[at].runs[side.system].exposure for at, _ in _own_trials(contrast, side))
    return quotient(np.asarray(exposure), np.sum(exposure, keepdims=True))


def _sampled_shares(
    contrast: Contrast, side: Side, grouping: ItemGrouping, group: int, patience: float
) -> Floats:
    """The group's share of each sampled list's exposure, by row. Only a sample of a run's lists is kept."""
    shares = np.full(len(side.values), np.nan)
    for index, start in _own_trials(contrast, side):
        lists = contrast.trials[index].runs[side.system].sample
        assert lists is not None
        of_list, attention = row_of(lists.offsets), patience ** position_of(lists.offsets)
        inside = np.bincount(of_list, attention * grouping.weights(group, lists.item), len(lists))
        shares[start + lists.request] = quotient(inside, np.bincount(of_list, attention, len(lists)))
    return shares
