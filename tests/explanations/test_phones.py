"""Phone numbers are hidden however a country groups them, and other numbers stay."""

import pyarrow as pa
import pytest

from recreport.support.redacting import hide_users

NOBODY = pa.array([], pa.string())


@pytest.mark.parametrize(
    "number",
    [
        "555-0154-771",
        "07700 900123",
        "(020) 7946 0958",
        "06 12 34 56 78",
        "06.12.34.56.78",
        "030/1234567",
        "5551234567",
        "555 123 4567",
        "138-0013-8000",
        "98765 43210",
        "612 345 678",
    ],
)
def test_a_phone_number_is_hidden(number):
    assert hide_users(f"We ring {number}.", "u1", NOBODY) == "We ring (a user)."


@pytest.mark.parametrize(
    "number",
    [
        "1999-2003",
        "1999 2003 2005",
        "2026-03-01 10:00",
        "01.03.2026 10:00",
        "01-03-2026",
        "1,299,000,000",
        "0.123456789012",
        "12 000 000",
        "9780141036144",
        "1920x1080",
    ],
)
def test_other_numbers_stay(number):
    assert number in hide_users(f"It shows {number}.", "u1", NOBODY)
