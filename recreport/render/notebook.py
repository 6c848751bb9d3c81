"""A report's first page, for a notebook or a terminal."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from recreport.render.placing import DISPLAY
from recreport.render.sections import as_plain_text, fill_sections
from recreport.render.tables.model import Table
from recreport.render.tables.writers import to_html
from recreport.render.vocabulary import Vocabulary
from recreport.results import Results

_STYLE = "<style>.results small {display: block; opacity: .7} .results .name {text-align: left}</style>"


@dataclass(frozen=True)
class FirstPage:
    sentences: list[str]
    tables: list[Table]

    @staticmethod
    def of(results: Results, overrides: Mapping[str, Path] = {}) -> "FirstPage":
        vocabulary = Vocabulary(results)
        sections = {section.name: section for section in fill_sections(vocabulary, overrides)}
        sentences = [
            as_plain_text(DISPLAY.sub("", paragraph))
            for part in ("notice", "headline")
            for section in sections.values()
            for paragraph in section.paragraphs(part)
        ]
        # What is read before the summary, such as the gates' verdict, leads.
        leading = takewhile(lambda section: section.name != "summary", sections.values())
        sentences[:0] = [
            f"{one.title}: {as_plain_text(DISPLAY.sub('', one.body)).strip()}" for one in leading
        ]
        shown = [vocabulary.displays[int(number)] for number in DISPLAY.findall(sections["summary"].body)]
        return FirstPage(
            [text for text in sentences if text], [one for one in shown if isinstance(one, Table)]
        )

    def html(self) -> str:
        points = "".join(f"<li>{html.escape(sentence)}</li>" for sentence in self.sentences)
        tables = "".join(f"<p>{html.escape(table.caption)}</p>{to_html(table)}" for table in self.tables)
        return f'{_STYLE}<div class="tex2jax_ignore mathjax_ignore"><ul>{points}</ul>{tables}</div>'
