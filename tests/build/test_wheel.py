"""The wheel, installed outside the checkout, renders each kind of Quarto project and each format."""

import html
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("wheel")

ROOT = Path(__file__).parents[2]
OURS = "α_1 & 5%"
MEANS = {"Base": 0.317, OURS: 0.542}
PROSE = """
We reach {{< result rr mean Base >}} [@zebra], as @tbl-main and @fig-ecdf show.

::: {#tbl-main .recreport table="summary"}
My own caption.
:::

::: {.recreport}
:::

## My estimates {#sec-estimates}
"""
SHARED = "author: Ada Author\nbibliography: refs.bib\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory, command):
    """The folder that the wheel is installed in."""
    folder = tmp_path_factory.mktemp("installed")
    command(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    wheel = next(folder.glob("*.whl"))
    command(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", folder, wheel)
    return folder


@pytest.fixture(scope="module")
def run(installed, command):
    """Runs a program that finds only the installed recreport."""
    variables = {"PATH": f"{installed / 'bin'}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(installed)}
    return lambda *arguments, **options: command(*arguments, env=variables, **options)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Gives a study's text. All read the same file under the same name, so the cache computes them once."""
    noise = np.random.default_rng(0).uniform(-0.04, 0.04, (2, 40))
    scores = tmp_path_factory.mktemp("data") / "scores.csv"
    pd.concat(
        pd.DataFrame({"system": system, "user": range(40), "rr": mean + errors - errors.mean()})
        for (system, mean), errors in zip(MEANS.items(), noise, strict=True)
    ).to_csv(scores, index=False)

    def text(prose=PROSE, front_matter="", baseline="Base"):
        settings = {
            "scores": str(scores),
            "baseline": baseline,
            "sections": ["summary", "estimates", "distribution"],
        }
        return f"---\ntitle: Findings\n{front_matter}recreport: {json.dumps(settings)}\n---\n{prose}"

    return text


@pytest.fixture
def project(tmp_path, run):
    """Writes somebody's own project, and adds recreport to it."""

    def write(configuration, files, add=("recreport", "init", ".")):
        reference = "@article{zebra, author={Zed Zebra}, title={Stripes}, year=2020, journal={J}}"
        for name, text in ({"_quarto.yml": configuration + SHARED, "refs.bib": reference} | files).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        run(*add, cwd=tmp_path)
        return tmp_path

    return write


@pytest.fixture
def read(run):
    """The words of a document of any format."""

    def text(file):
        if file.suffix == ".pdf":
            return " ".join(run("pdftotext", "-raw", file, "-").stdout.split())
        if file.suffix == ".html":
            body = re.sub(r"(?s)<(script|style).*?</\1>|<(?:td|small)[^>]*>", " ", file.read_text())
            return " ".join(html.unescape(re.sub(r"<[^>]+>", "", body)).split())
        reader = ["-f", "gfm"] if file.suffix == ".md" else []
        return " ".join(run("quarto", "pandoc", file, *reader, "-t", "plain", "--columns=999").stdout.split())

    return text


def assert_whole_report(text, supplement):
    """The prose, the placed table and the sections are there, with the numbers of results.csv."""
    results = pd.read_csv(supplement / "results.csv").query("statistic == 'mean' and measure == 'rr'")
    assert dict(zip(results.system, results.value, strict=True)) == pytest.approx(MEANS)
    assert "We reach 0.317" in text and "0.542" in text and "5%" in text
    assert "My own caption" in text and "Means and tests" in text
    assert re.search(r"as Table [\d.]+ and Figure [\d.]+ show", text)
    assert not re.search(r"\?@|\?\?|@zebra|\d\.\d{3}\d\.\d", text)


def assert_pictures_are_served(page, site):
    sources = re.findall(r'<img src="([^"]+)"|!\[[^]]*\]\(([^)]+)\)', page.read_text())
    files = [(page.parent / "".join(source)).resolve() for source in sources]
    assert files and all(file.is_file() for file in files)
    assert not [part for file in files for part in file.relative_to(site).parts if part.startswith(".")]


def test_the_wheel_holds_every_template(installed, run):
    templates = [file.relative_to(ROOT) for file in ROOT.glob("templates/*/*") if file.is_file()]
    assert len(templates) > 20 and all((installed / "recreport" / file).is_file() for file in templates)
    imported = run("python", "-c", "import recreport; print(recreport.__file__)", cwd=installed.parent)
    assert imported.stdout.startswith(str(installed))


def test_a_default_project_renders_every_format_under_its_own_name(project, study, run, read, needs):
    needs("lualatex")
    formats = (
        "format: {html: {theme: cosmo}, docx: default, gfm: default, pdf: {latex-auto-install: false}}\n"
    )
    files = {"study.qmd": study(front_matter="output-file: paper\n")}
    folder = project(f"project: {{type: default}}\n{formats}", files)
    run("quarto", "render", cwd=folder)
    for name in ("paper.html", "paper.docx", "paper.md", "paper.pdf"):
        assert_whole_report(text := read(folder / name), folder / "study-supplement")
        assert "Stripes" in text
    assert re.search(r"0\.317\s\(0\.\d+ to 0\.\d+\)", read(folder / "paper.md"))
    for name in ("paper.html", "paper.md"):
        assert_pictures_are_served(folder / name, folder)
    manifest = json.loads((folder / "study-supplement/manifest.json").read_text())
    assert set(manifest["wrote"]["documents"]) == {"paper.html", "paper.docx", "paper.md", "paper.pdf"}
    # The supplement's copy of the study, and its notebooks, must not become documents of the project.
    inputs = json.loads(run("quarto", "inspect", cwd=folder).stdout)["files"]["input"]
    assert {Path(file).parent for file in inputs} == {folder}

    run("recreport", "report", "study.qmd", "-o", "out", "--to", "pdf", cwd=folder)
    assert_whole_report(text := read(folder / "out/study.pdf"), folder / "out/study-supplement")
    assert "Stripes" in text and "Ada Author" in text


def test_a_website_gets_the_extension_from_a_clone_and_serves_its_figures(project, study, run, read):
    files = {"index.qmd": "---\ntitle: Home\n---\nHello.", "posts/study.qmd": study()}
    folder = project("project: {type: website}\n", files, add=("quarto", "add", ROOT, "--no-prompt"))
    assert [path.name for path in (folder / "_extensions").iterdir()] == ["recreport"]
    unfiltered = run("quarto", "render", "posts/study.qmd", cwd=folder, check=False)
    assert unfiltered.returncode and "`filters: [recreport]`" in unfiltered.stderr
    with (folder / "_quarto.yml").open("a") as configuration:
        configuration.write("filters: [recreport]\n")
    run("quarto", "render", cwd=folder)
    page = folder / "_site/posts/study.html"
    assert_whole_report(read(page), page.with_name("study-supplement"))
    assert_pictures_are_served(page, folder / "_site")
    assert len(ids := re.findall(r' id="((?:sec|tbl|fig)-[^"]+)"', page.read_text())) == len(set(ids))


def test_each_chapter_of_a_book_has_its_own_study(project, study, run, read):
    later = 'Reversed, it is {{< result rr mean-difference Base versus="α_1 & 5%" >}}: @tbl-summary.\n'
    files = {"index.qmd": "# Preface\n", "a/study.qmd": study(), "later.qmd": study(later, baseline=OURS)}
    book = "book: {title: Tome, author: Ada Author, chapters: [index.qmd, a/study.qmd, later.qmd]}\n"
    folder = project(f"project: {{type: book}}\n{book}format: {{html: default, typst: default}}\n", files)
    run("quarto", "render", cwd=folder)
    whole = read(folder / "_book/Tome.pdf")
    for text in (whole, read(folder / "_book/a/study.html")):
        assert_whole_report(text, folder / "_book/a/study-supplement")
    for text in (whole, read(folder / "_book/later.html")):
        assert re.search(r"Reversed, it is −0\.225: Table 3\.1", text)
    assert (folder / "_book/later-supplement/results.csv").is_file()


def test_a_manuscript_renders_in_two_columns_of_acmart(project, study, run, read, needs):
    needs("pdflatex")
    template = Path(__file__).with_name("acmart.tex").read_text()
    pdf = "{template: acmart.tex, pdf-engine: pdflatex, keep-tex: true, latex-auto-install: false}"
    configuration = "project: {type: manuscript}\nmanuscript: {article: study.qmd}\n"
    files = {"study.qmd": study(), "acmart.tex": template}
    folder = project(f"{configuration}format:\n  html: default\n  pdf: {pdf}\n", files)
    run("quarto", "render", cwd=folder)
    output = folder / "_manuscript"
    for file in (output / "index.html", next(output.glob("*.pdf"))):
        assert_whole_report(read(file), output / "study-supplement")
    latex = next(output.glob("_tex/*.tex")).read_text()
    assert r"\recsparkline{" in latex and r"\begin{table*}" in latex
    assert all((output / "_tex" / name).is_file() for name in re.findall(r"\{([^{}]+\.pdf)\}", latex))


@pytest.mark.parametrize(
    ("is_study", "placeholder", "message"),
    [
        (True, 'table="absent"', "no table 'absent'. It has: "),
        (True, 'secton="summary"', "no option 'secton'"),
        (False, "", "front matter has no 'recreport:'"),
    ],
)
def test_a_placeholder_that_cannot_be_filled_fails(project, study, run, is_study, placeholder, message):
    prose = f"::: {{.recreport {placeholder}}}\n:::\n"
    folder = project("project: {type: default}\n", {"study.qmd": study(prose) if is_study else prose})
    failed = run("quarto", "render", "--to", "gfm", cwd=folder, check=False)
    assert failed.returncode and message in failed.stderr


def test_a_project_that_names_the_filter_by_its_path_needs_no_extension(project, study, run, read):
    """This is what `recreport init` of 0.2.0 wrote."""
    configuration = (
        "project:\n  output-dir: _output\n"
        "  pre-render: recreport pre-render\n  post-render: recreport post-render\n"
        "filters: [{at: pre-ast, path: .recreport/quarto/recreport.lua}]\n"
        "shortcodes: [.recreport/quarto/result.lua]\nnumber-sections: true\n"
    )
    folder = project(configuration, {"study.qmd": study()}, add=["true"])
    run("quarto", "render", "--to", "typst", cwd=folder)
    assert_whole_report(read(folder / "_output/study.pdf"), folder / "_output/study-supplement")
