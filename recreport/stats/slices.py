"""Searching attributes for users who do worse: discover on half the users, confirm on the other half."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from recreport.stats.design import Design, totals
from recreport.support.arrays import Codes, Floats

MOST_SLICES = 5
LEAST_USERS = 20
"""In each half, both inside a slice and outside it."""
PROMISING = 2.5
"""How many standard errors below the rest a slice must be to go on to confirmation."""
PAIR_PENALTY = 0.5
"""A slice of two attributes must beat one of a single attribute by this many standard errors."""

Conditions = tuple[tuple[int, int], ...]
"""Pairs of an attribute's index and its level."""


@dataclass(frozen=True, eq=False)
class Slice:
    conditions: Conditions
    rows: NDArray[np.bool_]
    """Its rows among the confirming users."""


def discovering_half(users: Codes, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Which rows may be searched. A user's rows stay together."""
    return (rng.random(int(users.max()) + 1) < 0.5)[users]


def search(
    values: Floats,
    attributes: Sequence[Codes],
    discovering: NDArray[np.bool_],
    design: Design,
    least: int = 0,
) -> list[Slice]:
    """Slices of one or two user attributes whose values looked low, with their rows among the other users."""
    known, least = ~np.isnan(values), max(least, LEAST_USERS)
    rows, confirming = np.flatnonzero(discovering & known), ~discovering & known
    half = design.take(rows)
    if design.users_among(discovering & known) < 2 * least:
        return []
    means = totals(values[rows], half.users) / totals(np.ones(len(rows)), half.users)
    if half.users is not None:
        rows = rows[np.unique(half.users, return_index=True)[1]]
    slices = []
    for conditions in _discover(means, [codes[rows].astype(np.intp) for codes in attributes], least):
        inside = _meeting(conditions, attributes) & confirming
        if min(design.users_among(inside), design.users_among(confirming & ~inside)) >= least:
            slices.append(Slice(conditions, inside))
    return slices


def _meeting(conditions: Conditions, attributes: Sequence[Codes]) -> NDArray[np.bool_]:
    return np.logical_and.reduce([attributes[attribute] == level for attribute, level in conditions])


def _discover(means: Floats, attributes: list[Codes], least: int) -> list[Conditions]:
    """The worst slice, then the worst among the users left, so that near-duplicates of a find drop out."""
    discovered: list[Conditions] = []
    while attributes and len(discovered) < MOST_SLICES and (worst := _worst(means, attributes, least)):
        discovered.append(worst)
        left = ~_meeting(worst, attributes)
        means, attributes = means[left], [codes[left] for codes in attributes]
    return discovered


def _worst(means: Floats, attributes: list[Codes], least: int) -> Conditions:
    if len(means) < 2 * least or means.min() == means.max():
        return ()
    n, standard = len(means), (means - means.mean()) / means.std()
    counts = [int(codes.max()) + 1 for codes in attributes]
    indices = range(len(attributes))
    lowest = -PROMISING
    worst: Conditions = ()
    for chosen in (*combinations(indices, 1), *combinations(indices, 2)):
        first, last = chosen[0], chosen[-1]
        cells = attributes[first] if first == last else attributes[first] * counts[last] + attributes[last]
        sizes = np.bincount(cells)
        large = np.flatnonzero((sizes >= least) & (n - sizes >= least))
        if not len(large):
            continue
        z = np.bincount(cells, standard)[large] / np.sqrt(sizes[large] * (1 - sizes[large] / n))
        z += PAIR_PENALTY * (first != last)
        if z.min() < lowest:
            levels = np.unravel_index(large[z.argmin()], [counts[index] for index in chosen])
            lowest, worst = z.min(), tuple(zip(chosen, map(int, levels), strict=True))
    return worst
