"""Exposure under other attention, from how often each item stands in each band of ranks."""

import numpy as np

from recreport.data import Floats
from recreport.metrics.run import Run
from recreport.metrics.tally import Chunk, Tables

BAND_STARTS = np.array([0, 1, 2, 3, 5, 7, 10, 14, 20, 30, 50, 100])
_BANDS = "rank bands"


def rank_bands(chunk: Chunk, tables: Tables) -> dict[str, Floats]:
    """A tally of how often each item stands in each band of ranks."""
    width = chunk.catalogue_size + 1
    if _BANDS not in tables:
        tables[_BANDS] = np.zeros((len(BAND_STARTS), width))
    band = np.searchsorted(BAND_STARTS, np.arange(chunk.length.max(initial=0)), "right") - 1
    counts = chunk.summable(chunk.expected(np.ones(len(chunk.column)))) if chunk.is_stochastic else 1.0
    np.add.at(tables[_BANDS].ravel(), (band * width)[chunk.position] + chunk.column, counts)
    return {}


def exposure_under(run: Run, attention: Floats, own_patience: float) -> Floats:
    """Items' exposure for each line of `attention`, which has a weight for each position in a list.

    Within a band of ranks an item is taken to stand anywhere alike. Scaling each item by what that
    misses under the run's `own_patience` makes the result exact there.
    """
    depth = attention.shape[1]
    starts = BAND_STARTS[depth > BAND_STARTS]
    weights = np.vstack([attention, own_patience ** np.arange(depth)])
    by_band = np.add.reduceat(weights, starts, axis=1) / np.diff(starts, append=depth)
    exposure = by_band @ run.totals[_BANDS].dense()[: len(starts), :-1]
    # Where an item is seen at all, and not merely by rounding.
    ratio = np.divide(run.exposure, exposure[-1], out=np.ones(exposure.shape[1]), where=exposure[-1] > 1e-3)
    return exposure[:-1] * ratio
