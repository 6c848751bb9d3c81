"""Numbers such as −1 and 999, which programs write where they failed to measure."""

from collections.abc import Iterable

import numpy as np

from recreport.support.arrays import Floats

CODES = (-1, -9, -99, -999, -9999, 99, 999, 9999)
_FEW_AT_FOOT = 15


def stray_codes(columns: Iterable[Floats]) -> list[float]:
    """Return the usual codes that are the only negative values, or many times the greatest of the others."""
    pooled = np.concatenate(list(columns))
    if not np.isin(pooled, CODES).any():
        return []
    values, counts = np.unique(pooled, return_counts=True)
    is_code = np.isin(values, CODES)
    others = values[~is_code & ~np.isnan(values)]
    # With only two other levels, −1 is as likely the foot of a scale.
    if len(others) < 3:
        return []
    # A small sample from a scale of −2 to 2 may lack its lowest score.
    if values[~np.isnan(values)].tolist() == [-1, 0, 1, 2] and counts[0] < min(counts[1], _FEW_AT_FOOT):
        return []
    is_below = (values < 0) & (others[0] >= 0)
    return list(values[is_code & (is_below | (np.abs(values) > 5 * np.abs(others).max()))])
