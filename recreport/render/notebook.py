"""A report's first page, for a notebook or a terminal."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from recreport.render.placing import DISPLAY
from recreport.render.sections import Opening, as_plain_text, fill_sections
from recreport.render.tables.model import Table
from recreport.render.tables.writers import to_html
from recreport.render.vocabulary import Vocabulary
from recreport.results import Results

_STYLE = "<style>.results small {display: block; opacity: .7} .results .name {text-align: left}</style>"


@dataclass(frozen=True)
class FirstPage:
    sentences: list[str]
    """The answer comes first, then any warnings, then the other findings."""
    tables: list[Table]

    @staticmethod
    def of(results: Results, overrides: Mapping[str, Path] = {}) -> "FirstPage":
        vocabulary = Vocabulary(results)
        sections = {section.name: section for section in fill_sections(vocabulary, overrides)}
        opening = Opening.of(list(sections.values()))
        notices = [text for section in sections.values() for text in section.paragraphs("notice")]
        paragraphs = [
            " ".join(text for _, text in opening.answer),
            *notices,
            *(text for _, text in opening.findings),
        ]
        sentences = [as_plain_text(DISPLAY.sub("", paragraph)) for paragraph in paragraphs]
        shown = [vocabulary.displays[int(number)] for number in DISPLAY.findall(sections["summary"].body)]
        return FirstPage(
            [text for text in sentences if text], [one for one in shown if isinstance(one, Table)]
        )

    def html(self) -> str:
        answer = "".join(f"<p><b>{html.escape(sentence)}</b></p>" for sentence in self.sentences[:1])
        points = "".join(f"<li>{html.escape(sentence)}</li>" for sentence in self.sentences[1:])
        tables = "".join(map(table_html, self.tables))
        return f'<div class="tex2jax_ignore mathjax_ignore">{answer}<ul>{points}</ul></div>{tables}'


def table_html(table: Table) -> str:
    """A table with its caption, for a notebook, which must not read users' dollar signs as math."""
    content = f"<p>{html.escape(table.caption)}</p>{to_html(table)}"
    return f'{_STYLE}<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
