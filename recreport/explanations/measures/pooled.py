"""Measures of a whole set of explanations, which no single one has a value for.

Each is a function from a choice of rows to the value and to how far each row moves it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, nan

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.explanations.measures.overlap import Overlap
from recreport.explanations.measures.tokens import Rows

UNSEEN_ROWS = 3.7
"""A count of 0 is compatible with a mean of this much, at 95%."""


@dataclass(frozen=True)
class Pooled:
    value: float
    parts: Floats
    """One for each row. To first order, the value varies between samples as their mean does."""
    part_bounds: tuple[float, float] = (-inf, inf)
    ceiling: float = 0.0
    """For a value of 0 that no row moves: how large the true value could be."""


@dataclass(frozen=True)
class Pooling:
    defined: NDArray[np.bool_]
    over: Callable[[Codes, Codes], Pooled]
    """Takes the indices of some defined rows, and a code for each one's user."""


def bleu(counts: Overlap, order: int, rows: Codes, _: Codes) -> Pooled:
    matches = counts.matches[:order, rows]
    grams = np.stack([counts.grams(n)[rows] for n in range(1, order + 1)])
    ours, theirs = counts.generated[rows], counts.reference[rows]
    matched, written = matches.sum(axis=1), grams.sum(axis=1)
    if not written.all():
        return Pooled(0.0, np.zeros(len(rows)))
    excess = theirs.sum() / ours.sum()
    # Matches come in runs, so what a sample without any could have missed is whole explanations.
    precisions = np.minimum(1, matched / written + (0 if matched.all() else UNSEEN_ROWS / len(rows)))
    value = float(np.exp(min(0, 1 - excess) + np.log(precisions).mean()))
    if not matched.all():
        return Pooled(0.0, np.zeros(len(rows)), ceiling=value)
    pull = (matches / matched[:, None] - grams / written[:, None]).mean(axis=0)
    if excess > 1:
        pull -= (theirs - excess * ours) / ours.sum()
    return Pooled(value, value * len(rows) * pull)


def distinct_share(sets: Rows, total: int | None, rows: Codes, user: Codes) -> Pooled:
    """Distinct codes over `total`, by default the number of rows.

    A row's part is what would be lost without its user: the codes that nobody else has.
    """
    chosen = sets.take(rows)
    row, code = chosen.row, chosen.code
    uses = np.bincount(code)
    an_owner = np.zeros(len(uses), np.int64)
    an_owner[code] = user[row]
    private = np.bincount(code, an_owner[code] != user[row]) == 0
    scale = 1 / total if total else 1 / len(rows)
    parts = np.bincount(row, private[code] / uses[code], len(rows))
    most = max(1.0, parts.max()) * len(rows) * scale
    return Pooled(np.count_nonzero(uses) * scale, parts * len(rows) * scale, (0, most))


def feature_diversity(features: Rows, rows: Codes, _: Codes) -> Pooled:
    """The mean number of features that two explanations share, from each feature's count."""
    if len(rows) < 2:
        return Pooled(nan, np.zeros(len(rows)))
    chosen = features.take(rows)
    with_others = np.bincount(chosen.row, np.bincount(chosen.code)[chosen.code] - 1, len(rows)) / (
        len(rows) - 1
    )
    return Pooled(float(with_others.mean()), 2 * with_others)


def harmonic_mean(first: Floats, second: Floats, rows: Codes, _: Codes) -> Pooled:
    """Of the means of two 0/1 columns."""
    a, b = first[rows].mean(), second[rows].mean()
    if not a * b:
        could_a, could_b = (mean or min(1, UNSEEN_ROWS / len(rows)) for mean in (a, b))
        return Pooled(0.0, np.zeros(len(rows)), ceiling=2 * could_a * could_b / (could_a + could_b))
    by_first, by_second = 2 * (b / (a + b)) ** 2, 2 * (a / (a + b)) ** 2
    parts = by_first * first[rows] + by_second * second[rows]
    return Pooled(2 * a * b / (a + b), parts, (0, by_first + by_second))


def ratio_of_totals(top: Floats, bottom: Floats, least: float, rows: Codes, _: Codes) -> Pooled:
    """For rows whose own ratios lie between `least` and 1."""
    if not (scale := bottom[rows].mean()):
        return Pooled(nan, np.zeros(len(rows)))
    value, widest = float(top[rows].mean() / scale), bottom[rows].max() / scale
    parts = (top[rows] - value * bottom[rows]) / scale
    return Pooled(
        value, parts, (min(parts.min(), (least - value) * widest), max(parts.max(), (1 - value) * widest))
    )
