import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration import explanations as calibration
from benchmarks.calibration.runner import FALSE_CLEAR, Cell
from recreport.explanations.data import CONSTANT, SAME_ITEM, SHUFFLED
from recreport.explanations.measures.controls import rotate

SECTIONS = ["explanation-text", "evidence-map"]


def reviews(items):
    """Each review has a word that all share, one for its item and one for its user."""
    users = [f"u{n}" for n in range(len(items))]
    texts = [f"good {item} {user}" for user, item in zip(users, items, strict=True)]
    return pd.DataFrame({"user": users, "item": items, "reference": texts})


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=6, max_size=40))
def test_a_donor_is_another_user_of_the_same_group_and_serves_once(rows):
    group, user = np.array(rows).T
    donors = rotate(group, user, np.random.default_rng(0))
    served = np.flatnonzero(donors >= 0)
    assert (group[donors[served]] == group[served]).all() and (user[donors[served]] != user[served]).all()
    assert len(set(donors[served])) == len(served)
    for code in np.unique(group):
        if 2 * np.bincount(user[group == code]).max() <= (group == code).sum():
            assert (donors[group == code] >= 0).all()


def test_the_controls_tell_generic_from_specific_from_personal(written):
    truth = reviews([f"i{n % 30}" for n in range(90)])
    texts = {"Generic": "good", "Item": "good " + truth["item"], "Personal": truth.reference}
    systems = {name: truth.assign(text=text) for name, text in texts.items()}
    settings = {"explanations": systems, "accept": {"leaked-truth": "Personal is an oracle."}}
    report = written(SECTIONS, **settings)

    def beaten(system):
        claims = report.pages["explanation-text"].clear(
            "control-difference", measure="rouge-1", system=system
        )
        return {claim.estimate.versus for claim in claims if claim.is_favourable}

    assert beaten("Generic") == set()
    assert beaten("Item") == {SHUFFLED, CONSTANT}
    assert beaten("Personal") == {SHUFFLED, CONSTANT, SAME_ITEM}
    assert report.row("rouge-1", "control", "Personal", versus=SAME_ITEM).value == pytest.approx(2 / 3)
    # The constant text is one pair's own, and shares its item with two more.
    constant = (3 + 2 * 2 + 87) / 3 / 90
    assert report.row("rouge-1", "control", "Personal", versus=CONSTANT).value == pytest.approx(constant)
    assert report.row("bleu-1", "control", "Personal", versus=CONSTANT).value == pytest.approx(constant)
    assert "one constant explanation, which scores 0.348" in report.text("summary")
    assert report.pages["evidence-map"].measured == ["effectiveness"]

    ratings = truth[["user", "item"]].assign(system="Item", rater=truth.user, helpfulness=[1, 3, 5] * 30)
    rated = written(SECTIONS, **settings, user_study={"ratings": ratings, "scale": [1, 5]})
    for summary in (" ".join(one.text("summary").split()) for one in (report, rated)):
        assert "and another user’s for the same item; Item clearly beats" in summary
        assert "and a constant one; Generic does not clearly beat any control." in summary

    alone = written(SECTIONS, explanations={"Item": truth.assign(text=texts["Item"])})
    key = "rouge-1", "control-difference", "Item"
    assert alone.row(*key, versus=SHUFFLED) == report.row(*key, versus=SHUFFLED)


def test_the_map_gives_no_credit_for_overlap_that_anyone_would_get(written):
    truth = reviews([f"i{n}" for n in range(40)])
    report = written(SECTIONS, explanations={"A": truth.assign(text=["good book", "good film"] * 20)})
    assert report.row("rouge-l", "mean", "A").value == pytest.approx(0.4)
    assert report.row("rouge-l", "control", "A", versus=SAME_ITEM) is None
    assert report.pages["evidence-map"].measured == []
    assert "no credit for BLEU-4 and ROUGE-L" in report.text("evidence-map")


@pytest.mark.parametrize(("shared", "size"), [(58, 50), (4, None), (30, 30)])
def test_the_same_item_control_isolates_no_few_people(written, shared, size):
    truth = reviews([f"i{n // 2}" if n < shared else f"lone{n}" for n in range(60)])
    report = written(["explanation-text", "privacy"], explanations={"A": truth.assign(text=truth.reference)})
    for measure in "rouge-l", "bleu-1":
        control = report.row(measure, "control", "A", versus=SAME_ITEM)
        assert (control and control.n) == size


def test_no_gain_is_found_where_there_is_none():
    cell = Cell("null", lambda rng: calibration.no_gain(30, 10, 20, rng))
    assert cell.measure(200)[FALSE_CLEAR] <= 6
