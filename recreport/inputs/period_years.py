"""Periods such as `Q4` and `Q1`, whose year stands in a column of its own."""

import re

import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.ids import as_text
from recreport.inputs.roles import fold

_YEAR = re.compile(r"(?:fiscal|financial|calendar|iso|period|report|reporting|event)?(?:year|yr)|fy")
_NUMBERED = re.compile(r"\D*(\d{1,2})(?:\.0)?")


def names_year(column: str) -> bool:
    return bool(_YEAR.fullmatch(fold(column)))


def refuse_year_apart(data: pa.Table, label: str) -> None:
    """Raise if the years, in the first of two columns, show that the highest period is not the latest."""
    if any(map(pa.types.is_nested, data.schema.types)):
        return
    texts = pa.table([as_text(column.combine_chunks()) for column in data.columns], ["year", "period"])
    pairs = texts.drop_null().group_by(texts.column_names).aggregate([]).to_pylist()
    dated = {
        (pair["year"], int(found[1])) for pair in pairs if (found := _NUMBERED.fullmatch(pair["period"]))
    }
    parts = {part for _, part in dated}
    # An item's year of release takes many values in each period.
    if len(pairs) == len(dated) < 2 * len(parts) and max(dated)[1] != max(parts):
        year, period = data.column_names
        raise UserError(
            f"{label}: by '{year}', the periods in '{period}' run over a new year, so the highest is not the "
            f"latest. Write each with its year, as in '2026-01'. If '{year}' is not theirs, rename it."
        )
