"""Numbers as a reader sees them. Digits follow the width of the interval."""

import math
from collections.abc import Iterable
from statistics import median
from typing import Literal

from recreport.results import Row

Style = Literal["number", "signed", "percent", "points", "change", "count", "p", "scientific"]
"""A "change" is a signed percentage, and "points" a signed difference of percentages."""
UNDEFINED = "–"
_MOST_DIGITS = 7
_NOISE = 1e-13


def digits_for(rows: Iterable[Row], style: Style = "number") -> int:
    """Decimal places that show these rows' typical interval, or without any, three significant digits."""
    rows = list(rows)
    scale = 100 if style in ("percent", "points", "change") else 1
    if widths := [row.high - row.low for row in rows if _NOISE < row.high - row.low < math.inf]:
        step = median(widths) / (8 if scale == 1 else 3)
    elif sizes := [abs(row.value) for row in rows if _NOISE < abs(row.value) < math.inf]:
        step = median(sizes) / (100 if scale == 1 else 10)
    else:
        return 3 if scale == 1 else 0
    return min(max(math.ceil(-math.log10(step * scale)), 0), _MOST_DIGITS if scale == 1 else 3)


def show(value: float | None, style: Style = "number", digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if style == "p":
        return _p_value(value)
    if style == "count":
        return f"{value:,.0f}"
    if style == "scientific":
        mantissa, exponent = f"{value:.2e}".split("e")
        return f"{mantissa}e{int(exponent)}".replace("-", "−") if value else "0"
    sign = "+" if style in ("signed", "points", "change") and value else ""
    scaled = value * 100 if style in ("percent", "points", "change") else abs(value) if value == 0 else value
    text = f"{scaled:{sign},.{digits}f}".replace("-", "−")
    if style == "percent" and 0 < value < 1 and float(text) in (0, 100):
        # "0%" and "100%" would claim nobody and everybody.
        step = 10.0**-digits
        return f"<{step:.{digits}f}%" if value < 0.5 else f">{100 - step:.{digits}f}%"
    if style == "percent" and not text.strip("−0."):
        text = text.lstrip("−")
    return text + "%" * (style in ("percent", "change"))


def _p_value(p: float) -> str:
    if 0.0495 <= p < 0.05:
        # Rounded, it would seem to miss the usual threshold that it passes.
        return f"{math.floor(p * 1e4) / 1e4:.4f}"
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def value_of(row: Row | float | None, style: Style = "number", digits: int | None = None) -> str:
    if not isinstance(row, Row):
        row = Row("", "", "", value=math.nan if row is None else row)
    return show(row.value, style, digits_for([row], style) if digits is None else digits)


def interval_of(row: Row, style: Style = "number", digits: int | None = None) -> str:
    """Empty where the row has no interval."""
    if math.isnan(row.low) and math.isnan(row.high):
        return ""
    digits = digits_for([row], style) if digits is None else digits
    return " to ".join(show(bound, style, digits) for bound in (row.low, row.high))


def value_with_interval(row: Row, style: Style = "number", digits: int | None = None) -> str:
    """Such as '+0.006 (−0.000 to +0.012)'."""
    return f"{value_of(row, style, digits)} ({interval_of(row, style, digits) or 'no interval'})"


def p_statement(row: Row | float) -> str:
    text = value_of(row, "p")
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
