"""Lists that a program printed into a cell."""

import pytest

from recreport.inputs.cells import _split


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        ("[np.str_('pool'), np.str_('spa (indoor)')]", ["pool", "spa (indoor)"]),
        ("[np.int64(3), np.int64(14)]", ["3", "14"]),
        ('c("pool", "bar, roof")', ["pool", "bar, roof"]),
        ("c(3)", ["c(3)"]),
    ],
)
def test_lists_that_numpy_and_r_print(cell, values):
    assert _split(cell, "|") == values
