"""Two release reviews, one whose gates pass and one whose gates fail, each rendered only once."""

import re

import pytest
import yaml
from playwright.sync_api import sync_playwright

GATES = [
    {"no-worse-than": "ItemKNN", "margin": 0.005},
    {"no-worse-than": "ItemKNN", "margin": "60%", "group": "every"},
    {"name": "Under half of users lose", "statistic": "hurt", "at-most": 0.5},
]


def settings_of(verdict, example):
    """The passing study has most sections. The failing one has few, to save time, and a third system."""
    settings = {key: str(example[key]) for key in ("truth", "users")} | {"baseline": "ItemKNN"}
    if verdict == "pass":
        settings |= {key: str(example[key]) for key in ("train", "items")}
        settings |= {"providers": "provider", "item-groups": ["provider_size"]}
    else:
        settings["sections"] = ["gates", "summary", "estimates", "differences", "subgroups", "methods"]
    names = ["ItemKNN", "SVD"] + ["Popular"] * (verdict == "fail")
    return settings | {
        "systems": {name: str(example["systems"][name]) for name in names},
        "metrics": ["rbp"] + ["hit@10"] * (verdict == "pass"),
        "user-groups": ["age"] + ["plan"] * (verdict == "fail"),
        "gates": GATES,
    }


@pytest.fixture(scope="session", params=["pass", "fail"])
def report(request, tmp_path_factory, example, command, needs):
    """The HTML file, which is named after its gates' verdict."""
    needs("quarto")
    verdict, folder = request.param, tmp_path_factory.mktemp("review")
    front_matter = {"title": "Should ItemKNN be replaced?", "recreport": settings_of(verdict, example)}
    study = folder / f"{verdict}.qmd"
    study.write_text(f"---\n{yaml.safe_dump(front_matter, sort_keys=False)}---\n")
    command("recreport", "report", study, "-o", folder / "output", "--to", "html")
    return folder / "output" / f"{verdict}.html"


@pytest.fixture(scope="module")
def browser(needs):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs("chromium"))
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def window(browser):
    window = browser.new_page()
    window.route(re.compile("^https?:"), lambda route: route.abort())
    window.errors = []
    window.on("pageerror", lambda error: window.errors.append(error))
    return window


@pytest.fixture
def page(window, report):
    """The report, freshly opened on a wide, light screen. An error in its scripts fails the test."""
    window.errors.clear()
    window.set_viewport_size({"width": 1280, "height": 800})
    window.emulate_media(media="screen", color_scheme="light")
    window.goto(report.as_uri())
    yield window
    assert window.errors == []
