"""How far raters agree, what their majority says, and who is out of line."""

from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from recreport.support.arrays import Codes, Floats, distinct_values

LEAST_RATINGS = 10
"""A rater who judged fewer units is never called an outlier."""
LEAST_PEERS = 3


class Agreement(NamedTuple):
    kappa: float
    linear_kappa: float
    quadratic_kappa: float
    fleiss_kappa: float
    nominal_alpha: float
    ordinal_alpha: float
    interval_alpha: float
    exact_agreement: float


def agreement(unit: Codes, rater: Codes, level: Codes, levels: int) -> Agreement:
    """Return every coefficient of agreement, from the units that have two or more ratings.

    Each rating has a `unit`, a `rater` and a `level`; the `levels` are equally spaced from 0. The kappas are
    Cohen's (1960, 1968) for two raters. For more they pool all pairs of raters who share a unit, which is
    Conger's (1980) when everyone rates everything. The alphas are Krippendorff's. Unlike the libraries'
    routines, Fleiss's kappa (1971) and the pooled kappas allow any number of ratings a unit.
    """
    shared = np.bincount(unit)[unit] > 1
    unit, rater, level = unit[shared], rater[shared], level[shared]
    if not len(unit) or level.min() == level.max():
        return Agreement._make([nan] * 7 + [1.0 if len(unit) else nan])
    counts = _tally(unit, level, levels)
    counts = counts[counts.any(axis=1)]
    sizes = counts.sum(axis=1, keepdims=True)

    def pairs(weight: Floats) -> Floats:
        """How often two ratings of one unit have each pair of levels."""
        return (counts * weight).T @ counts - np.diag((counts * weight).sum(axis=0))

    def corrected(observed: Floats, chance: Floats, distance: Floats) -> float:
        expected = (chance * distance).sum() / chance.sum()
        # Raters who each keep to one level, and share it with their partners, cannot differ by chance.
        return float(1 - (observed * distance).sum() / observed.sum() / expected) if expected > 0 else nan

    steps = np.abs(np.subtract.outer(np.arange(levels), np.arange(levels))).astype(np.float64)
    differs = np.sign(steps)
    observed, by_habit = pairs(np.ones_like(sizes)), _chance_pairs(unit, rater, level, levels)
    kappas = [corrected(observed, by_habit, distance) for distance in (differs, steps, steps**2)]

    by_unit, shares = pairs(1 / (sizes * (sizes - 1))), (counts / sizes).mean(axis=0)
    fleiss = corrected(by_unit, np.outer(shares, shares), differs)

    coincidences, totals = pairs(1 / (sizes - 1)), counts.sum(axis=0)
    ranks = np.cumsum(totals) - totals / 2
    alphas = [
        corrected(coincidences, np.outer(totals, totals) - np.diag(totals), distance)
        for distance in (differs, np.subtract.outer(ranks, ranks) ** 2, steps**2)
    ]
    return Agreement._make([*kappas, fleiss, *alphas, float(np.trace(by_unit) / by_unit.sum())])


def _tally(owner: Codes, level: Codes, levels: int) -> Floats:
    cells = np.bincount(owner.astype(np.int64) * levels + level, minlength=(int(owner.max()) + 1) * levels)
    return cells.reshape(-1, levels).astype(np.float64)


def _chance_pairs(unit: Codes, rater: Codes, level: Codes, levels: int) -> Floats:
    """The pairs of levels to expect if each rater drew from their own ratings at random."""
    tallies = _tally(rater, level, levels)
    habits = tallies / np.maximum(1, tallies.sum(axis=1, keepdims=True))
    together = np.column_stack([np.bincount(unit, habit[rater]) for habit in habits.T])
    return together.T @ together - tallies.T @ habits


def majority(unit: Codes, side: NDArray[Any]) -> Floats:
    """Return for each unit the sign that over half of its raters' `side` has, else 0; NaN if alone."""
    sizes = np.bincount(unit)
    verdict = (2 * np.bincount(unit, side > 0) > sizes) * 1.0 - (2 * np.bincount(unit, side < 0) > sizes)
    return np.where(sizes > 1, verdict, nan)


@dataclass(frozen=True)
class Outliers:
    """Flags by rater code."""

    unvarying: NDArray[np.bool_]
    """Gave one answer to everything."""
    discordant: NDArray[np.bool_]
    """Follow the others less than half as closely as the median rater, by more than chance explains."""
    compared: NDArray[np.bool_]
    """Shared enough units with others to be tested for that."""

    @property
    def flagged(self) -> NDArray[np.bool_]:
        return self.unvarying | self.discordant


def outliers(
    question: Codes, unit: Codes, rater: Codes, value: Floats, typed: Floats, alpha: float
) -> Outliers:
    """Judge each rater on all questions together. A strict or lenient rater is no outlier.

    `typed` is the answer as given: the side chosen, where `value` says which system was on it.
    `alpha` bounds the chance of flagging anyone among raters who are all alike.
    """
    count = int(rater.max()) + 1

    def total(terms: Floats, rows: Any = slice(None)) -> Floats:
        return np.asarray(np.bincount(rater[rows], terms, count), dtype=np.float64)

    def units_of(rows: Any) -> Codes:
        return np.bincount(
            distinct_values(unit[rows].astype(np.int64) * count + rater[rows]) % count, None, count
        )

    def centred(values: Floats, codes: Codes) -> Floats:
        return values - (np.bincount(codes, values) / np.maximum(1, np.bincount(codes)))[codes]

    habit = question.astype(np.int64) * count + rater
    judged = units_of(slice(None))
    # Where most answers are the same, many raters give only that one by chance.
    answer = np.unique(np.column_stack([question, typed]), axis=0, return_inverse=True)[1].ravel()
    usual = total(np.bincount(answer)[answer] / np.bincount(question)[question]) / np.maximum(
        1, np.bincount(rater)
    )
    own = centred(value, habit)
    unvarying = (
        (total(centred(typed, habit) ** 2) < 1e-9)
        & (judged >= LEAST_RATINGS)
        & (usual**judged < alpha / 2 / count)
    )

    cell = np.unique(unit.astype(np.int64) * (int(question.max()) + 1) + question, return_inverse=True)[1]
    peers = np.bincount(cell)[cell] - 1
    shared = peers > 0
    others = (np.bincount(cell, own)[cell] - own)[shared] / peers[shared]
    mine, theirs = centred(own[shared], habit[shared]), centred(others, habit[shared])
    spread = np.sqrt(total(mine**2, shared) * total(theirs**2, shared))
    overlap = units_of(shared)
    compared = (overlap >= LEAST_RATINGS) & (spread > 1e-9)
    if compared.sum() < LEAST_PEERS:
        return Outliers(unvarying, np.zeros(count, bool), np.zeros(count, bool))
    r = np.clip(total(mine * theirs, shared) / np.where(compared, spread, 1), -0.999, 0.999)
    typical = np.median(r[compared])
    z = (np.arctanh(r) - np.arctanh(typical)) * np.sqrt(np.maximum(0, overlap - 3))
    unlikely = z < special.ndtri(alpha / 2 / compared.sum())
    return Outliers(unvarying, compared & (r < typical / 2) & unlikely & ~unvarying, compared)
