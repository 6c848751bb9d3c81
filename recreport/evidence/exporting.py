"""Observations as tables with user ids. These are private, and leave a build only on request."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from recreport.data import Floats, Scenario, ScoredUnits, Truth
from recreport.results import write_csv


def per_user_table(
    user_ids: pa.Array | None,
    scenarios: Mapping[Scenario, Truth | ScoredUnits],
    values: Mapping[tuple[str, str], Floats],
) -> pa.Table:
    """A row for each system and request, and a column for each measure: what `scores:` reads."""
    units: Sequence[Truth | ScoredUnits] = list(scenarios.values())
    user = np.concatenate([part.user for part in units])
    keys = {"user": pa.array(user + 1) if user_ids is None else user_ids.take(user)}
    if units[0].request_ids is not None:
        keys["request"] = pa.concat_arrays([part.request_ids for part in units])
    parts = [scenario.parts for scenario in scenarios]
    if any(parts):
        scenario = np.repeat(np.arange(len(units)), [len(part.user) for part in units])
        keys |= {kind: pa.array([part[kind] for part in parts]).take(scenario) for kind in parts[0]}
    return pa.concat_tables(
        pa.table(
            {"system": pa.repeat(system, len(user)), **keys}
            | {measure: column for (owner, measure), column in values.items() if owner == system}
        )
        for system in dict.fromkeys(system for system, _ in values)
    )


def write_table(table: pa.Table, file: Path) -> None:
    batches = (batch.to_pydict().values() for batch in table.to_batches(65_536))
    write_csv(file, table.column_names, (line for columns in batches for line in zip(*columns, strict=True)))
