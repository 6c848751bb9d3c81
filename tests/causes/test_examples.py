"""The page of examples: whom it chooses, what it shows, and where it may be written."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

import recreport
from recreport.analyses import analyse
from recreport.api import Evaluation
from recreport.causes.examples import examples
from recreport.cli import commands
from recreport.evidence.gathering import gather
from recreport.study import load_study
from recreport.support.cache import Cache

ODD = "<img src=x onerror=alert(1)> & {{ co }}"
USERS = 400


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Everyone likes item 0. Old lists it third; New lists it higher, but drops it for the old app."""
    folder, users = tmp_path_factory.mktemp("examples"), np.arange(USERS)

    def table(items_of):
        return pd.DataFrame([(f"u{u}", i) for u in users for i in items_of(u)], columns=["user", "item"])

    known = {"app": np.where(users < 100, "old", "new"), "plan": np.where(users % 2, ODD, "free")}
    tables = {
        "truth": table(lambda u: [0]),
        "train": table(lambda u: [5]),
        "old": table(lambda u: [5, 1, 2, 0]),
        "new": table(lambda u: [2, 3, 4] if u < 100 else [0, 2, 3] if u % 5 == 0 else [2, 0, 3]),
        "users": pd.DataFrame({"user": [f"u{u}" for u in users], **known}),
        "items": pd.DataFrame({"item": range(6), "title": [ODD, *(f"Film {n}" for n in range(1, 6))]}),
        "why": table(lambda u: [2]).assign(explanation="Because <img src=x> you liked Film 5"),
    }
    for name, rows in tables.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    settings = {name: f"{name}.csv" for name in ("truth", "train", "users", "items")} | {
        "systems": {"Old": "old.csv", "New": "new.csv"},
        "explanations": {"New": "why.csv"},
        "metrics": ["rr"],
        "filter-seen": True,
        "user-groups": ["plan"],
    }
    (folder / "s.qmd").write_text(f"---\n{yaml.safe_dump({'recreport': settings}, sort_keys=False)}---\n")
    return folder / "s.qmd"


@pytest.fixture(scope="module")
def evaluation(study):
    evidence = gather(load_study(study), Cache.locate())
    return Evaluation(evidence, analyse(evidence, ["slices"]))


def test_the_rule_takes_both_ends_and_the_middle_overall_and_in_a_found_slice(evaluation):
    cases = examples(evaluation).cases
    scores = {why: {case.lists[1].score for case in some} for why, some in cases["Everyone"].items()}
    assert scores == {"Lost most": {"0.000"}, "Typical": {"0.500"}, "Gained most": {"1.000"}}
    in_slice = cases["app: old (found)"]
    assert "Gained most" not in in_slice
    assert all(int(case.user[1:]) < 100 for some in in_slice.values() for case in some)


def test_any_user_is_shown_with_the_lists_as_they_were_scored(evaluation):
    (case,) = examples(evaluation, "u105").cases["Named users"]["Asked for"]
    old, new = ([(entry.title, entry.is_hit, entry.move) for entry in one.entries] for one in case.lists)
    assert (case.history, case.relevant) == (["Film 5"], [ODD])
    assert old == [("Film 1", False, "dropped"), ("Film 2", False, ""), (ODD, True, "")]
    assert new == [(ODD, True, "↑ from 3"), ("Film 2", False, ""), ("Film 3", False, "new")]
    with pytest.raises(recreport.UserError, match="evaluates no user 'u999'"):
        examples(evaluation, ["u1", "u999"])


def test_it_replaces_only_its_own_page_and_stays_out_of_supplements(evaluation, study, tmp_path):
    page, own, other = examples(evaluation, "u1"), tmp_path / "own.html", tmp_path / "other.html"
    page.save(own)
    page.save(own)
    assert own.stat().st_mode & 0o077 == 0
    other.write_text("<!DOCTYPE html>\nMine")
    (supplement := tmp_path / "s-supplement").mkdir()
    (supplement / "manifest.json").write_text(json.dumps({"versions": {"recreport": "0"}, "wrote": {}}))
    refused = {
        other: "did not write",
        study.parent / "truth.csv": "an input",
        supplement / "e.html": "supplement",
    }
    for file, reason in refused.items():
        with pytest.raises(recreport.UserError, match=reason):
            page.save(file)
    assert other.read_text().endswith("Mine") and not (supplement / "e.html").exists()


def test_the_page_works_offline_in_a_browser_and_text_stays_text(study, tmp_path, needs):
    file = tmp_path / "examples.html"
    done = CliRunner().invoke(commands, ["examples", str(study), "-o", str(file)], catch_exceptions=False)
    assert "personal data" in done.output
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs("chromium"))
        page, faults = browser.new_context(offline=True).new_page(), []
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(file.as_uri())
        assert "personal data" in page.inner_text(".warning")
        assert page.locator("article:visible").count() == 9
        page.get_by_label("Group").select_option(label=f"plan: {ODD}")
        headings = page.locator("article:visible > h4").all_inner_texts()
        assert len(headings) == 9 and all(f"plan: {ODD}" in heading for heading in headings)
        assert ODD in page.locator("li.hit:visible").first.inner_text()
        assert page.locator("q:visible").first.inner_text() == "Because <img src=x> you liked Film 5"
        assert page.locator("img").count() == 0 and not faults
        browser.close()
