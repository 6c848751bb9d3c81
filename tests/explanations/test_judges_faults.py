"""A judge's scores that are on two scales or hold failures, and sound ones that resemble them."""

import numpy as np
import pandas as pd
import pytest

from recreport.render.report import Report
from recreport.render.tables.columns import column, results_table
from recreport.stats.rating_scales import is_zero_based, zeros_stand_apart
from recreport.stats.stray_codes import codes_off_scale

PAIRS = 200


def scores(seed, mean, sd, least=1, most=5):
    return np.random.default_rng(seed).normal(mean, sd, PAIRS).round().clip(least, most)


@pytest.fixture
def claim(written):
    def study(a, b, text="a quiet room"):
        pairs = pd.DataFrame({"user": range(PAIRS), "item": 1, "text": "a good bed"})
        report = written(
            ["explanation-text"],
            explanations={"A": pairs.assign(wit=a, text=text), "B": pairs.assign(wit=b)},
            explanation_options={"judges": {"wit": "a model"}},
            higher_is_better=["wit"],
        )
        return report.results.claim(report.row("wit", "mean-difference", "B", versus="A"))

    return study


def test_a_system_that_is_behind_on_either_scale_is_worse(claim):
    assert claim(scores(0, 0.3, 0.4, 0, 1), scores(1, 4.2, 0.7)).verdict == "better"
    assert claim(scores(0, 4, 2, 0, 9), scores(1, 80, 10, 0, 100)).verdict == "better"


def test_a_win_that_rests_on_the_scale_is_withheld(claim):
    found = claim(scores(0, 4.2, 0.7), scores(1, 80, 10, 0, 100))
    assert [threat.name for threat in found.threats] == ["different-scales"]


def test_zeros_apart_from_the_scale_are_failures_unless_the_text_is_empty(claim):
    fails = np.arange(PAIRS) % 5 == 0
    a, b = np.where(fails, 0, scores(0, 4.2, 0.7)), scores(1, 4.2, 0.7)
    assert "stray value such as 0" in claim(a, b).reason
    assert claim(a, b, text=np.where(fails, "", "a quiet room")).verdict == "better"
    assert claim(scores(0, 1.5, 1.5, 0), b).verdict == "better"


def test_zeros_are_failures_where_another_system_stops_at_one(claim):
    a, b = np.where(np.arange(PAIRS) % 4 == 0, 0, scores(0, 3, 1)), scores(1, 3, 1)
    assert "stray value such as 0" in claim(a, b).reason


def test_marks_for_empty_explanations_win_nothing(claim):
    fails = np.arange(PAIRS) % 3 == 0
    a, b = np.where(fails, 5, scores(0, 3, 1)), scores(1, 3, 1)
    assert claim(a, b).verdict == "worse"
    assert "credit to empty explanations of A" in claim(a, b, text=np.where(fails, "", "a room")).reason


def test_a_share_of_few_claims_is_often_zero(claim):
    rng = np.random.default_rng(0)
    claims = rng.integers(1, 5, PAIRS)
    poor, good = (rng.binomial(claims, rate) / claims for rate in (0.7, 0.8))
    assert claim(poor, good).verdict == "better"
    failing = np.where(np.arange(PAIRS) % 4, rng.choice([2 / 3, 0.75, 1], PAIRS), 0)
    assert "stray value such as 0" in claim(failing, rng.choice([2 / 3, 0.75, 1], PAIRS)).reason


def test_a_short_rubric_is_not_stretched_to_five(claim):
    poor = np.arange(PAIRS) % 2
    assert claim(poor, scores(1, 1.5, 0.8, 0, 2)).verdict == "better"
    assert claim(poor, scores(1, 2.5, 1)).verdict == "cannot tell"
    assert claim(np.sign(np.arange(PAIRS) % 5), scores(1, 1.5, 0.8, 0, 2)).verdict == "cannot tell"


def test_sevens_past_a_gap_are_codes(claim):
    a, b = scores(0, 3.5, 1), np.where(np.arange(PAIRS) % 5 == 0, 7, scores(0, 3.5, 1))
    assert "stray value such as 7" in claim(a, b).reason
    assert claim(a, scores(1, 4.5, 1.2, most=7)).verdict == "better"


def test_a_win_must_hold_if_one_system_counts_from_zero(claim):
    assert "count from 0 for A" in claim(scores(0, 3.3, 1.2) - 1, scores(1, 3.3, 1.2)).reason
    assert claim(scores(0, 3.3, 1.2) - 1, scores(1, 4.2, 1.2)).verdict == "better"


def test_a_share_of_zero_is_the_foot_of_a_scale_from_one(claim):
    same = scores(0, 3, 1)
    assert claim((same - 1) / 4, same[::-1]).verdict == "cannot tell"


@pytest.mark.parametrize("code", [-1, -999, 99])
@pytest.mark.parametrize("accept", [{}, {"failure-codes": "They are scores."}])
def test_codes_off_the_scale_enter_no_mean(written, code, accept):
    real = scores(0, 3, 1)
    coded = np.where(np.arange(PAIRS) % 25, real, code)
    pairs = pd.DataFrame({"user": range(PAIRS), "item": 1, "text": "a good bed"})
    report = written(
        ["explanation-text"],
        explanations={"A": pairs.assign(wit=coded), "B": pairs.assign(wit=real)},
        explanation_options={"judges": {"wit": "a model"}},
        accept=accept,
    )
    counted = coded if accept else coded[coded != code]
    assert report.row("wit", "mean", "A").value == pytest.approx(counted.mean())


def test_a_longer_scale_shows_in_the_spread_where_top_marks_are_rare(claim):
    low = scores(0, 3, 0.8)
    assert "out of 5 for A" in claim(low, scores(1, 6, 1.6, most=10)).reason
    assert claim(low, scores(1, 6, 0.8, most=10)).verdict == "better"


def test_one_systems_zeros_stand_apart_from_its_own_low_scores():
    assert zeros_stand_apart([np.repeat([0.0, 1, 2, 3, 4], [30, 5, 40, 70, 35]), np.repeat([2.0, 3], 90)])


@pytest.mark.parametrize(
    ("code", "others", "is_code"),
    [(-1, [0, 0.25, 0.5, 0.75, 1], True), (-9, [0, 1, 2, 3, 4], True), (-1, [0, 1, 2, 3], False)],
)
def test_codes_beside_a_scale_from_zero(code, others, is_code):
    assert codes_off_scale([np.array([code, *others], float)]) == [code] * is_code


def test_a_table_gives_no_mean_that_zeros_may_have_moved(written):
    pairs = pd.DataFrame({"user": range(PAIRS), "item": 1, "text": "a good bed"})
    failing = pairs.assign(wit=np.where(np.arange(PAIRS) % 5, scores(0, 4.2, 0.7), 0))
    report = written(
        ["explanation-text"],
        explanations={"A": failing, "B": pairs.assign(wit=4 + np.arange(PAIRS) % 2)},
        explanation_options={"judges": {"wit": "a model"}},
    )
    means = [report.row("wit", "mean", system) for system in "AB"]
    table = results_table(
        report.results, Report(report.results).theme, "wit", means, ["system"], [column("Mean")], ""
    )
    assert [line[1].values[:1] for line in table.lines] == [(), (4.5,)]


def test_a_half_point_gain_among_narrow_scores_is_not_taken_for_a_scale_from_zero():
    low = np.repeat([0.0, 1, 2, 3, 4], [6, 136, 498, 323, 37])
    assert not is_zero_based(low, 5 - low)
    assert is_zero_based(low.repeat(2), low.repeat(2) + 1)
