"""One study with awkward names and everything an author can add, built once and read in every format."""

import csv
import getpass
import io
import re
import shutil
import socket
import zipfile

import nbformat
import pandas as pd
import pytest
import yaml
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.xdist_group("documents")

SYSTEMS = ["als_v2 & 5%", "_hidden $5-$9 a|b*c*", "=1+1 {{< env RECREPORT_SECRET >}}"]
GROUPS = {"free": "<script>alert(1)</script>", "premium": '@ref ::: "#[x]\\ -- 安静'}
PLUGIN = """
from recreport.metrics import Definition, register

register(Definition("found", "Found", lambda ranked: ranked.count / 5, "Hits over 5."))
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory, example, command, needs):
    needs("quarto")
    private, home, output = (tmp_path_factory.mktemp(name) for name in ("private-data", "study", "output"))

    def copy(file):
        table = pd.read_csv(file).replace(GROUPS)
        if "user" in table:
            table["user"] = table["user"].map("member{}x".format)
        table.to_csv(private / file.name, index=False)
        return str(private / file.name)

    (home / "found.py").write_text(PLUGIN)
    (home / "own.md.j2").write_text('<% set title = "Our own" %>The baseline is << study.baseline >>.')
    cells = [
        nbformat.v4.new_code_cell('study_file = results_file = ""', metadata={"tags": ["parameters"]}),
        nbformat.v4.new_markdown_cell("Prose from a notebook."),
        nbformat.v4.new_code_cell(
            "import pandas; pandas.read_csv(results_file)[['statistic', 'value']].head(3)"
        ),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), home / "extra.ipynb")
    settings = {key: copy(example[key]) for key in ("truth", "train", "users", "items")} | {
        "systems": dict(zip(SYSTEMS, map(copy, example["systems"].values()), strict=True)),
        "metrics": ["rbp", "found@10"],
        "user-groups": ["plan"],
        "item-groups": ["genres"],
        "plugins": "found.py",
        "templates": {"distribution": "own.md.j2"},
        "notebooks": {"Extra": "extra.ipynb"},
    }
    (private / "my refs_1.bib").write_text("@article{k,author={A, B},title={Zebra},year=2020,journal={J}}")
    front_matter = {"title": "T", "bibliography": f"../{private.name}/my refs_1.bib", "recreport": settings}
    prose = "We had {{< result study users >}} users [@k].\n\n::: {.recreport}\n:::\n"
    (home / "s.qmd").write_text(f"---\n{yaml.safe_dump(front_matter, sort_keys=False)}---\n{prose}")
    arguments = ["report", home / "s.qmd", "-o", output, "--to", "html,pdf,docx"]
    # A socket's path could not hold this folder's.
    (temporary := tmp_path_factory.mktemp("temporary") / ("t" * 150)).mkdir()
    done = command(
        "recreport", *arguments, env={"RECREPORT_SECRET": "leaked-secret", "TMPDIR": str(temporary)}
    )
    assert "WARN" not in done.stderr
    assert sorted(path.name for path in home.iterdir()) == ["extra.ipynb", "found.py", "own.md.j2", "s.qmd"]
    return output


@pytest.fixture(scope="module")
def page(built, needs):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs("chromium"))
        page = browser.new_page()
        page.faults = []
        page.route(re.compile("^https?:"), lambda route: route.abort())
        page.on(
            "request",
            lambda request: (
                request.url.startswith(("data:", "blob:"))
                or request.is_navigation_request()
                or page.faults.append(request.url)
            ),
        )
        page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("dialog", lambda dialog: (page.faults.append("a script ran"), dialog.dismiss()))
        page.goto((built / "s.html").as_uri())
        yield page
        browser.close()


def assert_literal(text):
    squeezed = re.sub(r"[\s\u200b]", "", text)
    for name in [*SYSTEMS, *GROUPS.values()]:
        assert name.replace(" ", "") in squeezed
    assert "Zebra" in text
    assert "leaked-secret" not in text
    assert "?@" not in text


def test_the_page_loads_nothing_and_nothing_is_broken(page):
    assert page.faults == []
    images = page.evaluate(
        "[...document.images].map(image => [image.naturalWidth > 0, image.alt.length > 0])"
    )
    assert images and all(map(all, images))
    links = page.evaluate("[...document.querySelectorAll('a[href^=\"#\"]')].map(link => link.hash.slice(1))")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(links) > 10 and set(links) <= set(ids)
    assert len(ids) == len(set(ids))
    assert page.locator(".quarto-unresolved-ref").count() == 0


def test_the_page_holds_names_as_typed_and_the_authors_additions(page):
    text = page.locator("body").text_content()
    assert_literal(text)
    for phrase in ("We had 494 users", "Our own", "Prose from a notebook", "Found@10"):
        assert phrase in text


def test_tables_sort_and_download_and_tabs_switch(page):
    table = page.locator("table[data-name=groups-plan]")
    table.get_by_role("button", name="Mean", exact=True).click()
    means = [float(text.split()[0]) for text in table.locator("td:nth-child(4)").all_inner_texts()]
    assert len(means) == 6 and means == sorted(means, reverse=True)
    with page.expect_download() as download:
        page.locator("#tbl-summary").get_by_text("Download CSV").click()
    lines = list(csv.DictReader(io.StringIO(download.value.path().read_text())))
    assert [line["System"] for line in lines] == [*SYSTEMS[:2], "'" + SYSTEMS[2]]
    assert all(float(line["Mean low"]) < float(line["Mean"]) < float(line["Mean high"]) for line in lines)
    assert not page.locator("#tbl-groups-activity").is_visible()
    page.get_by_role("tab", name="activity").first.click()
    assert page.locator("#tbl-groups-activity").is_visible()


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_pdf_holds_names_as_typed_within_its_margins(built, command):
    assert_literal(command("pdftotext", "-raw", built / "s.pdf", "-").stdout)
    boxes = command("pdftotext", "-bbox", built / "s.pdf", "-").stdout
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < 595 - 50


def test_word_output_has_the_text_and_the_pictures(built, command):
    assert_literal(
        command("quarto", "pandoc", built / "s.docx", "-t", "plain", "--wrap=none", "--columns=2000").stdout
    )
    assert sum(name.endswith(".png") for name in zipfile.ZipFile(built / "s.docx").namelist()) > 10


def test_the_latex_tables_figures_and_numbers_compile(built, command, tmp_path):
    paper = shutil.copytree(built / "s-supplement", tmp_path / "paper")
    tables = "".join(rf"\input{{tables/{file.name}}}\newpage" + "\n" for file in paper.glob("tables/*.tex"))
    figures = "".join(
        rf"\includegraphics{{figures/{file.name}}}\par" + "\n" for file in paper.glob("figures/*.pdf")
    )
    key = re.search(r"\\recdefine\{(rbp\(0\.8\)/mean/als[^}]*)\}", (paper / "numbers.tex").read_text())[1]
    (paper / "paper.tex").write_text(
        r"\documentclass{article}\usepackage[paperwidth=50cm,paperheight=80cm]{geometry}"
        r"\usepackage{recreport}\input{numbers}"
        rf"\begin{{document}}Quoted \result{{{key}}} for \result[n]{{{key}}}.\par "
        rf"{tables}{figures}\end{{document}}"
    )
    command("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper", cwd=paper)
    text = command("pdftotext", "-raw", paper / "paper.pdf", "-").stdout
    mean = pd.read_csv(paper / "results.csv").query("measure == 'rbp(0.8)' and statistic == 'mean'").iloc[0]
    assert f"Quoted {mean.value:.3f} for 494." in text
    assert "$5-$9 a|b*c*" in text
    assert "Page size:       239.76" in command("pdfinfo", paper / "figures" / "group-changes.pdf").stdout


def test_no_output_names_a_user_a_folder_an_account_or_a_machine(built, readable_text):
    private = [
        r"member\d+x",
        "private-data",
        re.escape(str(built.parent)),
        "site-packages",
        rf"\b{re.escape(socket.gethostname())}\b",
    ]
    private.append(rf"[/\\]{re.escape(getpass.getuser())}\b|\b{re.escape(getpass.getuser())}@")
    files = [file for file in built.rglob("*") if file.is_file()]
    assert {file.suffix for file in files} >= {
        ".html",
        ".pdf",
        ".docx",
        ".ipynb",
        ".qmd",
        ".json",
        ".yml",
        ".csv",
    }
    for file in files:
        assert not re.search("|".join(private), readable_text(file)), file.name


def test_the_notebook_shows_each_step_and_runs_again_beside_the_study(built, monkeypatch):
    notebook = nbformat.read(built / "s-supplement/notebooks/evaluate.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = [output.data["text/html"] for cell in cells for output in cell.outputs]
    for table, phrase in zip(shown, ("users without a list", "494", "rbp(0.8)", "verdict"), strict=True):
        assert phrase in table and "<script>" not in table
    assert "draft" not in nbformat.writes(notebook)
    monkeypatch.chdir(next(built.parent.glob("study*/found.py")).parent)
    names = {}
    with pd.option_context("display.max_rows", 60, "display.min_rows", 10, "display.max_colwidth", 50):
        exec("\n".join(cell.source for cell in cells), names)
    published = pd.read_csv(built / "s-supplement/results.csv")
    assert names["results"]["value"].tolist() == pytest.approx(published["value"].tolist(), nan_ok=True)


def test_results_open_in_a_spreadsheet_as_text(built):
    with (built / "s-supplement" / "results.csv").open() as stream:
        header, *lines = csv.reader(stream)
    assert ",".join(header) == "section,measure,statistic,system,versus,group,scenario,value,low,high,n"
    assert len({tuple(line[:7]) for line in lines}) == len(lines)
    assert not any(key.startswith(("=", "+", "-", "@")) for line in lines for key in line[:7])
