"""Whether one extreme user decides a difference between two arms."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.evidence.observations import Observations
from recreport.pages.arms import DecidingUser
from recreport.results import Measure
from recreport.stats.design import totals

LEAST_SHARE_OF_VARIANCE = 0.25
"""Any user can tip a result that is on the edge. Only one with this share of its variance stands out."""

Omission = Callable[[NDArray[np.bool_]], Observations]
"""From some flagged rows to the observations as they would be without them."""


def deciding_users(
    pooled: Observations, measures: Iterable[Measure], without: Omission
) -> Iterator[DecidingUser]:
    """Yield each difference from the baseline that would read differently without its most extreme user."""
    for measure in measures:
        systems = pooled.of(measure)
        for system in systems if pooled.baseline in systems else ():
            if system != pooled.baseline and (user := _deciding_user(pooled, measure, system, without)):
                yield user


def _deciding_user(
    pooled: Observations, measure: Measure, system: str, without: Omission
) -> DecidingUser | None:
    pair, users = (system, pooled.baseline), pooled.design.users
    x, y = (pooled.of(measure)[arm] for arm in pair)
    if min(np.count_nonzero(~np.isnan(values)) for values in (x, y)) < 3:
        return None
    ours, theirs = (np.nan_to_num(v - np.nanmean(v)) / np.count_nonzero(~np.isnan(v)) for v in (x, y))
    squares = totals(ours - theirs, users) ** 2
    if not squares.max() > LEAST_SHARE_OF_VARIANCE * squares.sum():
        return None
    is_theirs = (np.arange(len(x)) if users is None else users) == squares.argmax()
    whole, rest = (_difference(one, measure, *pair) for one in (pooled, without(is_theirs)))
    was_clear, is_clear = (one.low > 0 or one.high < 0 for one in (whole, rest))
    if was_clear != is_clear:
        side = "above" if rest.value > 0 else "below"
        change = (
            "has an interval that no longer excludes zero"
            if was_clear
            else f"has an interval wholly {side} zero"
        )
    elif whole.value * rest.value < 0:
        change = "points the other way"
    elif abs(rest.value) < abs(whole.value) / 2:
        change = "is less than half as large"
    else:
        return None
    arm = system if not np.isnan(x[is_theirs]).all() else pooled.baseline
    return DecidingUser(measure.name, system, arm, change)


def _difference(observations: Observations, measure: Measure, system: str, versus: str) -> stats.Estimate:
    values, design = observations.of(measure), observations.design_of(measure)
    contrast = stats.mean_contrast(values[system], values[versus], design, measure.bounds, paired=False)
    return contrast.interval(design.alpha)
