"""A quick version of the benchmark of the checks for faults."""

import pytest

from benchmarks.calibration import threats
from benchmarks.calibration.threats import sound_studies
from benchmarks.calibration.threats.cells import CAUGHT, FALSE_ALARM

(SOUND,) = sound_studies.tables()
CHECKS = [table for table in threats.tables() if table.title != SOUND.title]


def test_whole_sound_studies_keep_their_verdicts():
    rates = [cell.measure(2) for cell in SOUND.cells]
    assert sum(one[sound_studies.LOST] for one in rates) / len(rates) < 10
    assert not any(one[sound_studies.REFUSED] for one in rates)


@pytest.mark.parametrize("table", CHECKS, ids=lambda table: table.title)
def test_a_check_passes_sound_studies_and_catches_its_fault(table):
    rates = [cell.measure(4) for cell in table.cells]
    assert max(one.get(FALSE_ALARM, 0) for one in rates) < 30
    assert max(one.get(CAUGHT, 0) for one in rates) == 100
