"""A log with a row for each measure, as Tableau's Measure Names and Measure Values give it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.describing import is_index
from recreport.inputs.filters import FILLED
from recreport.inputs.formats.sheet import Sheet, held
from recreport.inputs.ids import encode
from recreport.inputs.roles import Role, fold
from recreport.inputs.table import read_columns
from recreport.study import Source

METRIC = Role(
    "metric",
    ("metric_name", "metric_key", "metric_id", "measure", "measure_name", "measure_names", "kpi", "variable"),
)
_VALUE = Role("value", ("measure_values", "measure_value", "metric_value", "kpi_value"))
_MOST_MEASURES = 50


def unmelted(sheet: Sheet, source: Source) -> Sheet:
    """Return the sheet with a column for each measure, if other columns say which rows go together."""
    found = [[name for name in sheet.names if role.has_name(name)] for role in (METRIC, _VALUE)]
    if any(len(names) != 1 for names in found):
        return sheet
    (metric,), (value,) = found
    is_one = any(fold(name) == fold(metric) and FILLED in kept for name, kept in source.where.items())
    if is_one or fold(value) in map(fold, source.columns.values()):
        return sheet
    table = read_columns(sheet, {}, sheet.names)
    keys = [name for name in sheet.names if name not in (metric, value) and not is_index(name)]
    if any(map(pa.types.is_nested, table.data.schema.types)):
        return sheet
    names = table.text(metric)
    measures = pc.unique(names).to_pylist()
    if not 1 < len(measures) <= _MOST_MEASURES or {None, *keys} & {*measures}:
        return sheet
    key = np.zeros(len(table), np.int64)
    for name in keys:
        cells = encode(table.data[name].combine_chunks())
        key = np.unique(key * len(cells.dictionary) + np.asarray(cells.indices), return_inverse=True)[1]
    first = np.unique(key, return_index=True)[1]
    rows = np.full((len(measures), len(first)), -1)
    rows[np.asarray(pc.index_in(names, pa.array(measures, names.type))), key] = np.arange(len(table))
    # Where a measure recurs, or most rows stand alone, the rows are events and no table turned on its side.
    if np.count_nonzero(rows >= 0) < len(table) or np.median(np.bincount(key)) < 2:
        return sheet
    rows, first = rows[:, first.argsort()], np.sort(first)
    wide = table.data.select(keys).take(first)
    for name, own in zip(measures, rows, strict=True):
        wide = wide.append_column(name, table.data[value].take(pa.array(own, mask=own < 0)))
    turned = held(sheet.label, wide, lambda row: table.place(int(first[row])))
    return replace(turned, remarks=[*sheet.remarks, f"each value of {metric} is a column"])
