from dataclasses import replace
from math import nan

import pandas as pd
import pytest

from recreport.results import Claim, Row, Threat
from recreport.uncertainty.pages.survival import Robustness, judge_survival


def claim(p, low=0.1, high=0.3):
    estimate = Row("", "rr", "mean-difference", value=0.2, low=low, high=high)
    return Claim(estimate, Row("", "rr", "t-test-p-adjusted", value=p), 0.05, True)


@pytest.mark.parametrize(
    ("p", "share", "families", "verdict", "fails"),
    [
        (0.009, 0.9, 1, "Solid", []),
        (0.001, 0.9, 7, "Solid", []),
        (0.009, 0.89, 1, "Fragile", ["cutoff"]),
        (0.02, 1, 1, "Fragile", ["users"]),
        (0.009, 1, 7, "Fragile", ["users"]),
        (0.06, 1, 1, "Unclear", ["users"]),
        (0.06, 0.5, 1, "Unclear", ["users", "cutoff"]),
    ],
)
def test_the_adjusted_test_and_every_share_decide(p, share, families, verdict, fails):
    survival = judge_survival(claim(p), {"patience": 1, "cutoff": share}, 0.9, families=families)
    assert (survival.verdict, survival.fails) == (verdict, fails)
    assert survival.sources == ["users", "patience", "cutoff"]


@pytest.mark.parametrize("untested", [None, claim(nan, nan, nan)])
def test_a_difference_with_no_test_over_users_is_never_solid(untested):
    survival = judge_survival(untested, {"cutoff": 1}, 0.9)
    assert (survival.verdict, survival.sources) == (Robustness.UNCLEAR, ["cutoff"])


def test_a_threat_too_small_to_reverse_a_finding_still_keeps_it_from_being_solid():
    threat = Threat("missing-lists", "some users have no list", "", ["rr"], ["B"])
    survival = judge_survival(replace(claim(0.001), exposures=((threat, (0.05, 0.3)),)), {"cutoff": 1}, 0.9)
    assert (survival.verdict, survival.fails) == (Robustness.FRAGILE, ["threats"])


def test_the_section_brings_in_the_tests_that_it_rests_on(written, world):
    page = written(["browsing", "robustness"], **world).pages["robustness"]
    assert all("users" in finding.survival.sources for finding in page.facts.findings)
    assert page.statements.solid.names == ["overall lead", "more even exposure"]
    assert page.statements.solid.sources == ["the sample of users", "users’ patience", "the lists’ length"]


def test_exposure_that_is_mostly_of_unknown_items_is_no_finding(written, world):
    systems = {
        name: lists.assign(item=lists.item.where(lists.item < 10, lists.item + 100))
        for name, lists in world["systems"].items()
    }
    report = written(
        ["browsing", "robustness"], **world | {"systems": systems}, items=pd.DataFrame({"item": range(40)})
    )
    assert report.row("exposure", "gini-difference-found", "B", versus="A")
    assert {finding.measure for finding in report.pages["robustness"].facts.findings} == {"rbp(0.8)"}


def test_each_file_says_how_it_was_read(written, world):
    truth = world["truth"]
    files = {
        "labels": truth[["user", "item"]].assign(prob=0.5),
        "intents": truth.assign(subtopic="only"),
        "item_attributes": {"kind": pd.DataFrame({"item": range(40), "kind": "a", "probability": 0.5})},
    }
    readings = written(["robustness"], **world, uncertainty={"draws": 10, **files}).results.readings
    lines = {line.partition(" from ")[0]: line for line in readings}
    assert "probability = prob" in lines["labels"]
    assert "intent = subtopic" in lines["intents"]
    assert "group = kind" in lines["items’ kind"]
