"""Lay stored results out as a table: one line for each given row, one look-up for each column."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from recreport.render.numbers import UNDEFINED, Style, digits_for, interval_of, show, value_with_interval
from recreport.render.tables.model import Cell, Table
from recreport.render.tables.sparkline import sparklines
from recreport.render.theme import Theme
from recreport.results import KEYS, Results, Row

_HEADERS = {"pair": "Comparison", "versus": "Against"}
_LONG_NAME = 20
Shows = Literal["estimate", "value", "n", "sparkline", "text"]


@dataclass(frozen=True)
class Column:
    """Shows, for each line's row, the stored row that differs from it only in `keys`."""

    header: str
    keys: dict[str, str] = field(default_factory=dict)
    style: Style = "number"
    shows: Shows = "estimate"
    """An estimate is the value with its interval."""
    texts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For "text": the words for each group and system."""
    digits: int | None = None
    like: str | None = None
    """Take the digits of this statistic."""
    best: bool = False
    """Set the best value in bold, by the measure's direction."""
    mark: Mapping[str, str] | None = None
    """Keys, relative to the cell's row, of the claim that earns the cell a star when clear; see `OWN`."""

    @property
    def statistics(self) -> list[str]:
        """Those that the column looks up."""
        named = self.keys.get("statistic"), self.like, (self.mark or {}).get("statistic")
        return [name for name in named if name]


OWN: Mapping[str, str] = {}
"""As a column's `mark`: the cell's own claim."""


def column(
    header: str,
    statistic: str | None = None,
    *,
    style: Style = "number",
    shows: Shows = "estimate",
    texts: Mapping[str, Mapping[str, str]] | None = None,
    digits: int | None = None,
    like: str | None = None,
    best: bool = False,
    mark: Mapping[str, str] | None = None,
    **keys: str,
) -> Column:
    """A `Column`, whose keys are `statistic` and any of measure, system, versus, group and scenario."""
    if unknown := keys.keys() - KEYS:
        raise TypeError(f"a column has no option {unknown.pop()!r}")
    keys |= {"statistic": statistic} if statistic else {}
    return Column(header, keys, style, shows, texts or {}, digits, like, best, mark)


def results_table(
    results: Results,
    theme: Theme,
    id: str,
    rows: Sequence[Row],
    by: Sequence[str] | dict[str, str],
    columns: Sequence[Column],
    caption: str,
    same_digits: bool = False,
) -> Table:
    """`by` names the keys that label a line, or maps them to headers. Columns with no result are dropped.

    With `same_digits`, plain and signed numbers all take the digits of the first such column.
    """
    if not isinstance(by, dict):
        by = {key: _HEADERS.get(key, key.capitalize()) for key in by}
    if len(by) > 1 and len(theme.looks) == 1:
        # A study's only system needs no column.
        by = {key: header for key, header in by.items() if key != "system"}
    filled = [_names(theme, header, rows, key) for key, header in by.items()]
    shared_digits, text_columns = None, len(by)
    for spec in columns:
        if spec.shows == "sparkline":
            drawn = sparklines(results, theme, [row._replace(**spec.keys) for row in rows])  # type: ignore[arg-type]
            cells = [Cell(sparkline=line) for line in drawn] if any(drawn) else []
        elif spec.shows == "text":
            cells = [Cell(spec.texts[row.group][row.system]) for row in rows]
            text_columns += 1
        else:
            found = [results.rows.get(row, **spec.keys) for row in rows]
            guides = [results.rows.get(row, statistic=spec.like) for row in rows] if spec.like else found
            digits = digits_for(filter(None, guides), spec.style) if spec.digits is None else spec.digits
            if (
                same_digits
                and spec.digits is None
                and spec.shows != "n"
                and spec.style in ("number", "signed")
            ):
                digits = shared_digits = digits if shared_digits is None else shared_digits
            cells = _cells(results, found, replace(spec, digits=digits)) if any(found) else []
        if cells:
            filled.append((spec.header, cells))
    lines = [list(line) for line in zip(*(cells for _, cells in filled), strict=True)]
    return Table(id, caption, [header for header, _ in filled], lines, text_columns)


def _names(theme: Theme, header: str, rows: Sequence[Row], key: str) -> tuple[str, list[Cell]]:
    """What every line would repeat goes in the header: the groups' attribute, or a long baseline."""
    names = [theme.name(row, key) for row in rows]
    attribute, versus = theme.name(rows[0], "grouping"), rows[0].versus
    alike = all("=" in row.group and theme.name(row, "grouping") == attribute for row in rows)
    if key == "group" and alike and header in ("Group", "Provider"):
        header = attribute if header == "Group" else header
        names = [theme.name(row, "level") for row in rows]
    elif key == "pair" and len(versus) > _LONG_NAME and all(row.versus == versus for row in rows):
        header, names = f"Against {versus}", [row.system for row in rows]
    return header, [Cell(name) for name in names]


def _cells(results: Results, rows: list[Row | None], spec: Column) -> list[Cell]:
    spoilt = [row for row in rows if row and results.is_spoilt(row)]
    best = _best_value(results, [row for row in rows if row]) if spec.best and not spoilt else None

    constants = {mean[1:7] for mean in results.constants}

    def cell(row: Row | None) -> Cell:
        if row is None:
            return Cell(UNDEFINED)
        if spec.shows == "n":
            return Cell.of(show(row.n, "count"))
        if row in spoilt:
            return Cell(UNDEFINED, "may hold failures")
        test = results.rows.get(row, **spec.mark) if spec.mark is not None else None
        note = interval_of(row, spec.style, spec.digits) if spec.shows == "estimate" else ""
        # A constant's interval only allows for unseen values, and a reader would take it for a spread.
        is_constant = row._replace(statistic="mean")[1:7] in constants
        note = "" if is_constant else note
        return Cell(
            show(row.value, spec.style, spec.digits or 0),
            note,
            marked=test is not None and results.is_clear(test),
            strong=row.value == best,
            values=value_with_interval(row, spec.style).values[: 3 if note else 1],
        )

    return [cell(row) for row in rows]


def _best_value(results: Results, rows: list[Row]) -> float | None:
    values = {row.value for row in rows if not math.isnan(row.value)}
    measure = results.measures.get(rows[0].measure)
    if len(values) < 2 or measure is None or measure.higher_is_better is None:
        return None
    return max(values) if measure.higher_is_better else min(values)


def text_table(
    id: str,
    header: Sequence[str],
    lines: Sequence[Sequence[object]],
    caption: str,
    text_columns: int | None = None,
) -> Table:
    """A table of words, numbers and cells. Numbers that `render.numbers` printed download as numbers."""
    cells = [[Cell.of(value) for value in line] for line in lines]
    return Table(id, caption, list(header), cells, text_columns or len(header))
