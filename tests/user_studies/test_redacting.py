import pyarrow as pa
import pytest

from recreport.inputs.personal import addressed_names
from recreport.support.redacting import hide_user, hide_users, replace_names


@pytest.mark.parametrize(
    ("text", "user", "expected"),
    [
        ("User 13 liked Apollo 13", "13", "(a user) liked Apollo 13"),
        ("for user_id: 13, not user 130", "13", "for (a user), not user 130"),
        ("为4376251推荐", "4376251", "为(a user)推荐"),
        ("U1, unlike u12", "u1", "(a user), unlike u12"),
        ("a fine film", "a", "a fine film"),
    ],
)
def test_an_id_is_hidden_and_a_word_is_not(text, user, expected):
    assert hide_user(text, user) == expected


def test_the_longest_name_is_replaced():
    assert replace_names("Alien (1979) and aliens", {"alien": "x", "Alien (1979)": "y"}) == "y and aliens"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi Zoë, try it", "Hi (a user), try it"),
        ("Dear Dr. Ann Lee: try it", "Dear (a user): try it"),
        ("Call +1 415 555 0007 or (415) 555-0107", "Call (a user) or (a user)"),
        ("As @ann_lee said.", "As (a user) said."),
        ("Hi there, like Hello Kitty, it is sweet", None),
        ("Hey this is good, try it", None),
        ("From 1999-2004, +3 stars, 1 200 000 sold @ 9.99 on 2024-01-05", None),
    ],
)
def test_contact_details_and_greeted_names_are_hidden_without_a_table(text, expected):
    assert hide_users(text, "u1", pa.array(["u1"])) == (expected or text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Like your order #A10293.", "Like your order #(hidden)."),
        ("Booking reference: 112-3456789 was", "Booking reference: (hidden) was"),
        ("Order 12-inch pizzas, or order 1984 in order 2 read", None),
    ],
)
def test_the_code_of_an_order_is_hidden(text, expected):
    assert hide_users(text, "u1", pa.array(["u1"])) == (expected or text)


@pytest.mark.parametrize(
    ("openings", "count"),
    [
        ([f"Ann{letter}" for letter in "abcdefghijklmnopqrst"], 20),
        (["Overall", "However", "Also", "Honestly", "Again"] * 4, 0),
        ([f"Alien{letter}" for letter in "abcdefghijkl" + "abcdefgh"], 0),
    ],
)
def test_an_opening_is_a_name_unless_it_is_common_or_goes_with_the_item(openings, count):
    texts = pa.array([f"{opening}, this is good" for opening in openings])
    users, items = (pa.array([str(row % size) for row in range(20)]) for size in (20, 12))
    assert len(addressed_names(texts, users, items)) == count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("As your wife Ann Lee said", "As your wife (hidden) said"),
        ("Your kids, Émile and Bo, will swim", "Your kids, (hidden), will swim"),
        ("For your 6-year-old son Tim's party", "For your 6-year-old son (hidden)'s party"),
        ("Your wife will like Rome, and for my son I chose his friend Sam", None),
    ],
)
def test_a_relatives_name_is_hidden(text, expected):
    assert hide_users(text, "u1", pa.array(["u1"])) == (expected or text)
