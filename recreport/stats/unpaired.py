"""Two arms of an experiment. Differences are `x` minus `y`.

The mean difference and superiority allow for users who are in both arms; the rest take arms as independent.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from recreport.stats.comparer import UNTESTED, Estimate
from recreport.stats.design import UNBOUNDED, UNIT, Bounds, Design, difference_bounds
from recreport.stats.error import effective_rows
from recreport.stats.group_gaps import compare_groups
from recreport.stats.launch import allow_for_days_in_gap
from recreport.stats.order import quantiles, subtract
from recreport.stats.sequential import allow_for_looks
from recreport.stats.unpaired_means import Arm, ArmComparison
from recreport.support.arrays import Codes, Floats, distinct_values

DISTANCE_DRAWS = 1000
JENSEN_SHANNON_BINS = 20


def difference(
    statistic: Callable[[Floats, Design, Bounds], Estimate], x: Arm, y: Arm, bounds: Bounds = UNBOUNDED
) -> Estimate:
    """Return the difference in a one-sample statistic, such as `sd` or `iqr`. Its n counts both arms."""
    first, second = (statistic(arm.values, arm.design, bounds) for arm in (x, y))
    return replace(subtract(first, second, bounds=difference_bounds(bounds)), n=x.n + y.n)


def mean_difference(x: Arm, y: Arm, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the difference in means, with an interval that excludes zero when its test rejects."""
    return ArmComparison(x, y, bounds).contrast().estimate(x.design.alpha)


def quantile_differences(
    x: Arm, y: Arm, levels: Sequence[float], bounds: Bounds = UNBOUNDED, least: int = 1
) -> list[Estimate]:
    """Return the difference between the arms' quantiles at each of the `levels`."""
    pairs = zip(*(quantiles(arm.values, levels, arm.design, bounds, least) for arm in (x, y)), strict=True)
    return [replace(subtract(first, second), n=x.n + y.n) for first, second in pairs]


def superiority(x: Arm, y: Arm) -> Estimate:
    """Return the chance that a row of `x` beats a row of `y`, with ties counting half.

    Its `p` tests against a half, as in Brunner and Munzel (2000).
    """
    if not (len(x) and len(y)):
        return UNTESTED
    x, y = (Arm(_without_rounding_error(arm.values), arm.design) for arm in (x, y))
    wins, losses = y.standing(x.values), x.standing(y.values)
    # The difference between the arms' mean standings has the error of the lead over a half.
    contrast = ArmComparison(Arm(wins, x.design), Arm(losses, y.design), UNIT).contrast()
    lead = replace(contrast, value=float(wins.mean()) - 0.5).estimate(x.design.alpha)
    return replace(lead, value=lead.value + 0.5, low=max(0.0, lead.low + 0.5), high=min(1.0, lead.high + 0.5))


def _without_rounding_error(values: Floats) -> Floats:
    """So that 0.1 + 0.2 ties with 0.3."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.round(np.ldexp(fraction, 40)), exponent - 40)


def gap_changes(x: Floats, y: Floats, codes: Codes, count: int, design: Design) -> list[Estimate]:
    """Return each group's gap to the rest in `x`, minus that in `y`. A column is NaN outside its arm."""
    in_x, in_y = compare_groups(x, codes, count, design), compare_groups(y, codes, count, design)
    changes = [ours.contrast() - theirs.contrast() for ours, theirs in zip(in_x, in_y, strict=True)]
    if design.is_over_time:
        changes = [allow_for_days_in_gap(one, x, y, codes == at, design) for at, one in enumerate(changes)]
    return [allow_for_looks(change, design).estimate(design.alpha) for change in changes]


def wasserstein(x: Arm, y: Arm, rng: np.random.Generator, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the Wasserstein distance: how far scores must move on average to turn one arm into the other."""
    if not (len(x) and len(y)):
        return UNTESTED
    pooled = np.sort(np.r_[x.ordered, y.ordered])
    grid = distinct_values(pooled)
    below = [np.searchsorted(arm.ordered, grid[:-1], "right") / len(arm) for arm in (x, y)]
    value = float((np.abs(below[0] - below[1]) * np.diff(grid)).sum())
    # Bins shrink towards both tails, where a few large values carry much of the area.
    positions = special.expit(np.linspace(-1, 1, 100) * np.log(len(pooled))) * (len(pooled) - 1)
    cuts = np.unique(np.r_[pooled[np.round(positions).astype(int)], pooled[-1]])
    bins = np.searchsorted(cuts, pooled)
    steps = np.diff(np.bincount(bins, pooled) / np.bincount(bins))

    def area(moved: Floats) -> Floats:
        return (np.abs(np.cumsum(moved, axis=-1)[..., :-1]) * steps).sum(axis=-1)

    (p, new_p, alike_p), (q, new_q, alike_q) = _resampled(x, y, cuts, rng)
    noise, alike = area((new_p - p) - (new_q - q)), area(alike_p - alike_q)
    distance, means = _distance(value, float(area(p - q)), noise, alike, x, y), mean_difference(x, y, bounds)
    # Resampling misses hits that neither arm shows; the distance is never less than that between the means.
    return replace(distance, high=max(distance.high, -means.low, means.high))


def jensen_shannon(x: Arm, y: Arm, rng: np.random.Generator) -> Estimate:
    """Return the Jensen–Shannon distance, from 0 to 1, over bins that hold equal shares of the two arms."""
    if not (len(x) and len(y)):
        return UNTESTED
    levels = np.arange(1, JENSEN_SHANNON_BINS + 1) / JENSEN_SHANNON_BINS
    cuts = np.unique(np.quantile(np.r_[x.ordered, y.ordered], levels, method="inverted_cdf"))
    # A value that fills a bin by itself is kept apart from the rarer ones below it.
    cuts = np.unique(np.r_[cuts, [np.nextafter(cut, -np.inf) for cut in cuts if _is_common(cut, x, y)]])

    def apart(p: Floats, q: Floats) -> Floats:
        nats = (special.rel_entr(p, (p + q) / 2) + special.rel_entr(q, (p + q) / 2)).sum(axis=-1)
        return np.sqrt(np.maximum(0, nats) / (2 * np.log(2)))

    (p, new_p, alike_p), (q, new_q, alike_q) = _resampled(x, y, cuts, rng)
    value = float(apart(p, q))
    noise = np.hypot(apart(new_p, p), apart(new_q, q))
    distance = _distance(value, value, noise, apart(alike_p, alike_q), x, y)
    # Resampling misses a value that neither arm shows, which this share of one could still have.
    unseen = -np.log(x.design.alpha) / min(len(x), len(y))
    return replace(distance, high=min(1.0, max(distance.high, value + (unseen / 2) ** 0.5)))


def _is_common(value: float, x: Arm, y: Arm) -> bool:
    count = sum(
        np.searchsorted(a.ordered, value, "right") - np.searchsorted(a.ordered, value) for a in (x, y)
    )
    return bool(count * JENSEN_SHANNON_BINS >= len(x) + len(y))


def _resampled(x: Arm, y: Arm, cuts: Floats, rng: np.random.Generator) -> list[tuple[Floats, Floats, Floats]]:
    """For each arm: its shares of the bins, resamples of them, and resamples from both arms pooled."""
    counts = [np.diff(np.searchsorted(arm.ordered, cuts, "right"), prepend=0) for arm in (x, y)]
    pooled = (counts[0] + counts[1]) / (len(x) + len(y))
    resampled = []
    for arm, count in zip((x, y), counts, strict=True):
        rows, shares = max(1, round(effective_rows(arm.values, arm.design))), count / len(arm)
        own, alike = (rng.multinomial(rows, law, DISTANCE_DRAWS) / rows for law in (shares, pooled))
        resampled.append((shares, own, alike))
    return resampled


def _distance(value: float, binned: float, noise: Floats, alike: Floats, x: Arm, y: Arm) -> Estimate:
    """Noise alone makes a distance positive, so its bootstrap percentiles never hold a true zero.

    By the triangle inequality, though, the estimate is off by no more than the size of the noise.
    """
    radius = float(max(np.quantile(draws, x.design.confidence) for draws in (noise, alike)))
    p = (1 + np.count_nonzero(alike >= binned * (1 - 1e-9))) / (1 + len(alike))
    return Estimate(value, max(0.0, value - radius), value + radius, x.n + y.n, float(p))
