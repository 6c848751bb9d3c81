"""The comparer's test for very many statistics at once, such as a change for each provider."""

import numpy as np
from scipy import special

from recreport.stats.design import Design
from recreport.support.arrays import Floats

_HALVINGS = 12
# The levels that a p-value is rounded up to, each about 1% below the last.
_LEVELS = np.geomspace(1, 1e-20, 2**_HALVINGS)


def screen(values: Floats, trials: Design, variance: Floats, df: float, overlap: float) -> Floats:
    """Return the two-sided p-value against zero of the mean of each column of `values`.

    `values` and `trials` have a row for each trial, and `variance` is each column's within a typical trial.
    The errors are those of `repeated_error`, and combine as in `Error.margin`.
    """
    mean = values.mean(axis=0)
    if not trials.factors:
        return np.asarray(2 * special.stdtr(df, -np.abs(mean) / np.sqrt(variance)))
    shared = overlap * variance
    of_users = shared + (variance - shared) / (trials.factors[0].max() + 1)
    between = [_variance_between(values - mean, codes) for codes in trials.factors]
    if len(between) > 1:
        # The variances between repetitions and between seeds both hold that between runs.
        of_runs = _variance_between(values - mean, np.arange(len(values)))
        between[1] = np.maximum(between[1] - np.minimum(of_runs, between[0]), 0)
    t_of_users = special.stdtrit(df, _LEVELS / 2) ** 2
    t_of_factors = [special.stdtrit(codes.max(), _LEVELS / 2) ** 2 for codes in trials.factors]

    # Bisection finds the smallest level at which each column's interval still excludes zero.
    level = np.zeros(len(mean), np.intp)
    for step in 2 ** np.arange(_HALVINGS)[::-1]:
        tried = level + step
        crossed = sum(t[tried] * part for t, part in zip(t_of_factors, between, strict=True))
        squared_margin = np.maximum(t_of_users[tried] * of_users, crossed + t_of_users[tried] * shared)
        level = np.where(mean**2 > squared_margin, tried, level)
    return _LEVELS[level]


def _variance_between(centred: Floats, codes: np.ndarray) -> Floats:
    """The variance of each column's mean, from the totals of the clusters of rows that `codes` gives."""
    clusters = codes.max() + 1
    totals = np.eye(clusters)[codes].T @ centred / len(centred)
    return np.asarray(np.square(totals).sum(axis=0) * clusters / (clusters - 1))
