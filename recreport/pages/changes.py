"""A difference in everyday words, for the line that opens page one."""

import math
from dataclasses import dataclass

from recreport.render.numbers import digits_for, show
from recreport.results import Claim, Row

_CLOSE = 0.2
"""An undecided change of more than this share is uncertain, and nobody would call it close."""


@dataclass(frozen=True)
class Change:
    """A difference in everyday words, such as "8% higher" and "2% lower to 18% higher"."""

    size: str
    """Empty where there is no difference at all."""
    range: str
    """Empty where there is no interval."""
    is_close: bool


def change_in_words(claim: Claim, relative: Row | None, digits: int) -> Change:
    """Word a difference as a percentage, if `relative` has a finite interval, or else with these digits."""
    relative = bounded(relative)
    row = relative or claim.estimate
    digits = percent_digits(row, claim.is_clear) if relative else digits

    def amount(value: float) -> str:
        return show(abs(value) * 100, digits=digits) + "%" if relative else show(abs(value), digits=digits)

    def directed(value: float) -> str:
        return f"{amount(value)} {'lower' if value < 0 else 'higher'}"

    if not row.has_interval:
        ends = ""
    elif not row.value or (row.low < 0 < row.high and amount(min(-row.low, row.high)) != amount(0)):
        ends = f"{directed(row.low)} to {directed(row.high)}"
    else:
        ends = " to ".join(map(amount, sorted((row.low, row.high), key=abs)))
    return Change(directed(row.value) if row.value else "", ends, not relative or abs(row.value) < _CLOSE)


def bounded(row: Row | None) -> Row | None:
    """Return the row if its value and both ends of its interval are finite."""
    return row if row and math.isfinite(row.value + row.low + row.high) else None


def percent_digits(relative: Row, is_clear: bool) -> int:
    """Return the decimals of a relative change. Its value never rounds to 0, nor do a clear one's ends."""
    digits = digits_for([relative], "change")
    shown = (relative.value, relative.low, relative.high) if is_clear else (relative.value,)
    return digits + (0 < 100 * min(map(abs, shown)) < 0.5 * 0.1**digits)
