"""Data that one arm lost: a day that was not loaded, or a platform on which an outcome was not tracked."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes
from recreport.inputs.ids import encode
from recreport.online.logs import Log
from recreport.pages.sample_ratio import ALARM
from recreport.stats.outages import silent_parts
from recreport.support.arrays import distinct_codes

_MOST_VALUES = 50


class Outage(NamedTuple):
    finding: str
    outcomes: list[str]
    arm: str
    rows: NDArray[np.bool_]
    """Those of every arm, in the days or groups that one arm lost."""


def outages(log: Log, groups: Collection[str]) -> Iterator[Outage]:
    """Find them by day, and by each column with few values. Only the study's `groups` must hold every arm."""
    if log.day_of_row is not None:
        yield from _outages_by(log, np.unique(log.day_of_row, return_inverse=True)[1], None, True)
    for name, part in labels_of(log):
        yield from _outages_by(log, part, name, name in groups)


def labels_of(log: Log, is_wanted: Callable[[str], bool] = bool) -> Iterator[tuple[str, Codes]]:
    """Yield each column of the log or of its users that has few values, with a code for each row."""
    spare = dict(zip(log.spare.column_names, log.spare.columns, strict=True)) if log.spare else {}
    for name, column in (spare | log.attributes).items():
        is_label = not (pa.types.is_nested(column.type) or pa.types.is_temporal(column.type))
        if is_wanted(name) and is_label and len(column) and not pa.types.is_null(column.type):
            cells = encode(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)
            if 1 < len(cells.dictionary) <= _MOST_VALUES:
                yield name, np.asarray(cells.indices)


def _outages_by(log: Log, part: Codes, column: str | None, needs_rows: bool) -> Iterator[Outage]:
    parts, arms = int(part.max()) + 1, len(log.arms)
    cell = log.arm.astype(np.int64) * parts + part

    def users(rows: NDArray[np.bool_]) -> Codes:
        own: Codes = cell[rows]
        if log.user is not None and len(own):
            own = distinct_codes(log.user[rows].astype(np.int64) * arms * parts + own) % (arms * parts)
        return np.bincount(own, minlength=arms * parts).reshape(arms, parts)

    present = users(np.ones(len(cell), bool))
    tests = [("rows", list(log.outcomes), present, np.ones_like(present))] if needs_rows else []
    for name, values in log.outcomes.items():
        measured = users(~is_blank) if (is_blank := np.isnan(values)).any() else present
        tests.append((name, [name], users(np.nan_to_num(values) != 0), measured))
    for what, outcomes, *tables in tests:
        for at, arm in enumerate(log.arms):
            counts, sizes = (np.array([one[at], one.sum(axis=0) - one[at]]) for one in tables)
            is_silent = silent_parts(counts, sizes, ALARM / arms, is_ordered=column is None)
            if lost := int(is_silent.sum()):
                where = f"for {lost} of the values of '{column}'" if column else f"on {lost} of the days"
                fault = "has hardly any rows" if tables[0] is present else f"records hardly any '{what}'"
                finding = f"{arm} {fault} {where}, unlike the rest of the log"
                yield Outage(finding, outcomes, arm, is_silent[part])
