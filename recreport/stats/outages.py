"""Days or groups in which one arm is all but silent, while the others are not."""

import numpy as np
from numpy.typing import NDArray

_MOST_LEFT = 0.05
_NEAREST = 3


def silent_parts(
    counts: np.ndarray, sizes: np.ndarray, level: float, *, is_ordered: bool
) -> NDArray[np.bool_]:
    """Return the parts in which an arm has under a twentieth of its due, unless chance explains them all.

    `counts` are users out of `sizes`, with a line for the arm, one for the rest, and a column for each part.
    What is due follows from the other parts; of days, from the nearest, since arms may drift apart.
    """
    from scipy.stats import binom

    def odds(part: int, others: np.ndarray, margin: float) -> float:
        (own, rest), (own_size, rest_size) = counts[:, others].sum(axis=1), sizes[:, others].sum(axis=1)
        own, rest = max(own - margin * own**0.5, 0), max(rest + margin * rest**0.5, 1)
        return float(own / max(own_size, 1) * rest_size / rest * sizes[0, part] / max(sizes[1, part], 1))

    parts = np.arange(counts.shape[1])
    overall = counts[0].sum() / max(sizes[0].sum(), 1) * sizes[1].sum() / max(counts[1].sum(), 1)
    is_silent: NDArray[np.bool_] = counts[0] < _MOST_LEFT * overall * counts[1] * sizes[0] / sizes[1].clip(1)
    heard = parts[~is_silent & (counts.sum(axis=0) > 0)]
    for part in parts[is_silent]:
        others = heard[np.argsort(abs(heard - part), kind="stable")[:_NEAREST]] if is_ordered else heard
        own, rest = counts[:, part]
        # One standard error against the finding allows for the error in the other parts' counts.
        least = odds(part, others, 1)
        p = binom.cdf(own, own + rest, least / (1 + least))
        if own < _MOST_LEFT * odds(part, others, 0) * rest and p < level / len(parts):
            return is_silent
    return np.zeros_like(is_silent)
