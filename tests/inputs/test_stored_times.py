import pyarrow as pa
import pytest

from recreport import UserError
from recreport.inputs.formats.sheet import RowPlace
from recreport.inputs.interactions import read_times
from recreport.inputs.table import Table


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Kolkata"])
@pytest.mark.parametrize(("unit", "per_second"), [("s", 1), ("ms", 10**3), ("ns", 10**9)])
def test_stored_times_are_seconds_since_1970_in_any_unit_and_zone(unit, per_second, zone):
    seconds = [1_700_000_000, 86_400]
    stored = pa.array([one * per_second for one in seconds], pa.timestamp(unit, zone))
    table = Table("log", pa.table({"at": stored}), {"timestamp": "at"}, RowPlace("log"))
    assert read_times(table, "timestamp").tolist() == seconds


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["12/31/2025", "soon"], "'soon' is not a date"),
        (["25/12/29 10:00", "26/01/05 10:00"], "day and year could be swapped"),
    ],
)
def test_a_doubtful_time_is_named(times, cause):
    table = Table("log", pa.table({"at": times}), {"timestamp": "at"}, RowPlace("log"))
    with pytest.raises(UserError, match=cause):
        read_times(table, "timestamp")
