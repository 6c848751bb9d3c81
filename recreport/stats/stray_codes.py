"""Numbers such as −1 and 999, which programs write where they failed to measure."""

from collections.abc import Iterable, Sequence

import numpy as np

from recreport.support.arrays import Floats

CODES = (-1, -9, -99, -999, -9999, 99, 999, 9999)
_FEW_AT_FOOT, _LEAST_DUE = 15, 30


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


def is_silent(own: Floats, rival: Floats) -> bool:
    """Return whether `own` values are all 0, where even a tenth of the `rival`'s rate should show."""
    own, rival = own[~np.isnan(own)], rival[~np.isnan(rival)]
    due = np.count_nonzero(rival) * min(1, len(own) / max(len(rival), 1))
    return bool(due >= _LEAST_DUE and not own.any())


def codes_off_scale(columns: Sequence[Floats]) -> list[float]:
    """Return the codes that can be no point of the scale, since a gap parts them from the other scores."""
    pooled = np.concatenate(columns)
    others = pooled[~np.isin(pooled, CODES) & ~np.isnan(pooled)]
    if not len(others) or others.min() < 0 or others.max() > 10:
        return []
    # With a 0, or nothing above 3, a −1 may be a point of a scale such as −3 to 3, if it has whole steps.
    has_gap = (others.min() >= 1 and others.max() > 3) or len(np.unique(others[others % 1 > 0])) >= 3
    return [code for code in stray_codes(columns) if has_gap or (code != -1 and abs(code) > others.max())]
