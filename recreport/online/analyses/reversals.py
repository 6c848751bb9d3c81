"""Effects that turn round during an experiment, as when a novelty wears off."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.analyses.clusters import differences_in
from recreport.analyses.findings import Findings
from recreport.errors import UserError
from recreport.evidence.observations import Observations
from recreport.evidence.period_order import refuse_misordered
from recreport.inputs.formats.sheet import RowPlace
from recreport.inputs.period_columns import names_period
from recreport.inputs.scenarios import scenario_codes
from recreport.inputs.table import Table
from recreport.online.evidence import OnlineExperiment
from recreport.online.logs import Log
from recreport.online.times import days_since_entry
from recreport.online.totals import totals_of, with_caps
from recreport.results import SOME, Row, Threat

THREAT = "reversing-effect"
_REMEDY = (
    "Run the experiment until the effect settles, and judge it by the later days. "
    f"If only the whole period matters, say so under `accept: {{{THREAT}: REASON}}`."
)
_EARLY_SHARES = (1 / 2, 3 / 4)
# At 95%, the several looks at a gain that merely ended would too often find a loss.
_CONFIDENCE = 0.99


def check_reversals(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat for each difference that is clear one way at first, and clear the other way later."""
    rows = out.rows("mean-difference", measure=[one.name for one in experiment.pooled.measures], versus=SOME)
    unturned = {_key(row): row for row in rows}
    log = with_caps(log, experiment.unit)[0]
    for when, is_late in _later_parts(log):
        later, early = differences_in(out, _during(experiment, log, is_late)), None
        for late in (row for row in later if row.statistic == "mean-difference"):
            whole = unturned.get(_key(late))
            if whole is None or _side(late) in (0, _side(whole)):
                continue
            early = early or differences_in(out, _during(experiment, log, ~is_late))
            if any(_key(row) == _key(late) and _side(row) == -_side(late) for row in early):
                del unturned[_key(late)]
                first, then = ("higher", "lower") if _side(late) < 0 else ("lower", "higher")
                finding = (
                    f"{out.results.measures[late.measure].label} is clearly {first} for {late.system} than "
                    f"for {late.versus} at first, but clearly {then} {when}"
                )
                pair = [late.system, late.versus]
                out.threaten(
                    Threat(THREAT, finding, _REMEDY, [late.measure], pair, only_between=True, rechecked=later)
                )


def _later_parts(log: Log) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """The days that hold about the last half and quarter of the rows, by the calendar and by users' stays."""
    clocks = dict(_periods(log)) if log.day_of_row is None else {"in the later days": log.day_of_row}
    if log.day_of_row is not None and log.user is not None and log.entered is not None:
        since = days_since_entry(log.user, log.entered, log.day_of_row)
        clocks["once users have had it for longer"] = since.astype(np.float64)
    for when, day in clocks.items():
        days, counts = np.unique(day, return_counts=True)
        if len(days) > 1:
            before = np.cumsum(counts)[:-1] / len(day)
            for last in sorted({days[np.abs(before - share).argmin()] for share in _EARLY_SHARES}):
                yield when, day > last


def _periods(log: Log) -> Iterator[tuple[str, NDArray[np.float64]]]:
    """A log that was summed by week or month has no days, but its periods may have an order."""
    for name, column in log.spare_columns.items():
        if names_period(name) and not log.over_time:
            with suppress(UserError):
                table = Table("log", pa.table({name: column}), {"period": name}, RowPlace("log"))
                periods, codes = scenario_codes(table)
                refuse_misordered([one.period for one in periods])
                yield "in the later periods", codes.astype(np.float64)
                return


def _during(experiment: OnlineExperiment, log: Log, rows: NDArray[np.bool_]) -> Observations:
    """The outcomes of these rows alone."""
    part = replace(
        log,
        outcomes={name: np.where(rows, values, np.nan) for name, values in log.outcomes.items()},
        denominators={name: bottom * rows for name, bottom in log.denominators.items()},
    )
    users_recur, totals = len(experiment.unit) > len(experiment.arm), []
    for name, whole in zip(log.outcomes, experiment.totals, strict=True):
        _, top, bottom = totals_of(part, name, experiment.unit)
        # An arm may change who comes back, so a user who stayed away still counts in a total for each user.
        is_per_user = users_recur and np.isin(whole.bottom, (0, 1)).all()
        totals.append(whole._replace(top=top, bottom=whole.bottom if is_per_user else bottom))
    during = experiment.observations_of(totals, {})
    return replace(during, design=replace(during.design, confidence=_CONFIDENCE))


def _key(row: Row) -> tuple[str, ...]:
    return row.measure, row.statistic, row.system, row.versus


def _side(row: Row) -> int:
    """The side of zero that an interval lies on, or 0."""
    return int(row.low > 0) - int(row.high < 0)
