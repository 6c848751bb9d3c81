"""The numbers that a reader sees agree with those that they download or follow a link to."""

import csv
import io
import math
import re

import pytest

pytestmark = pytest.mark.xdist_group("browser")

# Not the digits of a name, such as Hit@10, RBP(0.8) or L2.
NUMBER = re.compile(r"(?<![\w@.,])(?<!\w\()[−+]?\d+(?:,\d{3})*(?:\.\d+)?(?:×10[⁻⁰¹²³⁴-⁹]+)?%?")
PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",%")

# Presses each table's button and keeps the file, since Chromium refuses dozens of downloads at once.
TABLES = """async () => {
  const files = [];
  URL.createObjectURL = (blob) => (files.push(blob), "#");
  HTMLAnchorElement.prototype.click = () => {};
  const texts = (row) => [...row.cells].map((cell) => ({
    text: [...cell.childNodes].map((node) => (node.tagName === "SMALL" ? " " : "") + node.textContent)
      .join(""),
    isName: cell.classList.contains("name"),
    isDrawing: cell.classList.contains("spark"),
  }));
  return Promise.all([...document.querySelectorAll(".results table")].map(async (table) => {
    table.parentElement.nextElementSibling.click();
    const [header, ...lines] = [...table.rows].map(texts);
    return { name: table.dataset.name, header, lines, file: await files.pop().text() };
  }));
}"""

# Each stretch of page one's text that ends in a link, with the text of the section or table that it names.
LINKED_SENTENCES = """() => {
  const partFrom = (start) => {
    if (!start.matches("h2, h3")) return [start];
    const part = [];
    let next = start.nextElementSibling;
    for (; next && !next.matches(`h2, ${start.tagName}`); next = next.nextElementSibling) part.push(next);
    return part;
  };
  const textOf = (content) => {
    content.querySelectorAll("td, th, small").forEach((piece) => piece.before(" "));
    content.querySelectorAll("a, script, .header-section-number").forEach((piece) => piece.remove());
    return content.textContent;
  };
  const links = partFrom(document.getElementById("sec-summary"))
    .flatMap((element) => [...element.querySelectorAll("a[href^='#']:not([role=tab])")]);
  return links.map((link, at) => {
    const sentence = document.createRange();
    const paragraph = link.closest("p, li, figcaption, td");
    sentence.setStart(paragraph, 0);
    if (at && paragraph.contains(links[at - 1])) sentence.setStartAfter(links[at - 1]);
    sentence.setEndBefore(link);
    const section = partFrom(document.getElementById(link.hash.slice(1)));
    return [textOf(sentence.cloneContents()), section.map((one) => textOf(one.cloneNode(true))).join(" ")];
  });
}"""


def parsed(printed):
    """A printed number, and half of its last digit."""
    digits, _, exponent = printed.translate(PLAIN).partition("×10")
    scale = 10.0 ** int(exponent or 0) / (100 if printed.endswith("%") else 1)
    return float(digits) * scale, 0.5 * 10.0 ** -len(digits.partition(".")[2]) * scale


def rounds_to(field, printed):
    value, half_digit = parsed(printed)
    return abs(float(field) - value) <= half_digit * (1 + 1e-9)


def assert_cell_matches(cell, fields, where):
    text = cell["text"].strip()
    if text == "–":
        assert fields[0] == "", where
    elif fields[0].removeprefix("'") == text:
        assert cell["isName"] or not NUMBER.search(text) or math.isfinite(float(text)), where
    elif text.startswith(("<", ">")):
        limit = parsed(NUMBER.search(text)[0])[0]
        assert (float(fields[0]) < limit) == text.startswith("<"), where
    else:
        # Such a share would round to nobody or everybody, and has been shown as its nearest step.
        estimate = re.sub(r"(?<=[ (])[<>][\d.]+%", "∞", re.split(" for |;", text)[0])
        printed = re.findall(f"{NUMBER.pattern}|∞", estimate)
        assert printed and len(printed) <= len(fields), where
        for field, number in zip(fields, printed, strict=False):
            assert number == "∞" or rounds_to(field, number), where


def test_every_download_holds_what_its_table_shows(page, report):
    tables = page.evaluate(TABLES)
    assert len(tables) > 5
    for table in tables:
        header, *lines = csv.reader(io.StringIO(table["file"]))
        assert len(set(header)) == len(header), table["name"]
        starts = {}
        for index, shown in enumerate(table["header"]):
            if not any(line[index]["isDrawing"] for line in table["lines"]):
                named = re.compile("'?" + re.escape(shown["text"]) + r"( \(.*\))?")
                later = range(max(starts.values(), default=-1) + 1, len(header))
                starts[index] = next(at for at in later if named.fullmatch(header[at]))
        ends = [*list(starts.values())[1:], None]
        for cells, fields in zip(table["lines"], lines, strict=True):
            for (index, start), end in zip(starts.items(), ends, strict=True):
                where = table["name"], header[start], cells[index]["text"], fields[start:end]
                assert_cell_matches(cells[index], fields[start:end], where)
        saved = report.with_name(f"{report.stem}-supplement") / "tables" / f"{table['name']}.csv"
        assert saved.read_text("utf-8") == table["file"]


def test_the_gates_download_their_limits_and_results_as_numbers(page, report):
    with page.expect_download() as download:
        page.locator("#tbl-gates").get_by_text("Download CSV").click()
    assert download.value.suggested_filename == "gates.csv"
    gates = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8"))))
    assert [gate["Needs at least"] for gate in gates] == ["-0.005", "-0.6", ""]
    for gate in gates:
        low, value, high = (float(gate[f"Weakest result{part}"]) for part in (" low", "", " high"))
        assert low < value < high
    assert any("Fail" in gate["Verdict"] for gate in gates) == (report.stem == "fail")
    assert all("Pass" in gate["Verdict"] for gate in gates) == (report.stem == "pass")


def test_every_number_on_page_one_is_in_the_section_that_it_links_to(page):
    checked, missing = 0, []
    for sentence, section in page.evaluate(LINKED_SENTENCES):
        for number in NUMBER.findall(sentence):
            # Words may carry the sign, and a section may give more digits, but never fewer.
            value, half_digit = parsed(number)
            alike = (
                parsed(one) for one in NUMBER.findall(section) if one.endswith("%") == number.endswith("%")
            )
            checked += 1
            if not any(
                half <= half_digit and abs(abs(other) - abs(value)) <= half_digit * (1 + 1e-9)
                for other, half in alike
            ):
                missing.append((number, sentence))
    assert checked >= 3 and missing == []


def test_no_number_is_a_signed_zero_or_written_as_code(page):
    texts = page.evaluate(
        "[...document.querySelectorAll('p, li, figcaption, td:not(.long)')].flatMap("
        "(element) => [...element.childNodes].map((node) => node.textContent))"
    )
    assert not re.findall(r"[−+]0(?:\.0+)?(?![.\d])|\b\d\.\d+e[−+-]?\d", " ".join(texts))
