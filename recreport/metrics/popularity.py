"""The head, torso and tail of a catalogue."""

import numpy as np

from recreport.data import Codes

TIERS = ("head", "torso", "tail")


def tiers_of(count: Codes) -> Codes:
    """Each item's index in `TIERS`, which split the items' interactions in thirds. Ties share a tier."""
    items = np.bincount(count)
    mass = items * np.arange(len(items))
    more_popular = mass.sum() - np.cumsum(mass)
    return np.minimum(3 * more_popular // max(mass.sum(), 1), 2).astype(np.intp)[count]
