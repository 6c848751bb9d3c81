"""Correcting a family of p-values for how many there are."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from recreport.support.arrays import Floats

Correction = Literal["holm", "bonferroni", "bh", "none"]


def adjust(p: Sequence[float | None] | Floats, method: Correction) -> Floats:
    """Return adjusted p-values in the same order. Undefined ones stay NaN and do not count.

    The methods are Holm's (1979), Bonferroni's, and that of Benjamini and Hochberg (1995). They are written
    out because statsmodels collects garbage in each call of Holm's, which takes 2,000 times as long.
    """
    adjusted = np.array(p, dtype=np.float64)
    count = np.count_nonzero(~np.isnan(adjusted))
    order = np.argsort(adjusted, kind="stable")[:count]
    ascending, rank = adjusted[order], np.arange(1, count + 1)
    adjusted[order] = {
        "holm": np.maximum.accumulate(ascending * rank[::-1]),
        "bonferroni": ascending * count,
        "bh": np.minimum.accumulate((ascending * count / rank)[::-1])[::-1],
        "none": ascending,
    }[method]
    return np.minimum(adjusted, 1)
