import math

from recreport.render.numbers import show, value_of, value_with_interval
from recreport.render.tables.columns import text_table
from recreport.render.tables.data import table_data
from recreport.render.text import latex
from recreport.results import Row

ESTIMATE = Row("s", "m", "mean", value=0.125, low=-0.25, high=0.5)


def data_of(header, *lines):
    return table_data(text_table("t", header, lines, "A caption."))


def test_points_keep_their_scale_and_percentages_become_fractions():
    line = [value_with_interval(ESTIMATE, "points"), value_of(ESTIMATE, "percent"), show(12345, "count"), 7]
    assert data_of(["Change, points", "Share", "n", "Rank"], line) == [
        ["Change, points", "Change, points low", "Change, points high", "Share", "n", "Rank"],
        [12.5, -25, 50, 0.125, 12345, 7],
    ]


def test_a_missing_number_is_blank_and_a_name_stays_text():
    assert data_of(["System", "Mean"], ["007", show(math.nan)], ["1e3", show(0.5)])[1:] == [
        ["007", ""],
        ["1e3", 0.5],
    ]


def test_no_header_occurs_twice():
    header, _ = data_of(["Necessity", "Random", "Sufficiency", "Random"], "abcd")
    assert header == ["Necessity", "Random (Necessity)", "Sufficiency", "Random (Sufficiency)"]
    header, _ = data_of(["A", "A", "B", "B low"], ["a", "a", value_with_interval(ESTIMATE), "b"])
    assert header == ["A", "A (2)", "B", "B low", "B high", "B low (2)"]


def test_a_power_of_ten_reaches_latex_as_math():
    assert "recchar" not in latex(show(5.76e-7, "scientific"))
