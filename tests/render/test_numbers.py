import math

import pytest

from recreport.render.numbers import interval_of, p_statement, show, value_of
from recreport.render.report import slug
from recreport.render.text import group_name, grouping_and_level, listing, shorten, shorten_apart, whose
from recreport.results import Row


def row(value, low=math.nan, high=math.nan):
    return Row("s", "m", "mean", value=value, low=low, high=high)


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (row(0.077194, 0.072, 0.082), "0.077"),
        (row(0.077194, 0.0770, 0.0774), "0.07719"),
        (row(1234.5, 900, 1500), "1,234"),
    ],
)
def test_digits_follow_the_interval(estimate, text):
    assert value_of(estimate) == text


def test_rounding_error_gets_no_digits_of_its_own():
    assert value_of(3e-17) == "0.000"


@pytest.mark.parametrize(
    ("low", "text"), [(-0.00009, "−0.0001"), (0.00002, "+0.00002"), (-1e-12, "0.000"), (0, "0.000")]
)
def test_a_bound_gets_the_digits_that_show_its_side_of_zero(low, text):
    assert interval_of(row(0.0058, low, 0.0117), "signed") == f"{text} to +0.012"


@pytest.mark.parametrize("style", ["number", "signed", "points", "change", "count"])
@pytest.mark.parametrize("value", [-1e-7, -0.0, 1e-7])
def test_zero_has_no_sign(value, style):
    assert show(value, style, 2).removesuffix("%") in ("0.00", "0")


def test_small_numbers_are_not_written_as_code():
    printed = [show(value, "scientific") for value in (0.05762, -0.0009996, 5.762e-7, 1234.5, 0)]
    assert printed == ["0.0576", "−0.00100", "5.76×10⁻⁷", "1,234", "0"]


def test_a_share_never_rounds_to_nobody_or_everybody():
    assert [show(share, "percent", 0) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]


@pytest.mark.parametrize(
    ("p", "text"), [(1e-9, "p < 0.001"), (0.0535, "p = 0.053"), (0.04996, "p = 0.0499"), (0.56, "p = 0.56")]
)
def test_p_values(p, text):
    assert p_statement(p) == text


def test_names_that_differ_keep_different_ids():
    assert len({slug("a b"), slug("a-b"), slug("A-b"), slug("a/b"), slug("系统"), slug("模型")}) == 6


def test_wording():
    assert [listing("ABCDEF"[:n]) for n in (1, 3, 6)] == ["A", "A, B and C", "A, B, C and 3 others"]
    assert shorten("ItemKNN_nn=60_sim=cosine", 13) == "ItemKNN_…sine"


@pytest.mark.parametrize(
    ("group", "words"),
    [
        ("gender=F & age=18 to 24", "whose gender is F and age is 18 to 24"),
        ("taste=R & B", "whose taste is R & B"),
        ("gender & age=other", "in the pooled small groups of gender and age"),
    ],
)
def test_a_group_reads_as_prose(group, words):
    assert whose(group) == words


@pytest.mark.parametrize(
    ("group", "name", "sides"),
    [
        ("activity=over 190", "activity: over 190", ("activity", "over 190")),
        ("gender=F & taste=R & B", "gender: F, taste: R & B", ("gender & taste", "F, R & B")),
        ("gender & age=other", "gender & age: other", ("gender & age", "other")),
        ("genres", "genres", ("genres", "")),
    ],
)
def test_a_group_has_a_plain_name(group, name, sides):
    assert (group_name(group), grouping_and_level(group)) == (name, sides)


@pytest.mark.parametrize("width", [20, 30, 44])
@pytest.mark.parametrize(
    "names",
    [
        [f"self_reported_gender: Identifies as a {who} (given at sign-up)" for who in ("man", "woman")],
        [f"als_implicit_factors={k}_reg={r}_weight=40_epochs=20" for k in (8, 64) for r in (1, 5)],
        ["Feature films and series: Drama", "Feature films and series: Science fiction", "Short"],
    ],
)
def test_shortened_names_fit_and_stay_different(names, width):
    short = shorten_apart(names, width)
    assert len(set(short)) == len(names) and max(map(len, short)) <= width
    assert shorten_apart(names, 80) == names


def test_a_share_that_rounds_to_zero_has_no_minus():
    assert [show(share, "percent", 0) for share in (-0.002, -0.02)] == ["0%", "−2%"]
