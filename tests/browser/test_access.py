"""Everything in a report can be reached: on a phone, by keyboard, by address, on paper and in the dark."""

import io
from itertools import pairwise

import matplotlib.image
import pytest
from axe_playwright_python.sync_playwright import Axe

pytestmark = pytest.mark.xdist_group("browser")

OPEN_ALL_TABS = "document.querySelectorAll('[role=tabpanel]').forEach((panel) => (panel.hidden = false))"
CONTROLS = "a[href], button, summary, [tabindex='0']"


def settle(page):
    """Waits for the scripts that follow a change of size."""
    page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")


def on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate(OPEN_ALL_TABS)
    settle(page)


def test_a_phone_shows_the_answer_first_and_never_scrolls_sideways(page):
    on_a_phone(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#TOC").bounding_box()["height"] < 60
    page.locator("#TOC summary").press("Enter")
    assert page.locator("#TOC a").first.is_visible()


def test_a_wide_table_keeps_its_names_in_sight(page):
    on_a_phone(page)
    kept = page.evaluate(
        """[...document.querySelectorAll(".results:has(td:not(.name))")]
          .filter((frame) => frame.scrollWidth > frame.clientWidth)
          .map((frame) => {
            frame.scrollLeft = frame.scrollWidth;
            const name = [...frame.querySelectorAll("tbody tr:first-child .name")].at(-1);
            const isInSight = name.getBoundingClientRect().left >= frame.getBoundingClientRect().left - 1;
            return [frame.querySelector("table").dataset.name, isInSight];
          })"""
    )
    assert kept and [name for name, is_in_sight in kept if not is_in_sight] == []


def test_the_keyboard_reaches_every_control(page):
    """Tab goes through the page, and after each panel the right arrow opens the next one."""
    page.evaluate(
        """() => {
          window.reached = new Set();
          addEventListener("focusin", (event) => reached.add(event.target));
        }"""
    )
    unreached = f"[...document.querySelectorAll(`{CONTROLS}`)].filter((control) => !reached.has(control))"

    def tab_through(area):
        for _ in range(area.locator(CONTROLS).filter(visible=True).count()):
            page.keyboard.press("Tab")

    tab_through(page.locator("body"))
    assert page.locator("[role=tab][aria-selected=true]:not([data-tabby-default])").count() == 0
    tablists = page.locator("[role=tablist]").all()
    assert tablists
    for tablist in tablists:
        tabs = tablist.locator("[role=tab]").all()
        for before, tab in pairwise(tabs):
            # A link to a nested tab opens those around it.
            before.evaluate("(tab) => (location.hash = tab.hash)")
            settle(page)
            before.press("ArrowRight")
            assert tab.get_attribute("aria-selected") == "true"
            tab_through(page.locator(tab.get_attribute("href")))
    assert page.evaluate(f"{unreached}.map((control) => control.outerHTML.slice(0, 80))") == []


def test_a_header_shows_that_it_sorts_and_sorts_by_keyboard(page):
    table = page.locator(".results table:has(th:not(.name) button)").filter(visible=True).first
    header = table.locator("th:not(.name):has(button)").last
    column = table.locator(f"td:nth-child({header.evaluate('(header) => header.cellIndex') + 1})[data-value]")
    marks = []
    for key, is_descending in (("Enter", True), ("Space", False)):
        marks.append(
            header.locator("button").evaluate("(button) => getComputedStyle(button, '::after').content")
        )
        header.locator("button").press(key)
        values = column.evaluate_all("(cells) => cells.map((cell) => Number(cell.dataset.value))")
        assert len(set(values)) > 1 and values == sorted(values, reverse=is_descending)
    assert "↕" in marks[0] and "↓" in marks[1]


def test_an_address_opens_its_tab(page, report):
    hidden = page.locator("[role=tabpanel][hidden] [id^=tbl-]:has(table)").last.get_attribute("id")
    page.goto("about:blank")
    page.goto(f"{report.as_uri()}#{hidden}")
    assert page.locator(f"#{hidden}").is_visible()
    assert -1 <= page.locator(f"#{hidden}").bounding_box()["y"] < 800

    tab = page.locator("[role=tab][aria-selected=false]").filter(visible=True).first
    panel = tab.get_attribute("href")
    tab.click()
    page.reload()
    assert page.url.endswith(panel) and page.locator(panel).is_visible()


def test_print_shows_every_tab_under_its_title(page):
    titles = page.locator("[role=tab]").all_text_contents()
    page.emulate_media(media="print")
    panels = page.locator("[role=tabpanel]").filter(visible=True)
    printed = panels.evaluate_all(
        "(panels) => panels.map((one) => getComputedStyle(one, '::before').content)"
    )
    assert titles and sorted(printed) == sorted(f'"{title}"' for title in titles)


def test_dark_mode_darkens_the_figures_and_lightens_the_sparklines_marks(page):
    def lightness(element):
        return matplotlib.image.imread(io.BytesIO(element.screenshot()))[..., :3].mean(axis=2)

    page.emulate_media(color_scheme="dark")
    for drawing in ("img.recreport-figure", ".results svg"):
        pixels = lightness(page.locator(drawing).filter(visible=True).first)
        assert pixels.mean() < 0.3 and pixels.max() > 0.7


def test_axe_finds_nothing_serious(page, report):
    """Each report takes one of the two settings, since a pass takes seconds."""
    page.evaluate(OPEN_ALL_TABS)
    if report.stem == "fail":
        page.emulate_media(color_scheme="dark")
        on_a_phone(page)
    violations = Axe().run(page).response["violations"]
    serious = [one for one in violations if one["impact"] in ("serious", "critical")]
    assert [(one["id"], one["nodes"][0]["html"][:200]) for one in serious] == []
