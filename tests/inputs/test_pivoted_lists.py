import pytest

from recreport.errors import UserError

TRUTH, ROWS = "user,item\n1,12\n2,23\n", "1,11,12,13\n2,21,22,23\n"


def test_a_repeated_item_heading_is_refused_with_a_remedy_that_works(read):
    with pytest.raises(UserError, match=r"3 columns headed 'Item ID'.*item1, item2"):
        read(TRUTH, "User ID,Item ID,Item ID,Item ID\n" + ROWS)
    assert read(TRUTH, "User ID,item1,item2,item3\n" + ROWS).mean("rr") == pytest.approx(5 / 12)


def test_a_heading_that_joins_repeated_is_one_column(read):
    assert read(TRUTH, "user,item,item,item,rank\n1,12,12,12,1\n2,23,23,23,1\n").mean("rr") == 1
