"""Whether an experiment's arms have the sizes that were planned."""

from collections.abc import Sequence

import numpy as np


def sample_ratio(counts: Sequence[int], planned: Sequence[float]) -> float:
    """Return the p-value of the arms' `counts` against their `planned` shares, which may be in any unit.

    Two arms get the exact binomial test, with its smaller tail doubled. More get Pearson's chi-squared test.
    """
    from scipy.stats import binomtest, chisquare

    total, shares = int(np.sum(counts)), np.divide(planned, np.sum(planned))
    if not total:
        return 1.0
    if len(counts) == 2:
        tails = (binomtest(int(counts[0]), total, shares[0], side).pvalue for side in ("less", "greater"))
        return min(1.0, 2 * float(min(tails)))
    return float(chisquare(counts, total * shares).pvalue)
