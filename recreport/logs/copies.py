"""Impressions that a resend or a join wrote several times."""

import numpy as np
import pyarrow as pa

from recreport.inputs.table import Table, first_of_each


def without_copies(table: Table, outcomes: list[str]) -> Table:
    """Return the table with each set of like rows as one, unless they could be events of their own.

    Without a request id they may be separate visits, and if only responses recur they may be second clicks.
    """
    if "request" not in table or any(map(pa.types.is_nested, table.data.schema.types)):
        return table
    is_first = np.zeros(len(table), bool)
    is_first[first_of_each(table.data.columns, len(table))] = True
    responded = np.any([np.nan_to_num(table.numbers(name, blanks=True)) for name in outcomes], axis=0)
    return table if responded[~is_first].all() else table.rows_where(is_first)
