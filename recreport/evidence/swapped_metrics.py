"""Imported metrics that were written under each other's headings for only some systems."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from recreport.data import Scores
from recreport.errors import UserError
from recreport.metrics import Metric

_GAP = 1.2
"""Variants such as capped recall bend the order, so it must hold or fail by this factor."""


def refuse_swapped_metrics(scores: Scores, metrics: Mapping[str, Metric], are_means: bool) -> None:
    """Stop where two columns keep their definitions' order for one system, and break it for another."""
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


def _is_at_most(low: Metric, high: Metric) -> bool:
    if low.cutoff is None or high.cutoff is None or low.cutoff > high.cutoff:
        return False
    if high.definition.name == "hit":
        return low.bounds == (0, 1) and low != high
    return low.definition.name == high.definition.name == "recall" and low.cutoff < high.cutoff
