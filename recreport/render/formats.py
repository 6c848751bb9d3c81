"""Each section as the Markdown that the filter hands to Quarto for one output format."""

import re
from collections.abc import Sequence
from pathlib import Path

from recreport.render.figures import Figure
from recreport.render.placing import DISPLAY, FilledTabs
from recreport.render.report import slug
from recreport.render.sections import Section
from recreport.render.tables.model import Table
from recreport.render.tables.sparkline import Sparkline
from recreport.render.tables.writers import to_html, to_markdown, to_typst
from recreport.render.text import html_text, markdown, typst_string
from recreport.support.cache import digest

FORMATS = ("html", "typst", "docx")
# The filter puts the folder of the figures here.
FILES = "\x01"
_MOST_LINES = {"html": 600, "typst": 140, "docx": 140}


class Writer:
    def __init__(self, format: str, displays: Sequence[Table | Figure | FilledTabs], files: Path) -> None:
        self.format = format
        self.displays = displays
        self.files = files
        self.moved_back: list[str] = []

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

    def expand(self, text: str, in_appendix: bool = False) -> str:
        def write(found: re.Match[str]) -> str:
            display = self.displays[int(found[1])]
            if isinstance(display, FilledTabs):
                return self._tabs(display, in_appendix)
            return self._table(display) if isinstance(display, Table) else self._figure(display)

        return DISPLAY.sub(write, self._typeset(text))

    def _typeset(self, text: str) -> str:
        # Typst would set a prime after a name that ends in a digit. Users' own apostrophes are escaped.
        text = re.sub(r"(?<!\\)['’]s\b", "`’`{=typst}s" if self.format == "typst" else "’s", text)
        return re.sub(r"\bp (\\[<=]) (?=\d)", "p\N{NBSP}\\1\N{NBSP}", text)

    def _float(self, id: str, content: str, caption: str) -> str:
        return f"::: {{#{id}}}\n{content}\n\n{self._typeset(markdown(caption))}\n:::"

    def _tabs(self, tabs: FilledTabs, in_appendix: bool) -> str:
        kept = tabs.pages if self.format == "html" else tabs.pages[: tabs.printed]
        pages = [self.expand(page, in_appendix) for _, page in kept]
        if self.format == "html" and len(pages) > 1:
            titled = zip(tabs.pages, pages, strict=True)
            inside = "\n\n".join(f"#### {markdown(title)}\n\n{page}" for (title, _), page in titled)
            return f":::: {{.panel-tabset}}\n\n{inside}\n\n::::"
        if in_appendix:
            return "\n\n".join(pages)
        self.moved_back += pages[1:]
        return pages[0]

    def _table(self, table: Table) -> str:
        table = table.first(_MOST_LINES[self.format])
        if self.format == "docx":
            return self._float(f"tbl-{table.id}", to_markdown(table, self._sparkline_file), table.caption)
        written = to_html(table) if self.format == "html" else to_typst(table)
        return self._float(f"tbl-{table.id}", self._raw(written), table.caption)

    def _figure(self, figure: Figure) -> str:
        file = f"{FILES}/{figure.id}.svg"
        # Raw code, since Quarto would run a shortcode in a Markdown image's alt text.
        image = {
            "html": self._raw(f'<img class="recreport-figure" src="{file}" alt="{html_text(figure.alt)}">'),
            "typst": self._raw(f'#image("{file}", width: 100%, alt: {typst_string(figure.alt)})'),
            "docx": f"![]({file}){{width=96%}}",
        }
        return self._float(f"fig-{figure.id}", image[self.format], figure.caption)

    def _raw(self, code: str) -> str:
        return f"```{{={self.format}}}\n{code}\n```"

    def _sparkline_file(self, sparkline: Sparkline) -> str:
        name = f"sparkline-{digest(svg := sparkline.svg())[:16]}.svg"
        (self.files / name).write_text(svg, encoding="utf-8")
        return f"{FILES}/{name}"
