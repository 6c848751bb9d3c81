"""Quick seeded versions of the benchmark's cells on whole reports."""

import pytest

from benchmarks.calibration import reports

CELLS = {cell.name: cell for table in reports.tables() for cell in table.cells}


def rates(name, runs):
    return {rate.label: percent for rate, percent in CELLS[name].measure(runs).items()}


@pytest.mark.parametrize("name", ["Lists, 600 users", "Three seeds, 100 users"])
def test_page_one_rarely_finds_anything_where_nothing_differs(name):
    measured = CELLS[name].measure(20)
    assert measured[reports.FALSE_SECONDARY] <= 15
    assert measured[reports.SOLID] <= 5
    assert measured[reports.UNDECIDED_LEAD] == 0


@pytest.mark.parametrize("name", ["Everyone gains 45%", "Everyone loses 31%"])
def test_a_proportional_change_rarely_favours_anyone_or_meets_a_threat(name):
    assert max(rates(name, 10).values()) <= 20


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("One plan gains 80%, the other nothing", "A gap changes"),
        ("The well served gain 80%, the rest lose 20%", "Favours the well served"),
        ("A third lose 60%, the rest gain 45%", "A slice is hurt"),
    ],
)
def test_a_planted_change_is_found(name, finding):
    assert rates(name, 5)[finding] >= 60
