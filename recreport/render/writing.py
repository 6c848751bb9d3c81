"""Write everything that Quarto and the supplement need from one study's results."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from recreport.render import quotes
from recreport.render.figures import COLUMN_WIDTH, PAGE_WIDTH, Figure
from recreport.render.fonts import font_face, warn_of_missing_font
from recreport.render.formats import FORMATS, Writer, latex_symbols
from recreport.render.references import BIBLIOGRAPHY
from recreport.render.sections import Section, as_plain_text, fill_sections
from recreport.render.tables.data import table_data
from recreport.render.tables.model import Table
from recreport.render.tables.writers import to_latex
from recreport.render.vocabulary import Vocabulary
from recreport.results import Results, Row, write_csv
from recreport.support.cache import TEMPLATES
from recreport.support.progress import say
from recreport.support.tasks import Workers
from recreport.support.threads import side_by_side


def write_pages(
    results: Results,
    folder: Path,
    pool: Workers,
    overrides: Mapping[str, Path] = {},
    study: str = "study",
    before_pdfs: Callable[[], object] = lambda: None,
) -> None:
    """Fill `folder`. `before_pdfs` is called when it lacks only the supplement and LaTeX's figures."""
    vocabulary = Vocabulary(results)
    sections = fill_sections(vocabulary, overrides)
    for advice in (text for section in sections for text in section.paragraphs("advice")):
        say(as_plain_text(advice))
    files, supplement = folder / "files", folder / "supplement"
    for subfolder in (files, supplement / "tables", supplement / "figures"):
        subfolder.mkdir(parents=True, exist_ok=True)

    figures = [figure for figure in vocabulary.displays if isinstance(figure, Figure)]

    def draw(into: Path, suffix: str, width: float) -> None:
        list(pool.run((one.id, partial(one.save, into / f"{one.id}{suffix}", width)) for one in figures))

    # The workers draw while this process writes.
    side_by_side(
        partial(draw, files, ".svg", PAGE_WIDTH),
        partial(_write_documents, results, vocabulary, sections, folder),
    )
    before_pdfs()
    side_by_side(
        partial(draw, supplement / "figures", ".pdf", COLUMN_WIDTH),
        partial(_write_supplement, results, vocabulary, study, supplement),
    )
    # LaTeX documents take the same figures as the supplement.
    shutil.copytree(supplement / "figures", files, dirs_exist_ok=True)


def _write_documents(
    results: Results, vocabulary: Vocabulary, sections: Sequence[Section], folder: Path
) -> None:
    files = folder / "files"
    for format in FORMATS:
        writer = Writer(format, vocabulary.displays, files)
        written = {"sections": writer.sections(sections), "displays": writer.displays_by_id()}
        text = json.dumps(written, ensure_ascii=False)
        fonts = font_face(text) if format == "html" else ""
        if format == "typst":
            warn_of_missing_font(text)
        symbols = latex_symbols(text) if format == "latex" else {}
        page = written | {"skipped": results.skipped, "fonts": fonts, "symbols": symbols}
        _write(folder / f"{format}.json", json.dumps(page))
    _write(folder / "quotes.json", json.dumps(quotes.for_shortcode(results)))


def _write_supplement(results: Results, vocabulary: Vocabulary, study: str, supplement: Path) -> None:
    """Rows and keys come from `results`, since the vocabulary's copy has the names that pages print."""
    write_csv(supplement / "results.csv", Row._fields, results.published_rows())
    verdicts = ([*claim.estimate[:7], claim.verdict] for claim in results.claims())
    write_csv(supplement / "verdicts.csv", [*Row._fields[:7], "verdict"], verdicts)
    _write(supplement / "numbers.tex", "".join(quotes.latex_macros(results, study)))
    shutil.copyfile(TEMPLATES / "latex" / "recreport.sty", supplement / "recreport.sty")
    shutil.copyfile(BIBLIOGRAPHY, supplement / BIBLIOGRAPHY.name)
    for table in vocabulary.displays:
        if isinstance(table, Table):
            _write(supplement / "tables" / f"{table.id}.tex", to_latex(table))
            header, *lines = table_data(table)
            write_csv(supplement / "tables" / f"{table.id}.csv", header, lines)


def _write(file: Path, text: str) -> None:
    file.write_text(text, encoding="utf-8")
