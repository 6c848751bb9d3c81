"""Operations on plain arrays that every layer needs."""

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.integer]
Floats = NDArray[np.float64]


def quotient(top: Floats | Codes, bottom: Floats | Codes, undefined: float = np.nan) -> Floats:
    """`top` over `bottom`, or `undefined` where `bottom` is not above 0."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, undefined), where=bottom > 0)


def distinct_of_sorted(codes: Codes) -> Codes:
    """`np.unique` for codes that ascend from 0 or above, without its hashing."""
    return codes[np.diff(codes, prepend=-1) > 0]


def distinct_values(values: NDArray) -> NDArray:
    """`np.unique`, which sorts if asked for counts. Where many differ, its hashing takes 70 times as long."""
    return np.unique(values, return_counts=True)[0]


def group_rows(codes: Codes, count: int) -> list[Codes]:
    """The numbers of the rows that have each code, ascending."""
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1])
