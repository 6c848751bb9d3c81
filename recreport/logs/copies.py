"""Impressions that a resend or a join wrote several times."""

import numpy as np
import pyarrow as pa

from recreport.inputs.table import Table


def without_copies(table: Table, outcomes: list[str]) -> Table:
    """Return the table with each set of like rows as one, unless they could be events of their own.

    Without a request id they may be separate visits, and if only responses recur they may be second clicks.
    """
    if "request" not in table or any(map(pa.types.is_nested, table.data.schema.types)):
        return table
    keys = {str(at): column for at, column in enumerate(table.data.columns)}
    numbered = pa.table(keys | {"row": np.arange(len(table))}).unify_dictionaries()
    is_first = np.zeros(len(table), bool)
    is_first[numbered.group_by(list(keys)).aggregate([("row", "min")])["row_min"].to_numpy()] = True
    responded = np.any([np.nan_to_num(table.numbers(name, blanks=True)) for name in outcomes], axis=0)
    return table if responded[~is_first].all() else table.rows_where(is_first)
