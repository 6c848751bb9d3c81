import pyarrow as pa
import pytest

from recreport.errors import UserError


@pytest.mark.parametrize(
    "run",
    [
        "user,item\n1,1196.0\n",
        "user,item\n 1 ,1196\n",
        pa.table({"user": ["1"], "item": [1196.0]}),
        pa.table({"user": ["1"], "item": pa.array(["1196"]).cast(pa.decimal128(18, 3))}),
        pa.table({"user": pa.array([1], pa.uint8()), "item": ["1196"]}),
    ],
)
def test_ids_match_however_they_are_stored(read, run):
    assert read(pa.table({"user": [1], "item": [1196]}), run).lists() == {"1": "1196"}


@pytest.mark.parametrize(
    "ids",
    [["7", "007", "9007199254740992", "9007199254740993"], ["7", "+7", "0x7", "7e0", "-7"], ["7", "9" * 30]],
)
def test_ids_that_look_like_equal_numbers_differ(read, ids):
    # The odd ones stand far down, past any sample of the first rows.
    users = [*map(str, range(100, 400)), *ids]
    text = "user,item\n" + "".join(f"{user},{user}\n" for user in users)
    assert read(text, text).lists() == {user: user for user in users}


@pytest.mark.parametrize(
    "typed", ["1e+05", "1.000000000000000000e+05", "100,000", "100\xa0000", "100000,0", "100000.000000"]
)
def test_a_formatted_number_is_the_same_id(read, typed):
    assert read(f"user;item;rating\n1;{typed};1\n1;7;1\n").grades() == {"1": {"7": 1, "100000": 1}}


@pytest.mark.parametrize(
    "truth",
    [
        pa.table({"user": [9007199254740993.0], "item": [1]}),
        "user,item\n9.0072E+15,1\n",
        "user;item\n9,0072E+15;1\n",
    ],
)
def test_an_id_that_lost_digits_is_refused(read, truth):
    with pytest.raises(UserError, match="lost digits"):
        read(truth)


def test_attributes_that_look_alike_are_alike(read):
    users = "user;city;age\n1;São\xa0Paulo;20,5\n2;Sa\u0303o Paulo;31,0\n"
    found = read("user,item\n1,a\n2,a\n", users=users).corpus.user_attributes
    assert found.to_pydict() == {"city": ["São Paulo"] * 2, "age": ["20.5", "31"]}


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ("user,item\n1,a\n", "no user in common: it has '1', and the truth has 'u1'"),
        ("user,item\nu1,0\n", "no item in common: it has '0', and the truth has 'a'"),
    ],
)
def test_a_run_with_nothing_in_common_is_refused(read, run, message):
    with pytest.raises(UserError, match=message):
        read("user,item\nu1,a\n", run).lists()


def test_a_run_of_catalogue_items_may_score_zero(read):
    assert read("user,item\nu,a\n", "user,item\nu,b\n", items="item\na\nb\n").mean("rr") == 0


@pytest.mark.parametrize(
    "table", [{"users": "user,age\n1,20\n"}, {"items": "item,genre\n1,x\n"}, {"train": "user,item\n1,1\n"}]
)
def test_other_tables_with_nothing_in_common_are_refused(read, table):
    with pytest.raises(UserError, match="in common"):
        read("user,item\nu,a\n", **table)


def test_na_and_null_are_text(read):
    found = read("user,item\n1,null\n2,NA\n3,a\n4,a\n5,a\n", users="user,region\n1,NA\n2,NA\n3,EU\n4,\n")
    assert found.corpus.user_attributes["region"].to_pylist() == ["NA", "NA", "EU", None, None]
    assert found.corpus.audit["users_without_attributes"] == 1
    assert found.grades()["1"] == {"null": 1}


def test_an_item_on_several_rows_gets_all_its_values(read):
    found = read("user,item\nu,a\n", items="item,genre,year\na,War,1999\nb,,\na,Drama,1999\n")
    assert found.corpus.item_attributes.to_pydict() == {"genre": ["Drama|War", None], "year": ["1999", None]}


def test_a_user_with_two_values_is_refused(read):
    with pytest.raises(UserError, match=r"users.csv, line 4.*another 'age'"):
        read("user,item\nu,a\n", users="user,age\nu,20\nu,20\nu,30\n")


def test_accents_match_however_they_are_composed(read):
    assert read("user,item\nZo\u00eb,\u00e9\n", "user,item\nZoe\u0308,e\u0301\n").mean("rr") == 1


def truth_of(items):
    return pa.table({"user": [f"u{at}" for at in range(len(items))], "item": items})


@pytest.mark.parametrize("respell", [str.upper, str.capitalize])
def test_ids_in_two_letter_cases_are_refused(read, respell):
    items = [f"b7e{at}-4f" for at in range(8)]
    with pytest.raises(UserError, match="spells 5 items in more than one letter case, as in 'b7e0-4f', 'B7"):
        read(truth_of([*items, *map(respell, items[:5])]))


@pytest.mark.parametrize(
    "items", [[a + b for a in "abcdABCD" for b in "abcdABCD"], [*"abcdefABCDEF"], ["ab", "AB", "cd"]]
)
def test_case_may_tell_short_ids_apart(read, items):
    assert len(read(truth_of(items)).corpus.item_ids) == len(items)


@pytest.mark.parametrize("wrap", ['"{}"', "'{}'", "\u200b{}", "{} \ufeff", "\u200e{}\u200f"])
def test_quotation_marks_and_invisible_marks_are_no_part_of_an_id(read, wrap):
    run = pa.table({"user": ["u0", wrap.format("u1")], "item": [wrap.format("a"), "b"]})
    assert read(truth_of(["a", "b"]), run).mean("rr") == 1
