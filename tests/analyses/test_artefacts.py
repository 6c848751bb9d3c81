"""Findings that two equal systems, or an even gain for everyone, must not produce."""

import numpy as np
import pandas as pd
import pytest

from recreport.pages.gaps import GapFinding

COUNT = 1200
USERS = pd.DataFrame({"user": range(COUNT), "plan": ["free", "paid"] * (COUNT // 2)})
PAID = (USERS.plan == "paid").to_numpy()


@pytest.fixture
def study(written, long):
    def run(change):
        rng = np.random.default_rng(0)
        merit = rng.uniform(0.5, 1.5, COUNT) * np.where(PAID, 0.4, 0.2)
        before, after = (level * rng.uniform(0.97, 1.03, COUNT) for level in (merit, change(merit)))
        scores = long({"A": before, "B": after})
        return written(
            ["estimates", "differences", "subgroups"], scores=scores, users=USERS, user_groups="plan"
        )

    return run


def test_the_same_percentage_for_everyone_widens_no_gap_and_favours_nobody(study):
    report = study(lambda merit: 1.45 * merit)
    change = report.results.claim(report.row("gain", "gap-change", "B", versus="A", group="plan=free"))
    assert change.is_significant and change.verdict == "undecided"
    assert "move with the scores" in report.text("subgroups", "headline")
    assert report.pages["differences"].trend.favours == ""
    assert report.row("gain", "relative-difference", "B", versus="A").value == pytest.approx(0.45, abs=0.005)
    assert report.row("gain", "relative-gap", "A", group="plan=free").value == pytest.approx(-0.5, abs=0.03)


def test_a_gap_that_grows_both_ways_widens(study):
    report = study(lambda merit: merit * np.where(PAID, 1.45, 1.1))
    assert "B widens that gap" in report.text("subgroups", "headline")
    assert report.pages["differences"].trend.favours == "well"


def test_a_widened_gap_comes_with_the_groups_own_loss(study):
    report = study(lambda merit: merit * np.where(PAID, 1, 0.5))
    assert report.pages["subgroups"].finding.widening.own_loss.value == pytest.approx(-0.5, abs=0.01)


def test_page_one_states_a_groups_own_loss_only_under_its_own_correction(study):
    report = study(lambda merit: merit * np.where(PAID, 1, 0.5))
    page, corrected = report.pages["subgroups"], report.results.page_one
    assert GapFinding(page, ["plan"], on_page_one=True).widening.own_loss
    corrected.update({key: 0.06 for key in corrected if "t-test-p" in key})
    assert GapFinding(page, ["plan"], on_page_one=True).widening.own_loss is None
    assert GapFinding(page, ["plan"]).widening.own_loss


def test_two_equal_systems_have_the_risk_that_is_shown_beside_theirs(study):
    report = study(lambda merit: merit)
    risk, if_equal = (report.row("gain", name, "B", versus="A") for name in ("urisk", "urisk-if-equal"))
    assert risk.high < 0 and risk.low < if_equal.value < risk.high


def test_page_one_corrects_its_secondary_claims_together(written, long):
    rng = np.random.default_rng(0)
    users = pd.DataFrame({"user": range(COUNT)} | {f"g{k}": rng.choice(["x", "y"], COUNT) for k in range(6)})
    noise = rng.normal(0, 1, COUNT)
    # A gap of 2.3 standard errors is clear in its own grouping, and is not among twelve.
    side = np.where(users.g0 == "x", 0.5, -0.5)
    values = (
        noise - side * (noise[side > 0].mean() - noise[side < 0].mean()) + side * 2.3 * 2 / np.sqrt(COUNT)
    )
    report = written(["subgroups"], scores=long({"A": values}), users=users, user_groups=list(users)[1:])
    claim = report.results.claim(report.row("gain", "gap", "A", group="g0=x"))
    assert claim.is_clear and not claim.is_headline
    assert "no gap between groups stands out" in report.text("subgroups", "headline")
