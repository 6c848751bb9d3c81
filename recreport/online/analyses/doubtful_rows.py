"""Rows whose outcome may not be what it seems: lost or doubled data, cancelled orders, and failure codes."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.threats.failure_codes import failure_threat
from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.filters import is_blank, plain_spelling
from recreport.inputs.formats.sheet import RowPlace
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.inputs.words import NO
from recreport.online.analyses import recording
from recreport.online.analyses.doubling import REMEDY, doublings
from recreport.online.analyses.outages import outages
from recreport.online.evidence import OnlineExperiment
from recreport.online.logs import Log
from recreport.results import Results, Row, Threat
from recreport.stats.stray_codes import stray_codes

Observer = Callable[[Log], OnlineExperiment]
_UNDONE = "cancell?ed|refunded|returned|voided|charged?_?back"
_FLAG = re.compile(f"(is|was)?(order)?({_UNDONE}|refund)(at|on|date|flag)?")
_AMOUNT = "(amount|value|revenue|usd|eur|gbp)"
_REFUND = re.compile(f"(total)?(refund(s|ed)?{_AMOUNT}+|{_AMOUNT}refunded)")
_STATUS = re.compile("(order|payment|financial|transaction|booking)?(status|state)")
_UNPAID = f"^({_UNDONE}|void|failed|declined)$"
_SALES = ("conversion", "revenue")
_REMEDY = "Set their outcomes to 0, or say why they count under `accept: {cancelled-orders: REASON}`."


def check_doubtful_rows(
    out: Findings,
    experiment: OnlineExperiment,
    log: Log,
    observe: Observer,
    groups: Collection[str],
    *,
    is_steady: bool,
) -> None:
    """Record the threats, each with the differences that the log would give without its doubtful values."""
    measures = dict(zip(log.outcomes, experiment.pooled.measures, strict=True))

    def recheck(changed: dict[str, Floats], log: Log = log) -> list[Row]:
        again = Findings("threats", out.study, Results())
        denominators = {
            name: bottom * ~np.isnan(changed[name]) if name in changed else bottom
            for name, bottom in log.denominators.items()
        }
        pooled = observe(replace(log, outcomes=log.outcomes | changed, denominators=denominators)).pooled
        for name in changed:
            common.add_mean_differences(again, pooled, measures[name])
        return again.results.rows.all()

    found: set[tuple[str, bytes]] = set()
    # What holds for a whole arm need not be said of each of its parts.
    known = {(threat.name, measure) for threat in out.results.threats for measure in threat.measures}
    suspects = () if log.over_time else outages(_without_statuses(log), groups, is_steady=is_steady)
    for finding, lost, arm, rows, kind, remedy in suspects:
        lost = [name for name in lost if (kind, measures[name].name) not in known]
        # Two columns may mark the same rows.
        if lost := [name for name in lost if (name, rows.tobytes()) not in found]:
            found.update((name, rows.tobytes()) for name in lost)
            rechecked = recheck({name: np.where(rows, np.nan, log.outcomes[name]) for name in lost})
            names = [measures[name].name for name in lost]
            out.threaten(Threat(kind, finding, remedy, names, [arm], rechecked=rechecked))

    for finding, arm, halved, mended in doublings(log):
        names, rechecked = [measures[name].name for name in halved], recheck(halved, mended)
        out.threaten(Threat("doubled-counts", finding, REMEDY, names, [arm], rechecked=rechecked))

    for finding, arm, name, alike in recording.recordings(log):
        names, rechecked = [measures[name].name], recheck({name: alike})
        out.threaten(Threat("different-scales", finding, recording.REMEDY, names, [arm], rechecked=rechecked))

    sales = {name: log.outcomes[name] for name in _SALES if name in log.outcomes}
    for column, is_undone in _undone_orders(log.spare) if sales and log.spare else ():
        # A status that mostly marks users who bought nothing is that of their accounts.
        kept = {
            name: np.where(is_undone & (values > 0), 0, values)
            for name, values in sales.items()
            if 2 * np.count_nonzero(values[is_undone] > 0) > np.count_nonzero(is_undone)
        }
        if kept:
            finding = f"'{column}' marks some of the orders that were counted as cancelled or unpaid"
            names = [measures[name].name for name in kept]
            out.threaten(
                Threat("cancelled-orders", finding, _REMEDY, names, log.arms, rechecked=recheck(kept))
            )

    for column, kept in _net_of_refunds(log.spare, sales) if log.spare and "revenue" in sales else ():
        finding = f"'{column}' says that some of the revenue that was counted was paid back"
        remedy = (
            "Subtract the refunds, or if that is done, say so under `accept: {cancelled-orders: REASON}`."
        )
        names = [measures[name].name for name in kept]
        out.threaten(Threat("cancelled-orders", finding, remedy, names, log.arms, rechecked=recheck(kept)))

    for name, values in log.outcomes.items():
        if name not in log.denominators and (codes := stray_codes([values])):
            is_code = np.isin(values, codes)
            arms = [log.arms[at] for at in np.unique(log.arm[is_code])]
            rechecked = recheck({name: np.where(is_code, np.nan, values)})
            out.threaten(replace(failure_threat(measures[name], codes, arms), rechecked=rechecked))


def _net_of_refunds(spare: pa.Table, sales: dict[str, Floats]) -> Iterator[tuple[str, dict[str, Floats]]]:
    """Each column of amounts paid back, with the sales that remain."""
    table, revenue = Table("log", spare, {}, RowPlace("log")), sales["revenue"]
    for column in (name for name in spare.column_names if _REFUND.fullmatch(fold(name))):
        with suppress(UserError):
            refund = np.abs(np.nan_to_num(table.numbers(column, blanks=True)))
            net, is_refunded = revenue - refund, refund > 0
            # Where refunds mostly exceed the revenue, it is already net of them.
            if 2 * np.count_nonzero(net[is_refunded] >= 0) > np.count_nonzero(is_refunded):
                kept = {name: np.where(is_refunded & (net <= 0), 0, one) for name, one in sales.items()}
                yield column, kept | {"revenue": np.where(is_refunded, np.maximum(net, 0), revenue)}


def _without_statuses(log: Log) -> Log:
    """A status may follow from the outcome, so it is no group in which tracking could fail."""
    if not log.spare:
        return log
    return replace(log, spare=log.spare.drop_columns([name for name, _ in _undone_orders(log.spare)]))


def _undone_orders(spare: pa.Table) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Each column that can say that an order was undone, and the rows of which it says so."""
    for name in spare.column_names:
        is_flag, is_status = _FLAG.fullmatch(fold(name)), _STATUS.fullmatch(fold(name))
        if (is_flag or is_status) and not pa.types.is_nested(spare[name].type):
            cells = plain_spelling(spare[name].combine_chunks()).fill_null("")
            if is_flag:
                yield name, ~(is_blank(cells) | np.asarray(pc.is_in(cells, pa.array([*NO, "0.0", "0.00"]))))
            else:
                yield name, np.asarray(pc.match_substring_regex(cells, _UNPAID))
