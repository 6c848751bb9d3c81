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
_MOST_DIGITS_FOR_A_SIGN = 3
_LEAST_PLAIN_EXPONENT = -4
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class NumberText(str):
    """A number as printed, which a table can still sort and download at full precision."""

    values: tuple[float, ...] = ()
    """The value, and its bounds if those are printed too. "8%" is 0.08, while 8 points are 8."""

    @staticmethod
    def of(text: str, style: Style, *values: float) -> "NumberText":
        """Return `text` with the stored `values` that it prints in this style."""
        printed = NumberText(text)
        printed.values = tuple(value * 100 if style == "points" else value for value in values)
        return printed


def digits_for(rows: Iterable[Row], style: Style = "number") -> int:
    """Decimal places that show these rows' typical interval, or without any, three significant digits."""
    rows = list(rows)
    scale = 100 if style in ("percent", "points", "change") else 1
    # An interval from 0 to 1 says nothing of how precise the other rows are.
    bounded = [row for row in rows if (row.low, row.high) != (0, 1)]
    if widths := [row.high - row.low for row in bounded if _NOISE < row.high - row.low < math.inf]:
        step = median(widths) / (8 if scale == 1 else 3)
    elif sizes := [abs(row.value) for row in rows if _NOISE < abs(row.value) < math.inf]:
        step = median(sizes) / (100 if scale == 1 else 10)
    else:
        return 3 if scale == 1 else 0
    return min(max(math.ceil(-math.log10(step * scale)), 0), _MOST_DIGITS if scale == 1 else 3)


def show(value: float | None, style: Style = "number", digits: int = 3) -> NumberText:
    """Return a number as printed. One that rounds to zero has no sign."""
    if value is None or math.isnan(value):
        return NumberText(UNDEFINED)
    return NumberText.of(_printed(value, style, digits), style, value)


def _printed(value: float, style: Style, digits: int) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if style == "p":
        return _p_value(value)
    if style == "count":
        return f"{value:z,.0f}"
    if style == "scientific":
        return _three_significant(value).replace("-", "−")
    scaled = value * 100 if style in ("percent", "points", "change") else value
    sign = "+" if style in ("signed", "points", "change") and round(scaled, digits) else ""
    text = f"{scaled:{sign}z,.{digits}f}".replace("-", "−")
    if style == "percent" and 0 < value < 1 and float(text) in (0, 100):
        # "0%" and "100%" would claim nobody and everybody.
        step = 10.0**-digits
        return f"<{step:.{digits}f}%" if value < 0.5 else f">{100 - step:.{digits}f}%"
    return text + "%" * (style in ("percent", "change"))


def _three_significant(value: float) -> str:
    """Such as 0.0576, or 5.76×10⁻⁷ where the zeros would have to be counted."""
    mantissa, power = f"{value:.2e}".split("e")
    if (exponent := int(power)) < _LEAST_PLAIN_EXPONENT:
        return f"{mantissa}×10{str(exponent).translate(_SUPERSCRIPTS)}"
    return f"{value:,.{max(2 - exponent, 0)}f}" if value else "0"


def _bound(value: float, style: Style, digits: int) -> str:
    """A bound's side of zero decides how its interval reads, so it gets the digits that show that."""
    if style in ("number", "signed", "points", "change") and math.isfinite(value):
        scaled = value * 100 if style in ("points", "change") else value
        finer = range(digits, digits + _MOST_DIGITS_FOR_A_SIGN + 1)
        if style != "number" or value < 0:
            digits = next((places for places in finer if round(scaled, places)), digits)
    return show(value, style, digits)


def _p_value(p: float) -> str:
    if 0.0495 <= p < 0.05:
        # Rounded, it would seem to miss the usual threshold that it passes.
        return f"{math.floor(p * 1e4) / 1e4:.4f}"
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def value_of(row: Row | float | None, style: Style = "number", digits: int | None = None) -> NumberText:
    if not isinstance(row, Row):
        row = Row("", "", "", value=math.nan if row is None else row)
    return show(row.value, style, digits_for([row], style) if digits is None else digits)


def interval_of(row: Row, style: Style = "number", digits: int | None = None) -> str:
    """Empty where the row has no interval."""
    if math.isnan(row.low) and math.isnan(row.high):
        return ""
    digits = digits_for([row], style) if digits is None else digits
    return " to ".join(_bound(bound, style, digits) for bound in (row.low, row.high))


def value_with_interval(row: Row, style: Style = "number", digits: int | None = None) -> NumberText:
    """Such as '+0.006 (−0.001 to +0.012)'."""
    interval = interval_of(row, style, digits)
    text = f"{value_of(row, style, digits)} ({interval or 'no interval'})"
    return NumberText.of(text, style, row.value, *((row.low, row.high) if interval else ()))


def p_statement(row: Row | float) -> str:
    text = value_of(row, "p")
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
