"""Days or platforms on which one arm's data was not loaded, not tracked, or tracked in another unit."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes
from recreport.inputs.ids import encode
from recreport.inputs.money import names_amount
from recreport.online.logs import Log
from recreport.online.times import DAY
from recreport.pages.sample_ratio import ALARM
from recreport.stats.outages import silent_parts
from recreport.stats.units import parts_in_other_units
from recreport.support.arrays import distinct_codes

_MOST_VALUES = 50


class Outage(NamedTuple):
    finding: str
    outcomes: list[str]
    arm: str
    rows: NDArray[np.bool_]
    """Those of every arm, in the days or groups that one arm lost."""
    threat: str = "lost-data"


def outages(log: Log, groups: Collection[str]) -> Iterator[Outage]:
    """Find them by day, and by each column with few values. Only the study's `groups` must hold every arm."""
    for column, part in _partitions(log):
        yield from _outages_by(log, part, column, column is None or column in groups)
        yield from _other_units(log, part, column)
    if log.day_of_row is None and log.entered is not None:
        yield from _other_units(log, np.unique(log.entered // DAY, return_inverse=True)[1], None)


def _partitions(log: Log) -> Iterator[tuple[str | None, Codes]]:
    if log.day_of_row is not None:
        yield None, np.unique(log.day_of_row, return_inverse=True)[1]
    yield from labels_of(log)


def labels_of(log: Log, is_wanted: Callable[[str], bool] = bool) -> Iterator[tuple[str, Codes]]:
    """Yield each column of the log or of its users that has few values, with a code for each row."""
    for name, column in (log.spare_columns | log.attributes).items():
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
    tests = (
        [("has hardly any rows", list(log.outcomes), present, np.ones_like(present))] if needs_rows else []
    )
    for name, values in log.outcomes.items():
        measured = users(~is_blank) if (is_blank := np.isnan(values)).any() else present
        tests.append((f"records hardly any '{name}'", [name], users(np.nan_to_num(values) != 0), measured))
        if 2 * np.count_nonzero(is_zero := values == 0) > len(values):
            tests.append((f"has hardly any rows without '{name}'", [name], users(is_zero), measured))
    for fault, outcomes, *tables in tests:
        for at, arm in enumerate(log.arms):
            counts, sizes = (np.array([one[at], one.sum(axis=0) - one[at]]) for one in tables)
            is_silent = silent_parts(counts, sizes, ALARM / arms, is_ordered=column is None)
            if is_silent.any():
                finding = f"{arm} {fault} {_where(is_silent, column)}, unlike the rest of the log"
                yield Outage(finding, outcomes, arm, is_silent[part])


def _other_units(log: Log, part: Codes, column: str | None) -> Iterator[Outage]:
    for name in filter(names_amount, log.outcomes):
        for at, arm in enumerate(log.arms):
            is_apart = parts_in_other_units(log.outcomes[name], part, log.arm == at)
            if is_apart.any():
                finding = (
                    f"'{name}' is many times as high for {arm} as for the rest {_where(is_apart, column)}, "
                    "as when it is in cents or another currency"
                )
                yield Outage(finding, [name], arm, is_apart[part], "different-scales")


def _where(is_found: NDArray[np.bool_], column: str | None) -> str:
    count = is_found.sum()
    return f"for {count} of the values of '{column}'" if column else f"on {count} of the days"
