"""Each section as the Markdown that the filter hands to Quarto for one output format."""

import re
from collections.abc import Sequence
from pathlib import Path

from recreport.render.figures import Figure
from recreport.render.placing import DISPLAY, FilledTabs
from recreport.render.report import slug
from recreport.render.sections import VERDICT_MARK, Section
from recreport.render.tables.model import Table
from recreport.render.tables.sparkline import Sparkline
from recreport.render.tables.writers import (
    fits_a_column,
    split_into_pages,
    to_html,
    to_latex,
    to_markdown,
    to_plain_markdown,
    to_typst,
)
from recreport.render.text import latex, markdown, one_line, typst_string
from recreport.support.cache import digest

FORMATS = ("html", "typst", "docx", "latex", "markdown")
# The filter puts the folder of the figures here.
FILES = "\x01"
_ANSWER = "::: {.answer}"
_MOST_LINES = {"html": 600, "typst": 140, "docx": 140, "latex": 140, "markdown": 600}
_IN_AN_ATTRIBUTE = str.maketrans({"{": "(", "}": ")", '"': r"\"", "\\": r"\\", "&": r"\&"})


def latex_symbols(text: str) -> dict[str, str]:
    """The LaTeX for each character in `text` that pdflatex cannot print as it is."""
    return {
        symbol: latex(symbol) for symbol in sorted(set(text)) if symbol > "\u017f" and latex(symbol) != symbol
    }


class Writer:
    def __init__(self, format: str, displays: Sequence[Table | Figure | FilledTabs], files: Path) -> None:
        self.format = format
        self.displays = displays
        self.files = files
        self.moved_back: list[str] = []
        self._tables: dict[str, str] = {}

    def sections(self, sections: Sequence[Section]) -> list[dict[str, object]]:
        bodies, details = {}, []
        for section in sections:
            self.moved_back = []
            bodies[section.name] = self.expand(section.body)
            further = [self.expand(section.parts["details"], in_appendix=True), *self.moved_back]
            if section.appendix:
                bodies[section.name] = "\n\n".join(filter(None, [bodies[section.name], *further]))
            elif any(further):
                details.append("\n\n".join([f"### {markdown(section.title)}", *further]))
        if "details" in bodies:
            bodies["details"] = "\n\n".join([bodies["details"], *details]) if details else ""
        shown = [section for section in sections if bodies[section.name]]
        titles = [section.appendix for section in shown if isinstance(section.appendix, str)]
        return [
            {
                "name": section.name,
                "appendix": bool(section.appendix),
                "part_of": section.appendix if titles.count(str(section.appendix)) > 1 else "",
                "markdown": f"## {markdown(section.title)} {{#sec-{slug(section.name)}}}\n\n"
                f"{bodies[section.name]}\n",
            }
            for section in shown
        ]

    def displays_by_id(self) -> dict[str, dict[str, str]]:
        """Each table and figure by itself, for an author to place. `cut` follows any caption of theirs."""
        written = {}
        for display in self.displays:
            if isinstance(display, Table):
                cut = display.first(_MOST_LINES[self.format]).caption.removeprefix(display.caption)
                written[f"tbl-{display.id}"] = {"markdown": self._table(display), "cut": cut}
            elif isinstance(display, Figure):
                written[f"fig-{display.id}"] = {"markdown": self._figure(display), "cut": ""}
        return written

    def expand(self, text: str, in_appendix: bool = False) -> str:
        def write(found: re.Match[str]) -> str:
            display = self.displays[int(found[1])]
            if isinstance(display, FilledTabs):
                return self._tabs(display, in_appendix)
            return self._table(display) if isinstance(display, Table) else self._figure(display)

        return DISPLAY.sub(write, self._typeset(text))

    def _typeset(self, text: str) -> str:
        if self.format == "typst":
            text = text.replace(_ANSWER, f"{_ANSWER}\n{self._raw('#set text(size: 1.2em)')}\n")
            text = VERDICT_MARK.sub(r'`#rec-verdict("\2")[`{=typst}\1`]`{=typst}', text)
        # Typst would set a prime after a name that ends in a digit. Users' own apostrophes are escaped.
        text = re.sub(r"(?<!\\)['’]s\b", "`’`{=typst}s" if self.format == "typst" else "’s", text)
        return re.sub(r"\bp (\\[<=]) (?=\d)", "p\N{NBSP}\\1\N{NBSP}", text)

    def _float(self, id: str, content: str, caption: str, options: str = "") -> str:
        return f"::: {{#{id}{options}}}\n{content}\n\n{self._typeset(markdown(caption))}\n:::"

    def _tabs(self, tabs: FilledTabs, in_appendix: bool) -> str:
        kept = tabs.pages if self.format == "html" else tabs.pages[: tabs.printed]
        pages = [self.expand(page, in_appendix) for _, page in kept]
        if self.format == "html" and len(pages) > 1:
            titled = zip(tabs.pages, pages, strict=True)
            inside = "\n\n".join(f"#### {markdown(title)}\n\n{page}" for (title, _), page in titled)
            return f":::: {{.panel-tabset}}\n\n{inside}\n\n::::"
        if in_appendix or not pages:
            return "\n\n".join(pages)
        self.moved_back += pages[1:]
        return pages[0]

    def _table(self, table: Table) -> str:
        if table.id not in self._tables:
            self._tables[table.id] = self._write_table(table.first(_MOST_LINES[self.format]))
        return self._tables[table.id]

    def _write_table(self, table: Table) -> str:
        if self.format == "latex":
            return self._latex_floats(table)
        if self.format in ("docx", "markdown"):
            write = to_markdown if self.format == "docx" else to_plain_markdown
            return self._float(f"tbl-{table.id}", write(table, self._sparkline_file), table.caption)
        written = to_html(table) if self.format == "html" else to_typst(table)
        return self._float(f"tbl-{table.id}", self._raw(written), table.caption)

    def _latex_floats(self, table: Table) -> str:
        """A wide table spans both columns, if there are two. A long one continues in further floats."""
        id = f"tbl-{table.id}"
        environment, position = ("table", "!htbp") if fits_a_column(table) else ("table*", "!tp")
        # The first line is the caption, as a comment.
        first, *rest = ("\\small\n" + to_latex(part).partition("\n")[2] for part in split_into_pages(table))
        options = f' fig-env="{environment}" tbl-pos="{position}"'
        floats = [self._float(id, self._raw(first), table.caption, options)]
        for part in rest:
            heading = rf"{{\small\tablename~\ref{{{id}}}, continued}}\par\medskip"
            code = f"\\begin{{{environment}}}[{position}]\\centering\n{heading}\n{part}\\end{{{environment}}}"
            floats.append(f'::: {{continues="{id}"}}\n{self._raw(code)}\n:::')
        return "\n\n".join(floats)

    def _figure(self, figure: Figure) -> str:
        file = f"{FILES}/{figure.id}"
        # Quarto would run a shortcode in an attribute, and none is left without braces.
        alt = one_line(figure.alt).translate(_IN_AN_ATTRIBUTE)
        image = {
            "html": f'![]({file}.svg){{.recreport-figure fig-alt="{alt}"}}',
            "typst": self._raw(f'#image("{file}.svg", width: 100%, alt: {typst_string(figure.alt)})'),
            "docx": f"![]({file}.svg){{width=96%}}",
            "latex": f"![]({file}.pdf)",
            "markdown": f"![{markdown(figure.alt)}]({file}.svg)",
        }
        options = ' fig-pos="!htbp"' if self.format == "latex" else ""
        return self._float(f"fig-{figure.id}", image[self.format], figure.caption, options)

    def _raw(self, code: str) -> str:
        return f"```{{={self.format}}}\n{code}\n```"

    def _sparkline_file(self, sparkline: Sparkline) -> str:
        name = f"sparkline-{digest(svg := sparkline.svg())[:16]}.svg"
        (self.files / name).write_text(svg, encoding="utf-8")
        return f"{FILES}/{name}"
