"""Days or platforms on which one arm's data was not loaded, not tracked, or tracked in another unit."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes
from recreport.inputs.money import names_amount
from recreport.online.analyses.labels import is_trait, labels_of
from recreport.online.evidence import units_in
from recreport.online.logs import Log
from recreport.online.times import DAY, days_since_entry
from recreport.online.totals import totals_of
from recreport.pages.sample_ratio import ALARM
from recreport.stats.allocation import turns_of_arms
from recreport.stats.outages import Tally, silent_parts, sunken_parts
from recreport.stats.units import parts_in_other_units
from recreport.support.arrays import distinct_values

WINDOWS = "uneven-windows"
SAME_WINDOW = "Count each user's outcomes over the same length of time in every arm."
_RELOAD = "Check how it was tracked and loaded there, or leave those rows out of every arm with `where`."


class Outage(NamedTuple):
    finding: str
    outcomes: list[str]
    arm: str
    rows: NDArray[np.bool_]
    """Those of every arm, in the days or groups that one arm lost."""
    threat: str = "lost-data"
    remedy: str = _RELOAD


def outages(log: Log, groups: Collection[str], *, is_steady: bool) -> Iterator[Outage]:
    """Find them by day, and by each column with few values. Only the study's `groups` must hold every arm.

    Unless the split `is_steady`, an arm may well have far fewer rows on some days.
    """
    # How many users each arm takes in on a day is left to the check of the split.
    has_days = log.day_of_row is not None
    for column, part in _partitions(log):
        needs_rows = (
            column in groups if column else has_days and turns_of_arms(part, log.arm, log.user) is None
        )
        found = [*_outages_by(log, part, column, needs_rows), *_other_units(log, part, column)]
        if column is None and is_steady:
            # A shorter window also empties an arm's last days, but leaving those out does not mend it.
            found += _cut_windows(log)
        yield from found
        # Tracking goes by day and platform. In any other group, an arm may well double an outcome.
        if column is None or is_trait(column):
            explained = {name for outage in found for name in outage.outcomes}
            unexplained = [name for name in log.outcomes if name not in explained]
            yield from _dips(
                log, part, column, unexplained, counts_rows=is_steady and (has_days or bool(column))
            )


def _partitions(log: Log) -> Iterator[tuple[str | None, Codes]]:
    if log.day_of_row is not None:
        yield None, np.unique(log.day_of_row, return_inverse=True)[1]
    elif log.entered is not None:
        yield None, np.unique(log.entered // DAY, return_inverse=True)[1]
    yield from labels_of(log)


def _outages_by(log: Log, part: Codes, column: str | None, needs_rows: bool) -> Iterator[Outage]:
    parts, arms = int(part.max()) + 1, len(log.arms)
    cell = log.arm.astype(np.int64) * parts + part

    def users(rows: NDArray[np.bool_]) -> Codes:
        own: Codes = cell[rows]
        if log.user is not None and len(own):
            own = distinct_values(log.user[rows].astype(np.int64) * arms * parts + own) % (arms * parts)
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


def _cut_windows(log: Log) -> Iterator[Outage]:
    """Where users enter on different days, a shorter window shows only in the days since each one's entry."""
    if log.user is None or log.entered is None or log.day_of_row is None:
        return
    since = days_since_entry(log.user, log.entered, log.day_of_row)
    for outage in _outages_by(log, since, None, needs_rows=True):
        # An arm may well bring users back on one day, as with a reminder. A window ends for good.
        last = int(since[~outage.rows].max())
        if 2 * np.count_nonzero(since > last) > outage.rows.sum():
            # A window that starts at a time of day also cuts its last day short.
            is_late = since >= max(last, 1) if (log.entered % DAY).any() else since > last
            finding = (
                f"the records of {outage.arm} stop sooner after a user's entry than those of the rest, "
                "as when it was observed for less time"
            )
            yield Outage(finding, outage.outcomes, outage.arm, is_late, WINDOWS, SAME_WINDOW)


def _dips(
    log: Log, part: Codes, column: str | None, outcomes: list[str], *, counts_rows: bool
) -> Iterator[Outage]:
    """Find the parts in which an arm has some of an outcome or of its rows, but under half of its due."""
    if not outcomes:
        return
    parts, arms = int(part.max()) + 1, len(log.arms)
    cell = log.arm.astype(np.int64) * parts + part
    member, unit = units_in(log, cell)
    tests = [
        (f"'{name}'", [name], *totals_of(log, name, unit)[1:])
        for name in outcomes
        if not (log.outcomes[name] < 0).any()
    ]
    tallies = [
        (what, own, Tally.of(top, bottom, cell[member], arms, parts)) for what, own, top, bottom in tests
    ]
    if counts_rows:
        rows = np.bincount(unit).astype(np.float64)
        tally = Tally.of(rows, np.ones_like(rows), cell[member], arms, parts)
        if column is None:
            # Those who have no row on a day count too, so the rows are out of all of an arm's users.
            users = np.bincount(log.arm[units_in(log, log.arm)[0]])[:, None]
            squares = np.bincount(cell[member], rows**2, arms * parts).reshape(arms, parts)
            tally = Tally(tally.total, np.broadcast_to(users, squares.shape), squares)
        tallies.append(("rows", outcomes, tally))
    for what, own, tally in tallies:
        for at, arm in enumerate(log.arms):
            if (is_sunken := sunken_parts(tally, at, ALARM / arms)).any():
                finding = (
                    f"{arm} has under half of the expected {what} {_where(is_sunken, column)}, "
                    "unlike the rest of the log, as when tracking fails"
                )
                yield Outage(finding, own, arm, is_sunken[part])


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
