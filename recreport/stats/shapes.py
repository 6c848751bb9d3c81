"""Distributions for display. Each lies on an even grid, so its size is fixed and it lists nobody's score."""

from typing import NamedTuple

import numpy as np

from recreport.stats.design import UNBOUNDED, Bounds
from recreport.support.arrays import Floats

HISTOGRAM_BINS = 30
DENSITY_POINTS = 64
ECDF_POINTS = 200


class Density(NamedTuple):
    x: Floats
    y: Floats
    """Its area is the share of rows outside the spike."""
    zero: float
    """The share of rows in the spike at zero."""


class Histogram(NamedTuple):
    edges: Floats
    shares: Floats


class Ecdf(NamedTuple):
    x: Floats
    y: Floats
    """The share of rows at or below each x."""


def extent(*samples: Floats, bounds: Bounds = UNBOUNDED) -> Bounds:
    """An axis for samples to share: from their least value to their greatest, never of zero length.

    Where a few extreme values would take most of it, it holds the middle 99% of those that are not zero.
    """
    finite = [kept for sample in samples if len(kept := _finite(sample))] or [np.zeros(1)]
    low, high = float(min(part.min() for part in finite)), float(max(part.max() for part in finite))
    if bulks := [np.quantile(kept, [0.005, 0.995]) for part in finite if len(kept := part[part != 0]) >= 200]:
        inner = min(float(np.min(bulks)), max(low, 0)), max(float(np.max(bulks)), min(high, 0))
        if len(bulks) == sum(part.any() for part in finite) and 0 < 5 * (inner[1] - inner[0]) < high - low:
            low, high = inner
    if high - low > 1e-9 * max(abs(low), abs(high)):
        return low, high
    pad = max(1.0, abs(low))
    return max(bounds[0], low - pad), min(bounds[1], high + pad)


def _finite(values: Floats) -> Floats:
    return values if (is_finite := np.isfinite(values)).all() else values[is_finite]


def histogram(values: Floats, span: Bounds) -> Histogram:
    """Return the share of the values in each of 30 equal bins across `span`."""
    values = _finite(values)
    counts, edges = np.histogram(values, HISTOGRAM_BINS, span)
    return Histogram(edges, counts / max(1, len(values)))


def density(values: Floats, span: Bounds) -> Density:
    """A smoothed histogram, reflected at the ends of `span` so that no mass leaves it.

    Values too near zero to draw apart from it, such as RBP for a hit at rank 100, join the spike.
    """
    values = _finite(values)
    step = (span[1] - span[0]) / (DENSITY_POINTS - 1)
    x, n = np.linspace(*span, DENSITY_POINTS), max(1, len(values))
    near = np.abs(values) <= step / 16
    # On a smooth distribution this sliver holds a sixteenth or an eighth of a step's mass: no spike.
    spike = 2 * np.count_nonzero(near) > np.count_nonzero(np.abs(values) <= step) and (
        np.count_nonzero(near) >= n / 100
    )
    rest = values[~near] if spike else values
    zero = (len(values) - len(rest)) / n
    if not len(rest):
        return Density(x, np.zeros(DENSITY_POINTS), zero)
    counts = np.histogram(rest, DENSITY_POINTS, (span[0] - step / 2, span[1] + step / 2))[0]
    width = max(step, 0.9 * float(rest.std()) * len(rest) ** -0.2)
    kernel = sum(np.exp(-0.5 * ((x[:, None] - at) / width) ** 2) for at in (x, 2 * x[0] - x, 2 * x[-1] - x))
    y = (kernel / np.trapezoid(kernel, x, axis=0) * counts).sum(axis=1) / n
    return Density(x, y, zero)


def ecdf(values: Floats, span: Bounds) -> Ecdf:
    """Exact at each grid point. Zero and the float below it are on the grid, so a jump there is upright."""
    ordered = np.sort(_finite(values))
    x = np.linspace(*span, ECDF_POINTS)
    if span[0] < 0 <= span[1]:
        x = np.unique(np.r_[x, -np.finfo(float).tiny, 0.0])
    return Ecdf(x, np.searchsorted(ordered, x, side="right") / max(1, len(ordered)))
