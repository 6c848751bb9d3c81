"""Questions on which rows count, whose answer must not take a whole system away unnoticed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.filters import meets, plain_spelling
from recreport.inputs.roles import listed
from recreport.inputs.table import Table
from recreport.study import Source


def ask_which_rows(
    cause: str, table: Table, source: Source, name: str, cells: pa.Array, options: Mapping[str, Sequence[str]]
) -> UserError:
    """Offer each choice of the values in the column `name`, whose `cells` go with the table's rows."""
    columns = [table.text(role) for role in ("system", "first", "second") if role in table]

    def systems(rows: np.ndarray) -> set[str]:
        return {one for column in columns for one in pc.unique(column.filter(rows)).drop_null().to_pylist()}

    everyone = systems(np.ones(len(table), bool))
    readings: dict[str, dict[str, Any]] = {}
    for meaning, values in options.items():
        kept = systems(meets(plain_spelling(cells), values))
        if lost := listed(sorted(everyone - kept)):
            if len(kept) < 2:
                continue
            meaning = f"{meaning}, and compare only {listed(sorted(kept))}, without {lost}"
        readings[meaning] = {"where": {name: values}}
    # While another choice leaves rows out, the one that was dropped is only its opposite.
    if len(readings) < min(2, len(options)):
        cause += " To leave them out would leave no two systems to compare, so collect them again."
    return ask(cause, readings, source)
