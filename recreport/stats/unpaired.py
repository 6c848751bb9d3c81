"""Two arms of an experiment. Differences are `x` minus `y`.

The mean difference and superiority allow for users who are in both arms; the rest take arms as independent.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from recreport.stats.comparer import NO_STATISTIC, UNTESTED, Estimate, Statistic
from recreport.stats.design import UNBOUNDED, UNIT, Bounds, Design, defined, difference_bounds
from recreport.stats.error import effective_rows, sampling_error
from recreport.stats.grouped import gap_statistics
from recreport.stats.means import mean
from recreport.stats.order import quantiles, subtract
from recreport.stats.paired import is_constant
from recreport.support.arrays import Codes, Floats

DISTANCE_DRAWS = 1000
JENSEN_SHANNON_BINS = 20


@dataclass(frozen=True, eq=False)
class Arm:
    """The values of one arm's rows, and their design."""

    values: Floats
    design: Design

    @classmethod
    def of(cls, values: Floats, design: Design) -> "Arm":
        """Return the arm of the rows whose value is not NaN."""
        design, (values,) = defined(design, values)
        return cls(values, design)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.values)

    def standing(self, values: Floats) -> Floats:
        """The share of this arm below each value, with ties counting half."""
        distinct, codes = np.unique(values, return_inverse=True)
        below = np.searchsorted(self.ordered, distinct) + np.searchsorted(self.ordered, distinct, "right")
        return below[codes] / (2 * len(self))


def difference(
    statistic: Callable[[Floats, Design, Bounds], Estimate], x: Arm, y: Arm, bounds: Bounds = UNBOUNDED
) -> Estimate:
    """Return the difference in a one-sample statistic, such as `sd` or `iqr`. Its n counts both arms."""
    first, second = (statistic(arm.values, arm.design, bounds) for arm in (x, y))
    return replace(subtract(first, second, bounds=difference_bounds(bounds)), n=len(x) + len(y))


def mean_difference(x: Arm, y: Arm, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the difference in means with Welch's test, and an interval that excludes zero if it rejects."""
    return arm_contrast(x, y, bounds).estimate(x.design.alpha)


def arm_contrast(x: Arm, y: Arm, bounds: Bounds = UNBOUNDED, value: float | None = None) -> Statistic:
    """Return the difference between the arms' means, or another `value` that has the same error."""
    if not (len(x) and len(y)):
        return NO_STATISTIC
    constant = [is_constant(arm.values) for arm in (x, y)]
    means = [arm.values[0] if same else arm.values.mean() for arm, same in zip((x, y), constant, strict=True)]
    centre, n = float(means[0] - means[1] if value is None else value), len(x) + len(y)
    influences = [(arm.values - own) / len(arm) for arm, own in zip((x, y), means, strict=True)]
    error = apart = sampling_error(influences[0], x.design) + sampling_error(influences[1], y.design)
    scale = 1.0
    if (joined := _joined(x.design, y.design)) and apart.variance > 0:
        error = sampling_error(np.r_[influences[0], -influences[1]], joined)
        scale = error.margin(joined.alpha) / apart.margin(joined.alpha)

    def guard() -> Estimate:
        guarded = difference(mean, x, y, bounds)
        ends = centre + scale * (np.array([guarded.low, guarded.high]) - guarded.value)
        low, high = np.clip(ends, *difference_bounds(bounds)).tolist()
        return Estimate(centre, low, high, n)

    exact_p = None
    if centre and error.df > 0 and all(constant):
        ours, theirs = (arm.design.count_users(len(arm)) for arm in (x, y))
        exact_p = 2 / float(special.binom(ours + theirs, ours))
    return Statistic(centre, error, n, difference_bounds(bounds), guard, exact_p)


def _joined(x: Design, y: Design) -> Design | None:
    """One design for both arms' rows, where they share users or repetitions and so are not independent."""
    if x.user is None or y.user is None:
        return None
    repetition = None if x.repetition is None or y.repetition is None else np.r_[x.repetition, y.repetition]
    shared = repetition is not None or np.isin(x.user, y.user).any()
    return Design(x.confidence, np.r_[x.user, y.user], repetition) if shared else None


def quantile_differences(
    x: Arm, y: Arm, levels: Sequence[float], bounds: Bounds = UNBOUNDED
) -> list[Estimate]:
    """Return the difference between the arms' quantiles at each of the `levels`."""
    pairs = zip(*(quantiles(arm.values, levels, arm.design, bounds) for arm in (x, y)), strict=True)
    return [replace(subtract(first, second), n=len(x) + len(y)) for first, second in pairs]


def superiority(x: Arm, y: Arm) -> Estimate:
    """Return the chance that a row of `x` beats a row of `y`, with ties counting half.

    Its `p` tests against a half, as in Brunner and Munzel (2000).
    """
    if not (len(x) and len(y)):
        return UNTESTED
    x, y = (Arm(_without_rounding_error(arm.values), arm.design) for arm in (x, y))
    wins, losses = y.standing(x.values), x.standing(y.values)
    contrast = arm_contrast(Arm(wins, x.design), Arm(losses, y.design), UNIT, float(wins.mean()) - 0.5)
    lead = contrast.estimate(x.design.alpha)
    return replace(lead, value=lead.value + 0.5, low=max(0.0, lead.low + 0.5), high=min(1.0, lead.high + 0.5))


def _without_rounding_error(values: Floats) -> Floats:
    """So that 0.1 + 0.2 ties with 0.3."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.round(np.ldexp(fraction, 40)), exponent - 40)


def gap_changes(x: Floats, y: Floats, codes: Codes, count: int, design: Design) -> list[Estimate]:
    """Return each group's gap to the rest in `x`, minus that in `y`. A column is NaN outside its arm."""
    in_x, in_y = gap_statistics(x, codes, count, design), gap_statistics(y, codes, count, design)
    return [(ours - theirs).estimate(design.alpha) for ours, theirs in zip(in_x, in_y, strict=True)]


def wasserstein(x: Arm, y: Arm, rng: np.random.Generator, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the Wasserstein distance: how far scores must move on average to turn one arm into the other."""
    if not (len(x) and len(y)):
        return UNTESTED
    pooled = np.sort(np.r_[x.ordered, y.ordered])
    grid = np.unique(pooled)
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
    return Estimate(value, max(0.0, value - radius), value + radius, len(x) + len(y), float(p))
