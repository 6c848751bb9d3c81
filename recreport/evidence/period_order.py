"""Names of periods whose natural order, in which a study takes them, is not that of time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import combinations, pairwise

from recreport.errors import UserError
from recreport.inputs.dates import are_out_of_order
from recreport.inputs.ids import natural_order
from recreport.inputs.period_direction import COUNTS_BACK
from recreport.inputs.roles import listed

_YEAR_LAST = re.compile(r"^(\d{1,4}?)(20\d\d|2\d)$")
_YEAR_FIRST = re.compile(r"(?i)\D*20\d\d|fy")
_VERSION = re.compile(r"(\D*)(\d+)(\.\d+)+")
_LEAST_WRAP = 6
_PART_OF_YEAR = re.compile(r"(\D*)(\d{1,2})(?:\.0|[月周週월주])?")
_COUNTER = re.compile(r"(?i)(\D*|20\d\d\W?w)(\d{1,3})(?::00|\.0|\D*)")
"""An ISO week may have been joined to the calendar year, which calls the last days of 2025 `2025-W01`."""
_CYCLE_ENDS = (23, 24, 28, 29, 30, 31, 52, 53, 365, 366)
_BACKWARDS = re.compile(rf"{COUNTS_BACK.pattern}|(^|[\s(=]|^t)[-−]#|^t - #|^l#[dwm]$")
_UNITS_AGO = re.compile(r"(?i)[dwmyn] ?[-−] ?(0|[1-9]\d*)")
"""`M-1` is last month, but `W-01` is a year's first week."""
_COUNT_THEN_WORDS = re.compile(r"(\D*)(\d{1,2})(?!\d|[-/.]\d+[-/.]\d)(?:st|nd|rd|th)?(.*)")
_WORD = re.compile(r"([^\W\d_]+?)s?(?![^\W\d_])")
_PACKED = re.compile(r"(\D*)(\d{5,8})")
_PACKED_DAYS = {6: ("%y%m%d", "%d%m%y", "%m%d%y"), 8: ("%Y%m%d", "%d%m%Y", "%m%d%Y")}
_RECENT_DATE = re.compile(r"20(?!99)\d\d-?[01]\d")
_STAND_IN = re.compile(r"(0*1|1753|1899|19(00|01|69|70)|2099|2[1-9]\d\d|[3-9]\d{3})-?(01|12).*|-1|0+")


def refuse_misordered(names: Sequence[str]) -> None:
    """Raise if the last of these periods may not be the latest, which page one and the gates judge."""
    _refuse_stand_ins(names)
    _refuse_new_year(names)
    causes = {
        "seem to name the larger unit, such as the year, last": _count_from_the_right,
        "seem to be dates that end in the year": _end_in_year,
        "seem to start counting again": _count_again,
        "seem to count back in time": _count_back,
        "differ in words whose order is not known": _differ_in_words,
    }
    for cause, applies in causes.items() if len(names) > 1 else ():
        if applies(names):
            raise UserError(
                f"The periods {listed(names, 4)} {cause}, so '{names[-1]}' may not be the latest. Write them "
                "as YYYY-MM-DD, or with numbers that count up and the largest unit first, as in '2026-W03'."
            )


def _refuse_stand_ins(names: Sequence[str]) -> None:
    """A warehouse writes such a date where its calendar has no match, as for the newest rows."""
    others = [name for name in names if not _RECENT_DATE.match(name)]
    if 0 < len(others) < len(names) and all(map(_STAND_IN.fullmatch, others)):
        raise UserError(
            f"The period '{others[0]}' seems to stand for a missing date, so its rows may belong to the "
            "latest period. Give them their real period, or leave them out of every file with `where`."
        )


def _end_in_year(names: Sequence[str]) -> bool:
    """Whether days such as 28092026 and 05102026 may have another order than their numbers."""
    found = [match for name in names if (match := _PACKED.fullmatch(name))]
    if len(found) < len(names) or len({match[1] for match in found}) > 1:
        return False
    # A column of numbers drops the day's leading zero.
    digits = [match[2].zfill(len(match[2]) + len(match[2]) % 2) for match in found]
    if len({*map(len, digits)}) > 1 or all(re.fullmatch(r"20\d{4}", one) for one in digits):
        return False
    readings: list[tuple[timedelta, bool]] = []
    for layout in _PACKED_DAYS[len(digits[0])]:
        with suppress(ValueError):
            days = [datetime.strptime(one, layout) for one in digits]
            if all(2000 <= day.year < 2100 for day in days):
                readings.append((max(days) - min(days), days != sorted(days)))
    # Six digits nearly always have several readings, so only the one that is nearest in time counts.
    likely = sorted(readings)[:1] if len(digits[0]) == 6 else readings
    return any(reorders for _, reorders in likely)


def _refuse_new_year(names: Sequence[str]) -> None:
    """Raise if all of a study's periods look like weeks, months or quarters that run over a new year."""
    if all(re.fullmatch(r"20\d{3,4}", name) for name in names):
        # A year and a week that were joined without padding, as in 202653 and 20271.
        by_year = sorted(names, key=lambda name: (name[:4], int(name[4:])))
        if by_year != sorted(names, key=int):
            raise UserError(
                f"The periods {by_year[0]} to {by_year[-1]} may run over a new year, and are then out of "
                "order as numbers. Give each week or month two digits, as in '2026-01'."
            )
    matches = [match for name in names if (match := _PART_OF_YEAR.fullmatch(name))]
    if len(names) < 2 or len(matches) < len(names):
        return
    numbers = sorted(int(match[2]) for match in matches)
    word = matches[0][1].casefold()
    is_quarter = word.startswith("q")
    year = 4 if is_quarter else 12 if numbers[-1] <= 12 and not word.startswith(("w", "cw")) else 52
    if numbers[-1] > year + (year == 52):
        return
    over_new_year = max(1, numbers[0] + year - numbers[-1])
    gap, last, first = max((later - earlier, earlier, later) for earlier, later in pairwise(numbers))
    if gap >= (2 if is_quarter else 3) * over_new_year:
        raise UserError(
            f"The periods jump from {last} to {first}, so they may run over a new year, and the latest could "
            f"be {last} or {numbers[-1]}. Write each with its year, as in '2026-{first:02}', or as a date."
        )


def _count_again(names: Sequence[str]) -> bool:
    """Whether hours, days or weeks run unbroken to the end of their cycle, and on from its start."""
    if all(re.fullmatch(r"[01]\d[0-3]\d", name) for name in names) and names[0].startswith("0"):
        return are_out_of_order([f"{name[:2]}-{name[2:]}" for name in names])
    found = [match for name in names if (match := _COUNTER.fullmatch(name))]
    if len(found) < len(names) or len({match[1] for match in found}) > 1:
        return False
    numbers = sorted(int(match[2]) for match in found)
    breaks = sum(later - earlier > 1 for earlier, later in pairwise(numbers))
    is_wrapped = numbers[0] <= 1 and numbers[-1] in _CYCLE_ENDS and breaks == 1
    # Two periods far apart may as well be the first and the last.
    return is_wrapped and 2 < len(numbers) <= numbers[-1] / 2


def _count_from_the_right(names: Sequence[str]) -> bool:
    """Whether a later number carries an earlier one, as in `W52-25` and `W01-26`."""
    if _are_versions(names):
        return False
    if all(_YEAR_LAST.fullmatch(name) for name in names):
        names = [_YEAR_LAST.sub(r"\1 \2", name) for name in names]
    elif any(_YEAR_FIRST.match(name) for name in names):
        return False
    numbers = [list(map(int, re.findall(r"\d+", name))) for name in names]
    for first, second in combinations(zip(*numbers, strict=False), 2):
        given, swapped = list(zip(first, second, strict=True)), list(zip(second, first, strict=True))
        is_unbroken = max(second) - min(second) == len(set(second)) - 1
        reorders = swapped != sorted(swapped) and given == sorted(given)
        if is_unbroken and reorders and _span(swapped) < _span(given):
            return True
    return False


def _are_versions(names: Sequence[str]) -> bool:
    """Whether dotted names are like `v1.3`, and not like `52.2026` or `52.26`, which end in a year."""
    found = [match for name in names if (match := _VERSION.fullmatch(name))]
    if len(found) < len(names) or all(re.fullmatch(r"\.20\d\d", match[3]) for match in found):
        return False
    jumps = (int(later[2]) - int(earlier[2]) for earlier, later in pairwise(found))
    return found[0][1].casefold().startswith("v") or max(jumps) < _LEAST_WRAP


def _span(pairs: list[tuple[int, int]]) -> int:
    """The fewest steps through these readings of a counter, whose second number restarts at each carry."""
    return sum(
        small - before if large == above else large - above - 1 + max(small, 1)
        for (above, before), (large, small) in pairwise(sorted(pairs))
    )


def _count_back(names: Sequence[str]) -> bool:
    if all(map(_UNITS_AGO.fullmatch, names)):
        return True
    shapes = {re.sub(r"s\b", "", re.sub(r"\d+", "#", name)) for name in names}
    return len(shapes) == 1 and bool(_BACKWARDS.search(shapes.pop()))


def _differ_in_words(names: Sequence[str]) -> bool:
    """Whether the alphabet orders seasons, or numbers order unlike things, as in `7d` and `1m`."""
    counted = [found for name in names if (found := _COUNT_THEN_WORDS.fullmatch(name))]
    if len(counted) == len(names) and len({tuple(_WORD.findall(one[3].casefold())) for one in counted}) > 1:
        # Periods that are numbered in turn may be called anything, as in '1 before' and 'Week 5 (2 Feb)'.
        numbers = sorted({int(one[2]) for one in counted})
        if numbers[-1] - numbers[0] >= len(numbers) or (numbers[0] > 1 and not counted[0][1]):
            return True
    for earlier, later in pairwise(map(natural_order, names)):
        differing = next((pair for pair in zip(earlier, later, strict=False) if pair[0] != pair[1]), (0,))
        if all(isinstance(part, str) and re.search(r"[^\W\d_]{2}", part) for part in differing):
            return True
    return False
