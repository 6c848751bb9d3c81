"""The difference between two columns' means, paired or not, with its error left open for further use."""

from math import nan
from typing import NamedTuple

import numpy as np

from recreport.stats.design import Design, Error, Floats, defined, sampling_error
from recreport.stats.paired import differences, is_constant


class Contrast(NamedTuple):
    value: float
    error: Error
    n: int


def contrast(x: Floats, y: Floats, design: Design, paired: bool) -> Contrast:
    if paired:
        return _mean(differences(x, y), design)
    first, second = _mean(x, design), _mean(y, design)
    return Contrast(first.value - second.value, first.error + second.error, first.n + second.n)


def _mean(values: Floats, design: Design) -> Contrast:
    design, (values,) = defined(design, values)
    if (n := len(values)) < 2:
        return Contrast(nan, Error(nan, nan), n)
    value = float(values.mean())
    influence = np.zeros(n) if is_constant(values) else (values - value) / n
    return Contrast(value, sampling_error(influence, design), n)
