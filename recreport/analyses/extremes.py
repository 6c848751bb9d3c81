"""Keep the least and greatest of people's own values, such as one user's revenue, out of the results.

Metrics that are computed from lists keep their extremes, which say nothing of what a person did.
"""

import math
from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.data import Floats
from recreport.evidence.observations import Observations
from recreport.results import Measure


def private_extremes(observations: Observations, measure: Measure, values: Floats, least: int) -> set[float]:
    """Return those of the values' extremes that under `least` people share, and that are no bound."""
    if not observations.has_personal(measure) or np.isnan(values).all():
        return set()
    ends = {float(np.nanmin(values)), float(np.nanmax(values))} - set(measure.bounds)
    return {end for end in ends if observations.design.users_among(values == end) < least}


def without_extremes(quantile: stats.Estimate, private: set[float], bounds: stats.Bounds) -> stats.Estimate:
    """Return a quantile whose interval, where it would end on a private extreme, runs on to the bound."""
    return replace(
        quantile,
        value=math.nan if quantile.value in private else quantile.value,
        low=bounds[0] if quantile.low in private else quantile.low,
        high=bounds[1] if quantile.high in private else quantile.high,
    )


def public_axis(
    observations: Observations, measure: Measure, span: stats.Bounds, bounds: stats.Bounds = stats.UNBOUNDED
) -> stats.Bounds:
    """Return an axis whose ends, unless they are zero, move out to round numbers past people's own values."""
    if not observations.has_personal(measure):
        return span
    low, high = span
    fifth = (high - low) / 5
    decade = 10.0 ** math.floor(math.log10(fifth))
    step = next((size * decade for size in (1, 2, 5) if size * decade >= fifth), 10 * decade)
    below, above = (math.ceil(low / step) - 1) * step, (math.floor(high / step) + 1) * step
    return max(bounds[0], below) if low else 0.0, min(bounds[1], above) if high else 0.0
