"""A quick version of the benchmark of the checks for faults."""

import pytest

from benchmarks.calibration import threats
from benchmarks.calibration.threats.cells import CAUGHT, FALSE_ALARM


@pytest.mark.parametrize("table", threats.tables(), ids=lambda table: table.title)
def test_a_check_passes_sound_studies_and_catches_its_fault(table):
    rates = [cell.measure(8) for cell in table.cells]
    assert max(one.get(FALSE_ALARM, 0) for one in rates) < 30
    assert max(one.get(CAUGHT, 0) for one in rates) == 100
