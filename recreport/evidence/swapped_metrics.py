"""Imported metrics that were written under each other's headings for only some systems."""

from collections.abc import Mapping
from itertools import combinations, permutations

import numpy as np

from recreport.data import Floats, Scores
from recreport.errors import UserError
from recreport.metrics import Metric

_GAP = 1.2
"""Variants such as capped recall bend the order, so it must hold or fail by this factor."""
_LEAST_RATIO, _ALIKE = 1.35, 1.08
"""Rivals' ratios of two metrics must lie this far from 1, and this near each other, to show a swap."""


def refuse_swapped_metrics(scores: Scores, metrics: Mapping[str, Metric], are_means: bool) -> None:
    """Stop where two columns keep their definitions' order for one system, and break it for another."""
    if are_means:
        _refuse_mirrored_means(scores, metrics)
    for low, high in permutations(metrics, 2):
        if not _is_at_most(metrics[low], metrics[high]):
            continue
        for units in scores.scenarios.values():
            systems = [name for name in scores.systems if {(name, low), (name, high)} <= units.values.keys()]
            if len(systems) < 2:
                continue
            values = np.array([[units.values[name, column] for name in systems] for column in (low, high)])
            if not are_means:
                values = np.where(np.isnan(values).any(axis=0), 0, values).sum(axis=2, keepdims=True)
            is_swapped, is_usual = values[0] > _GAP * values[1], values[1] > _GAP * values[0]
            # A zero may be a mean that was rounded, or one that is missing.
            is_swapped &= values[1] > 0
            for place in np.flatnonzero(is_swapped.any(axis=0) & is_usual.any(axis=0)):
                odd, usual = (systems[rows[:, place].argmax()] for rows in (is_swapped, is_usual))
                raise UserError(
                    f"The {low} of {odd} is well above its {high}, which their definitions rule out, and "
                    f"that of {usual} is not. Check that each system's values stand under the right headings."
                )


def _refuse_mirrored_means(scores: Scores, metrics: Mapping[str, Metric]) -> None:
    """No definition orders nDCG and recall, but on one data set all systems have much the same ratio."""
    for first, second in combinations(metrics, 2):
        pair = metrics[first], metrics[second]
        if {one.definition.name for one in pair} != {"ndcg", "recall"} or pair[0].cutoff != pair[1].cutoff:
            continue
        for units in scores.scenarios.values():
            systems = [one for one in scores.systems if {(one, first), (one, second)} <= units.values.keys()]
            values = np.array([[units.values[one, column] for one in systems] for column in (first, second)])
            for place in range(len(units.user) if systems else 0):
                if (odd := mirrored_system(*values[:, :, place])) is not None:
                    raise UserError(
                        f"The {first} and {second} of {systems[odd]} are in the opposite proportion to those "
                        "of every other system. Check that its values stand under the right headings. "
                        "If they do, rename one of the two columns."
                    )


def mirrored_system(x: Floats, y: Floats) -> int | None:
    """Return the one system whose two means would be like its rivals' if they changed places."""
    known = np.flatnonzero((x > 0) & (y > 0))
    if len(known) < 3:
        return None
    ratios, levels = np.log(x[known] / y[known]), np.maximum(x, y)[known]
    is_odd = ratios * np.median(ratios) < 0
    # A weak system's few hits come from the users who have most to find, which does change its ratio.
    if is_odd.sum() != 1 or levels[is_odd][0] < np.median(levels) / 2:
        return None
    sizes = np.abs(ratios)
    are_alike = np.abs(sizes - np.median(sizes)).max() < np.log(_ALIKE)
    return int(known[is_odd][0]) if are_alike and sizes.min() > np.log(_LEAST_RATIO) else None


def _is_at_most(low: Metric, high: Metric) -> bool:
    if low.cutoff is None or high.cutoff is None or low.cutoff > high.cutoff:
        return False
    if high.definition.name == "hit":
        return low.bounds == (0, 1) and low != high
    return low.definition.name == high.definition.name == "recall" and low.cutoff < high.cutoff
