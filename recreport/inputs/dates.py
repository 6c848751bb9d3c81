"""Dates in their usual spellings."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise

_DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_SHORT_YEAR = re.compile(r"(\d\d)[-/.]\w{1,3}[-/.](\d\d)(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_AND_MONTH = re.compile(
    r"\d{4}[-/.]\d{1,2}|\d{1,2}[-/.]\d{4}|[^\W\d]{3,9}\.?[-/, ]+\d{4}"
    rf"|20\d\d[-/ ](?i:({'|'.join(_MONTHS)})[a-z]*)"
)
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|.*[^\W\d]{3}.*\d{2}")
_DAY_THEN_NAME = re.compile(rf"\D*(\d{{1,2}})(?:st|nd|rd|th)?[-/. ]*({'|'.join(_MONTHS)})")
_TWO_NUMBERS = re.compile(r"\D*(\d{1,2})([-/.])(\d{1,2})(?!\d|\2\d)")
_NAME_THEN_YEAR = re.compile(rf"({'|'.join(_MONTHS)})[a-z]*[- ]'?(2\d)")
_AS_DAY = re.compile(r"[^\W\d]+ \d\d")
_WHOLE_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\w+\.?[-/. ]\w+,?[-/. ]\d{4}"
_RANGE = re.compile(rf"({_WHOLE_DAY}) ?(?:[-–—/~_]|to|\.\.) ?({_WHOLE_DAY})")
_SERIAL_DAY = re.compile(r"4\d{4}")
_SERIAL_ORIGIN = datetime(1899, 12, 30)
_CALENDAR_PERIOD = re.compile(r"(20\d\d)(?:-?(\d\d)(?:-?(\d\d))?|[- ]?W(\d\d?)|[- ]?Q([1-4]))", re.IGNORECASE)
_DECIMAL = re.compile(r"(\d+)([.,])(\d\d?)")
_YEAR = 12 * 31


class AmbiguousDate(Exception):
    """A date whose day could be swapped with its month or its year."""

    def __init__(self, text: str, part: str) -> None:
        super().__init__(f"'{text}', day and {part} could be swapped")
        self.text = text


def read_dates(texts: Sequence[str]) -> list[datetime] | None:
    """The moments, in UTC, that a column's texts name; None unless all are dates."""
    if not all(_DATE.match(text) or _YEAR_AND_MONTH.fullmatch(text) for text in texts):
        return None
    from dateutil import parser

    numeric = [found for text in texts if (found := _DAY_AND_MONTH.match(text))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in numeric)
    month_first = any(int(found[3]) > 12 for found in numeric)
    if day_first == month_first and (unclear := [f for f in numeric if int(f[1]) != int(f[3])]):
        raise AmbiguousDate(unclear[0].string, "month")
    try:
        moments = [
            parser.parse(
                re.sub(r"^(\d+)\.(\d+)$", r"\1-\2", text),
                default=datetime(1, 1, 1),
                dayfirst=day_first and bool(_DAY_AND_MONTH.match(text)),
            )
            for text in texts
        ]
    except (ValueError, OverflowError):
        return None
    if not all(map(_is_as_written, texts, moments)):
        return None
    if _may_start_with_year(texts, moments):
        raise AmbiguousDate(texts[0], "year")
    return [m.astimezone(UTC).replace(tzinfo=None) if m.tzinfo else m for m in moments]


def is_date(text: str) -> bool:
    try:
        return read_dates([text]) is not None
    except AmbiguousDate:
        return True


def _may_start_with_year(texts: Sequence[str], moments: Sequence[datetime]) -> bool:
    """Whether dates such as 25/12/29 and 26/01/05 lie closer together if the first number is the year."""
    found = [match for text in texts if (match := _SHORT_YEAR.match(text))]
    if len(found) < len(texts) or not all(0 < int(one[2]) <= 31 for one in found):
        return False
    if any(int(one[1]) != moment.day for one, moment in zip(found, moments, strict=True)):
        return False
    as_read = [_YEAR * one.year + 31 * one.month + one.day for one in moments]
    swapped = [_YEAR * one.day + 31 * one.month + one.year for one in moments]
    # The first of each month is far likelier than the year 2001.
    return any(one.day > 1 for one in moments) and max(swapped) - min(swapped) < max(as_read) - min(as_read)


def _is_as_written(text: str, moment: datetime) -> bool:
    """The parser finds a use for every number: it reads `Jan 5-11, 2026` as 20:26 on a day in 2011."""
    if ":" in text:
        return moment.year > 1
    years = re.findall(r"\b20\d\d\b", text)
    return moment.year > 1 and not moment.utcoffset() and (not years or str(moment.year) in years)


def iso_labels(texts: Sequence[str]) -> list[str]:
    """Dates as 2026-05 or 2026-05-17. A spreadsheet turns a month into its first day, so that is undone."""
    moments = _spreadsheet_dates(texts) or read_dates(texts)
    if moments is None:
        return list(texts)
    if any(moment.time() != datetime.min.time() for moment in moments):
        return [moment.isoformat(" ") for moment in moments]
    return [
        f"{moment:%Y-%m}" if all(m.day == 1 for m in moments) else f"{moment:%Y-%m-%d}" for moment in moments
    ]


def iso_ranges(texts: Sequence[str]) -> list[str] | None:
    """Ranges of days as 2026-05-04/2026-05-10, or as typed if the year is first. None if one is no range."""
    found = [match for text in texts if (match := _RANGE.fullmatch(text))]
    if len(found) < len(texts) or not (days := read_dates([day for one in found for day in one.groups()])):
        return None
    if all(text[:4].isdigit() for text in texts):
        return list(texts)
    return [f"{first:%Y-%m-%d}/{last:%Y-%m-%d}" for first, last in zip(days[::2], days[1::2], strict=True)]


def period_start(label: str) -> float | None:
    """When a period such as 2026-05, 20260504, 2026-W19 or 2026 Q2 begins, in seconds since 1970."""
    if not (found := _CALENDAR_PERIOD.fullmatch(label)):
        return None
    year, month, day, week, quarter = (int(part or 1) for part in found.groups())
    try:
        first = datetime(year, 3 * quarter - 2 if found[5] else month, day)
        first = datetime.fromisocalendar(year, week, 1) if found[4] else first
    except ValueError:
        return None
    return first.replace(tzinfo=UTC).timestamp()


def _spreadsheet_dates(texts: Sequence[str]) -> list[datetime] | None:
    """The dates that serial days such as 46023, or a run of months such as Dec-25 and Jan-26, stand for."""
    if all(map(_SERIAL_DAY.fullmatch, texts)):
        return [_SERIAL_ORIGIN + timedelta(int(text)) for text in texts]
    named = {text: found for text in texts if (found := _NAME_THEN_YEAR.fullmatch(text.lower()))}
    others = [text for text in texts if text not in named]
    if not named or len(texts) < 2 or (spelt := read_dates(others)) is None:
        return None
    # Spreadsheets write a month as Jan-25. With a space it is as likely a day, unless the year turns.
    if not others and len({found[2] for found in named.values()}) == 1 and any(map(_AS_DAY.fullmatch, texts)):
        return None
    moments = dict(zip(others, spelt, strict=True))
    moments |= {
        text: datetime(2000 + int(one[2]), _MONTHS.index(one[1]) + 1, 1) for text, one in named.items()
    }
    months = {12 * one.year + one.month for one in moments.values()}
    # The number may be a day, unless it makes the months follow each other without a gap.
    if all(one.day == 1 for one in spelt) and max(months) - min(months) == len(months) - 1:
        return [moments[text] for text in texts]
    return None


def without_last_zero(labels: Sequence[str]) -> str | None:
    """A label such as 2026.1 that its neighbours show to be 2026.10, stored as a number."""
    found = [match for label in set(labels) if (match := _DECIMAL.fullmatch(label))]
    if any(one[3].endswith("0") and len(one[3]) > 1 for one in found):
        return None
    parts = {(one[1], int(one[3])) for one in found}
    short = {(one[1], int(one[3])): one.string for one in found if len(one[3]) == 1 and one[3] != "0"}
    adjoining = [(whole, n) for whole, n in short if {(whole, 10 * n - 1), (whole, 10 * n + 1)} & parts]
    is_padded = any(one[3].startswith("0") and len(one[3]) > 1 for one in found)
    for whole, n in sorted(short if is_padded else adjoining):
        if is_padded or not {(whole, n - 1), (whole, n + 1)} & parts.difference(adjoining):
            return short[whole, n]
    return None


def are_out_of_order(labels: Sequence[str]) -> bool:
    """Whether labels such as 05-Jan and 29-Dec, or 1/5 and 12/29, are nearer in time in another order."""
    named = [found for label in labels if (found := _DAY_THEN_NAME.match(label.lower()))]
    numeric = [found for label in labels if (found := _TWO_NUMBERS.match(label))]
    readings = [[(_MONTHS.index(found[2]) + 1, int(found[1])) for found in named]]
    if [day for _, day in readings[0]] == list(range(1, len(labels) + 1)):
        # The periods are numbered, as in '1 Dec' and '2 Jan'.
        return False
    readings.append([(int(found[1]), int(found[3])) for found in numeric])
    # 26-01 is more often a year and a month.
    readings.append([(int(found[3]), int(found[1])) for found in numeric if found[2] != "-"])
    spans = [
        _spans([31 * month + day for month, day in dates])
        for dates in readings
        if len(dates) == len(labels) > 1 and all(0 < month <= 12 and 0 < day <= 31 for month, day in dates)
    ]
    shortest, as_given = min(spans, default=(0, 0))
    return as_given > 1.25 * shortest


def _spans(days: list[int]) -> tuple[int, int]:
    """The shortest time that holds these days of the year, and the time that they take in this order."""
    ordered = sorted(days)
    gap = max(later - earlier for earlier, later in pairwise([*ordered, ordered[0] + _YEAR]))
    return _YEAR - gap, sum((later - earlier) % _YEAR for earlier, later in pairwise(days))
