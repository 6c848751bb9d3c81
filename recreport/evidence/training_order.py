"""Signs in the training set that lists with few hits, or few at the top, are still what their system made."""

import numpy as np

from recreport.data import Codes, Floats, Interactions, Lists
from recreport.evidence.trials import Trial
from recreport.support.memo import per_object
from recreport.support.ragged import row_of

_WELL_RATED = 0.8
"""Items that have nothing to do with the ratings have a mean percentile near 0.5."""
_NEARLY_ALL = 0.9


def favours_well_rated(trial: Trial, lists: Lists) -> bool:
    """Whether the items have high mean ratings in training, as a rating predictor's do."""
    if trial.train is None:
        return False
    percentiles = _of_entries(_rating_percentiles(trial.train, trial.corpus.catalogue_size), lists.item)
    # An item with no rating counts as an ordinary one.
    return bool(len(percentiles) and np.nan_to_num(percentiles, nan=0.5).mean() > _WELL_RATED)


def falls_in_rating(trial: Trial, lists: Lists) -> bool:
    """Whether well-rated items are listed, and the better rated tend to come first."""
    if trial.train is None or not favours_well_rated(trial, lists):
        return False
    steps = _steps(_rating_percentiles(trial.train, trial.corpus.catalogue_size), lists)
    return bool(np.nansum(steps) < 0)


def falls_in_popularity(trial: Trial, lists: Lists) -> bool:
    """Whether nearly every item has fewer training rows than the one above it, ties aside."""
    if trial.train is None:
        return False
    size = trial.corpus.catalogue_size
    steps = _steps(np.bincount(trial.train.item, minlength=size)[:size].astype(float), lists)
    return bool(np.count_nonzero(steps < 0) > _NEARLY_ALL * np.count_nonzero(steps))


@per_object
def _rating_percentiles(train: Interactions, size: int) -> Floats:
    from scipy.stats import rankdata

    percentiles = np.full(size, np.nan)
    if train.grade is not None:
        counts, sums = (np.bincount(train.item, weights, size)[:size] for weights in (None, train.grade))
        rated = (counts > 0) & np.isfinite(sums)
        percentiles[rated] = (rankdata(sums[rated] / counts[rated]) - 0.5) / max(rated.sum(), 1)
    return percentiles


def _of_entries(values: Floats, items: Codes) -> Floats:
    return np.where((items >= 0) & (items < len(values)), values.take(items, mode="clip"), np.nan)


def _steps(values: Floats, lists: Lists) -> Floats:
    """The change in the items' values from each rank to the next, within lists."""
    owner = row_of(lists.offsets)
    return np.diff(_of_entries(values, lists.item))[np.diff(owner) == 0]
