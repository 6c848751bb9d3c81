import pytest

from recreport.support.redacting import hide_user, replace_names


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
