"""Whether a distribution changed between two periods, whose users may overlap."""

from dataclasses import replace
from math import nan
from typing import NamedTuple

import numpy as np

from recreport.stats.comparer import UNDEFINED, Estimate
from recreport.stats.design import Design, defined
from recreport.stats.group_gaps import gaps
from recreport.stats.multiplicity import adjust
from recreport.support.arrays import Codes, Floats

LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)


class Drift(NamedTuple):
    mean: Estimate
    """The change in the mean, with its test."""
    p: float
    """Against the two periods having one distribution."""


def drift(values: Floats, later: Codes, design: Design) -> Drift:
    """Compare the rows where `later` is 1 with those where it is 0.

    The test combines, by Simes's rule, changes in the mean distance from the centre and in the
    share of rows up to each of several quantiles.
    """
    design, (values, flags) = defined(design, values, later)
    later = flags.astype(np.intp)
    if not 0 < later.sum() < len(later):
        return Drift(replace(UNDEFINED, p=nan), nan)
    cuts = np.unique(np.quantile(values, LEVELS, method="inverted_cdf"))
    aspects = [np.abs(values - values.mean()), *((values <= cut) * 1.0 for cut in cuts if cut < values.max())]
    p = adjust([gaps(aspect, later, 2, design)[1].p for aspect in aspects], "bh")
    return Drift(gaps(values, later, 2, design)[1], float(np.fmin.reduce(p)))
