"""How unequal clusters bias a cluster-robust variance, and how few degrees of freedom they leave it."""

from math import nan
from typing import NamedTuple

from recreport.support.arrays import Floats


class Leverage(NamedTuple):
    """The small-sample correction of a weighted mean's variance between clusters."""

    correction: Floats | float
    """What to multiply each cluster's squared influence by."""
    df: float
    largest: float
    """The heaviest cluster's share of the weight."""
    effective: float
    """How many equal clusters would be as precise (Kish 1965)."""

    @classmethod
    def of_equal(cls, count: int) -> "Leverage":
        """Return the correction for this many clusters of one size, which gives Student's t."""
        return cls(count / (count - 1) if count > 1 else nan, count - 1, 1 / max(count, 1), count)

    @classmethod
    def of(cls, weights: Floats) -> "Leverage":
        """Return CR2 with Satterthwaite's degrees of freedom, for clusters of these positive weights.

        CR2 (Bell and McCaffrey 2002) makes the variance unbiased under a working model (Pustejovsky and
        Tipton 2018). Ours is the hardest case: a cluster's mean is no more precise for having more rows.
        """
        if len(weights) < 2 or weights.max() <= weights.min() * (1 + 1e-9):
            return cls.of_equal(len(weights))
        share = weights / weights.sum()
        concentration = share @ share
        # In that model, two clusters' residuals have the covariance offset + offset, plus 1 if they are one.
        offset = concentration / 2 - share
        correction = 1 / (1 + 2 * offset).clip(1e-12)
        scale = share**2 * correction
        spread = (
            scale**2 @ (1 + 4 * offset) + 2 * scale.sum() * (scale @ offset**2) + 2 * (scale @ offset) ** 2
        )
        df = max(1.0, concentration**2 / spread) if spread > 0 else 1.0
        return cls(correction, float(df), float(share.max()), float(1 / concentration))
