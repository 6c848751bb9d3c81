"""A log whose responses were loaded for fewer days than its impressions."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.origins import Origins
from recreport.inputs.table import Table
from recreport.logs.grouping import Order
from recreport.logs.impressions import Requests

_DAY = 86_400
_LEAST_SHARE = 0.05
_LEAST_DUE = 30
_MOST_REQUESTS = 20_000
"""Times in an unusual spelling are parsed one by one, so a large log is sampled."""


def refuse_silent_days(
    table: Table, dating: Iterable[str], name: str, outcome: np.ndarray, requests: Requests, order: Order
) -> None:
    """Raise if the first or last days have none of the outcome `name`, since they would lower every mean."""
    for column in dating:
        if pa.types.is_nested(table.column(column).type):
            continue
        sample = slice(None, None, len(requests) // _MOST_REQUESTS + 1)
        rows = np.arange(len(table))[order][requests.offsets[:-1][sample]]
        is_read = np.zeros(len(table), bool)
        is_read[rows] = True
        days = Origins(table.rows_where(is_read)).times(column)[rows.argsort().argsort()] // _DAY
        if share := silent_share(days, requests.total(outcome != 0)[sample] > 0, requests.user[sample]):
            raise UserError(
                f"In {table.label}, the first or last days by '{column}' hold {share:.0%} of the requests "
                f"but show no '{name}', as when responses were loaded for fewer days than impressions. "
                f"Load their responses, or remove those days' requests. If '{column}' does not say when an "
                "item was shown, remove it."
            )


def silent_share(days: np.ndarray, responded: np.ndarray, user: np.ndarray) -> float:
    """The share of requests outside the days with responses, or 0 if chance could leave them silent."""
    if np.isnan(days).any() or not responded.any():
        return 0
    is_silent = (days < days[responded].min()) | (days > days[responded].max())
    if is_silent.mean() < _LEAST_SHARE:
        return 0
    # Each user counts once, since a few may make most of the requests or responses.
    _, own = np.unique(user[~is_silent], return_inverse=True)
    rate = (np.bincount(own, responded[~is_silent]) / np.bincount(own)).mean()
    return float(is_silent.mean()) if rate * len(np.unique(user[is_silent])) >= _LEAST_DUE else 0
