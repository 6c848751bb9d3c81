"""A long column that stays in the chunks that it was read in, since fresh memory is slow to get."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa

from recreport.support.ragged import look_up

_STEP = 2**19


class Column:
    """A slice of it is an array, which may be read-only. With `lookups`, chunks hold indices into them."""

    def __init__(self, chunks: Sequence[np.ndarray], lookups: Sequence[np.ndarray] | None = None) -> None:
        self._chunks, self._lookups = chunks, lookups
        self._starts = [0, *accumulate(map(len, chunks))]

    @staticmethod
    def of(numbers: pa.ChunkedArray) -> "Column":
        return Column([chunk.to_numpy() for chunk in numbers.chunks])

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, rows: slice) -> np.ndarray:
        first, stop, _ = rows.indices(len(self))
        out, start = np.empty(stop - first, (self._lookups or self._chunks)[0].dtype), first
        while start < stop:
            at = bisect_right(self._starts, start) - 1
            values = self._chunks[at][start - self._starts[at] :][: min(stop - start, _STEP)]
            if self._lookups:
                values = look_up(self._lookups[at], values)
            if len(values) == len(out):
                return values
            out[start - first :][: len(values)] = values
            start += len(values)
        return out


Columns = Mapping[str, Column | np.ndarray]
