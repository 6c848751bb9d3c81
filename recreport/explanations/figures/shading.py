"""The colours of attention weights."""

from collections.abc import Sequence

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize

POSITIVE, NEGATIVE = "#0072B2", "#D55E00"


def shading(weights: Sequence[float] | np.ndarray) -> ScalarMappable:
    """Return a scale that is white at zero, blue above it and orange below, up to the largest weight."""
    most = float(np.nanmax(np.abs(weights), initial=0)) or 1.0
    is_signed = np.nanmin(weights, initial=0) < 0
    colours = LinearSegmentedColormap.from_list("weights", [NEGATIVE] * int(is_signed) + ["white", POSITIVE])
    return ScalarMappable(Normalize(-most if is_signed else 0, most), colours.with_extremes(bad="#d9dce0"))
