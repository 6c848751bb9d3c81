"""An impression log's outcomes, and those that no weighting could make right."""

import numpy as np
import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.assignment import require_blanks_as_zero
from recreport.inputs.filters import is_blank
from recreport.inputs.formats.sheet import SAMPLE_ROWS
from recreport.inputs.ids import as_text
from recreport.inputs.outcome_codes import (
    refuse_codes_as_clicks,
    refuse_ids_as_outcome,
    refuse_negative_count,
    refuse_reversed_sign,
    refuse_times_as_outcome,
)
from recreport.inputs.response_times import holds_response_dates, holds_response_times, refuse_stand_ins
from recreport.inputs.roles import CLICK, CONVERSION, fold
from recreport.inputs.table import Table
from recreport.logs.impressions import Requests
from recreport.logs.settings import LogStudy

_LEAST_TO_JUDGE = 20


def is_time_of_response(table: Table, name: str) -> bool:
    """Whether a column such as `clicked_at` holds times, and is blank where nothing happened."""
    if fold(name).endswith(("edat", "timestamp")):
        return holds_response_times(table, name)
    kind = table.column(name).type
    return (table.has_text(name) or pa.types.is_temporal(kind)) and holds_response_dates(table, name)


def with_times_as_responses(table: Table, names: list[str]) -> Table:
    for name in names:
        happened = ~is_blank(table.text(name))
        refuse_stand_ins(table, name)
        if happened.all():
            problem = "every row has a time. Keep the items with no response, with it blank"
            table.fail(0, name, problem)
        table = table.with_column(name, pa.array(happened.astype(np.int8)))
    return table


def read_outcome(table: Table, name: str, study: LogStudy) -> np.ndarray:
    refuse_ids_as_outcome(table, name)
    values = table.stored_numbers(name, blanks=True)
    # A `purchase` may be an amount, which is large or refunded.
    is_count = CLICK.has_name(name) or (CONVERSION.has_name(name) and not (values > 1).any())
    # An outcome that is never 0 is left to `refuse_unweighable`, since placement can weight it.
    if is_count and not (np.abs(values) > 0).all():
        refuse_negative_count(table, name, values)
        refuse_codes_as_clicks(table, name, values)
    refuse_reversed_sign(table, name, values)
    refuse_times_as_outcome(table, name, values)
    _refuse_copied_key(table, name, values)
    if values.dtype.kind != "f" or not (is_missing := np.isnan(values)).any():
        return values
    blanks = int(is_missing.sum())
    require_blanks_as_zero(
        study.blank_outcomes,
        name,
        f"In {table.label}, '{name}' is blank {blanks:,} {'time' if blanks == 1 else 'times'}, and weighting "
        "needs every outcome. If blanks were not measured, remove all rows of their requests.",
    )
    return np.where(is_missing, 0.0, values)


def _refuse_copied_key(table: Table, name: str, values: np.ndarray) -> None:
    """A left join of clicks fills in the row's own position or item, which would weight each click."""
    rows = np.flatnonzero(values > 0)[:SAMPLE_ROWS]
    if len(rows) < _LEAST_TO_JUDGE or values[rows].min() == values[rows].max():
        return
    cells = as_text(pa.array(values[rows]))
    for role in ("position", "item"):
        if cells.equals(as_text(table.column(role).take(rows).combine_chunks())):
            raise UserError(
                f"In {table.label}, '{name}' repeats the row's {role}, which cannot be added up. "
                "Export a column that is 1 where there was a response and 0 elsewhere, and compare that."
            )


def refuse_responses_only(table: Table, outcomes: dict[str, np.ndarray]) -> None:
    name, primary = next(iter(outcomes.items()))
    if (primary == 1).all():
        raise UserError(
            f"In {table.label}, '{name}' is 1 on every row. A log needs the items that got no response too."
        )


def refuse_unweighable(table: Table, name: str, outcome: np.ndarray, requests: Requests) -> None:
    """Weights for examination take an outcome to be its item's own, and 0 where nobody looked."""
    if len(outcome) >= _LEAST_TO_JUDGE and outcome.all():
        raise UserError(
            f"In {table.label}, '{name}' is never 0. Write 0 for an item that got no response, "
            "since any other value would be weighted as one."
        )
    low, high = (extreme.reduceat(outcome, requests.offsets[:-1]) for extreme in (np.minimum, np.maximum))
    if (low == high).all() and np.count_nonzero(high[requests.sizes > 1]) >= _LEAST_TO_JUDGE:
        raise UserError(
            f"In {table.label}, '{name}' is the same on all rows of a request, so it seems to be the "
            "request's outcome. Put it on the row of the item that earned it, and 0 on the others."
        )
