"""Tables that are already in Python: pandas, Polars, Arrow and LensKit objects."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.formats.records import column, from_python
from recreport.inputs.formats.sheet import RowPlace, Sheet, held
from recreport.inputs.roles import Schema, fold


def open_frame(label: str, frame: Any, schema: Schema) -> Sheet:
    """Objects are known by what they can do, so that none of their libraries is imported."""
    if hasattr(frame, "reset_index"):
        table = _from_pandas(frame, schema)
    elif hasattr(frame, "interaction_table"):
        table = frame.interaction_table(format="arrow", original_ids=True)
    elif hasattr(frame, "to_arrow"):
        table = frame.to_arrow()
    elif hasattr(frame, "collect"):
        table = frame.collect().to_arrow()
    elif isinstance(frame, Mapping):
        return from_python(label, frame, schema)
    elif hasattr(frame, "__arrow_c_stream__"):
        table = frame
    else:
        raise UserError(
            f"Cannot read a {type(frame).__name__} as a table. Give a file's path or a data frame."
        )
    table = pa.table(table)
    is_unnamed = table.column_names == list(map(str, range(table.num_columns)))
    if is_unnamed and schema.nested and table.num_columns > 4 and _has_own_index(frame):
        raise UserError(
            f"Either the index or the first column of {label} may hold the users. "
            "Choose with `.rename_axis('user')` or `.reset_index(drop=True)`."
        )
    return held(label, table, RowPlace(label, first=0))


def _has_own_index(frame: Any) -> bool:
    """Whether a pandas frame has an index with no name that is more than a count of its rows."""
    return hasattr(frame, "reset_index") and frame.index.names == [None] and not hasattr(frame.index, "step")


def _from_pandas(frame: Any, schema: Schema) -> pa.Table:
    frame = frame.to_frame() if frame.ndim == 1 else frame
    keyless = not schema.known_names & {fold(str(name)) for name in frame.columns}
    if keyless and "id" in schema.known_names and _has_own_index(frame):
        frame = frame.rename_axis("id")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    series = [*((name, frame.index.get_level_values(name)) for name in levels), *frame.items()]
    return pa.table([_from_series(values) for _, values in series], names=[str(name) for name, _ in series])


def _from_series(values: Any) -> pa.Array:
    array = column(values)
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    # pandas's own types, such as months and the bins of `cut`, mean what they print.
    return column(values.astype("string")) if isinstance(kind, pa.BaseExtensionType) else array
