"""Numbered periods whose heading or dates show that the highest number is not the latest."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.dates import AmbiguousDate, read_dates
from recreport.inputs.ids import as_text
from recreport.inputs.roles import TIME_WORDS, TIMESTAMP, fold

COUNTS_BACK = re.compile(
    r"(?i)(?<![a-z])(ago|before|prior|earlier|back|lag|minus|prev|previous|last|past)(?![a-z])"
)
_COUNTER = re.compile(r"\D*(\d{1,3})\D*")
# Not `signup_date` or `loaded_at`, which need not follow the periods.
_OWN_TIME = re.compile(
    "(event|impression|request|report|snapshot)?"
    f"({'|'.join(TIME_WORDS)}|ts|time|timestamp)?(start|end)?(date|at)?"
)
_ADVICE = "Write the periods as YYYY-MM-DD, or with numbers that count up"


def are_counters(periods: pa.ChunkedArray) -> bool:
    if pa.types.is_nested(periods.type):
        return False
    names = as_text(periods.unique()).drop_null().to_pylist()
    return bool(names) and all(map(_COUNTER.fullmatch, names))


def dating_columns(names: Sequence[str], period: str) -> list[str]:
    return [
        name
        for name in names
        if name != period and (TIMESTAMP.has_name(name) or _OWN_TIME.fullmatch(fold(name)))
    ]


def may_count_back(heading: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return bool(COUNTS_BACK.search(words)) or "offset" in fold(heading)


def refuse_backward_heading(period: str, label: str) -> None:
    if may_count_back(period):
        raise UserError(
            f"{label}: the periods in '{period}' may count back in time, so that the highest is not the "
            f"latest. {_ADVICE}, under the heading 'period'."
        )


def refuse_later_dates(data: pa.Table, label: str) -> None:
    """Raise if the times, in the first of two columns, put a period wholly after the highest."""
    if any(map(pa.types.is_nested, data.schema.types)):
        return
    times, periods = (column.combine_chunks() for column in data.columns)
    times = times.cast(pa.timestamp("s"), safe=False) if pa.types.is_timestamp(times.type) else as_text(times)
    rows = pa.table({"time": times, "period": as_text(periods)}).drop_null()
    ends = rows.group_by("period").aggregate([("time", "min"), ("time", "max")])
    moments = _moments([str(time) for end in ("time_min", "time_max") for time in ends[end].to_pylist()])
    numbered = [found for name in ends["period"].to_pylist() if (found := _COUNTER.fullmatch(name))]
    if not moments or len(numbered) < len(ends):
        return
    spans = {found: sorted(moments[at :: len(ends)]) for at, found in enumerate(numbered)}
    highest, latest = max(spans, key=lambda found: int(found[1])), max(spans, key=spans.__getitem__)
    (first, last), (start, _) = spans[highest], spans[latest]
    # Periods that were filled in by one job are minutes apart, in any order.
    if int(latest[1]) < int(highest[1]) and start >= last and start - first >= timedelta(1):
        name = data.column_names[0]
        raise UserError(
            f"{label}: by '{name}', the period '{latest.string}' comes after '{highest.string}', so the "
            f"highest is not the latest. {_ADVICE}. If '{name}' does not date the periods, remove it."
        )


def _moments(texts: list[str]) -> list[datetime] | None:
    if all(re.fullmatch(r"1\d{9}(\d{3})*(\.\d+)?", text) for text in texts):
        return [datetime.fromtimestamp(int(text[:10]), UTC) for text in texts]
    try:
        return read_dates([re.sub(r"^(20\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", text) for text in texts])
    except AmbiguousDate:
        return None
