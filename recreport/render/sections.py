"""Fill each section's Jinja template from stored results."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from recreport.errors import UserError
from recreport.features import FEATURES
from recreport.render import text
from recreport.render.figures import Figure
from recreport.render.page import pages_of
from recreport.render.placing import Placer, paragraphs, tidy
from recreport.render.report import Tabs
from recreport.render.tables.model import Table
from recreport.render.vocabulary import Vocabulary
from recreport.support.cache import TEMPLATES

SUFFIX = ".md.j2"
# Jinja's usual braces are Quarto's syntax too.
SYNTAX: dict[str, Any] = {
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
    "comment_start_string": "<#",
    "comment_end_string": "#>",
}
VERDICT_MARK = re.compile(r"(?<!\\)\[([^][]*)\]\{\.verdict \.(\w+)\}")
"""A gate's coloured mark, with its words and its outcome."""
# These gather what the others wrote, so they are filled last.
_GATHERING = ("summary", "details", "methods")
_PARTS = ("decision", "answer", "checklist", "notice", "headline", "front", "details", "methods", "advice")


@dataclass(frozen=True)
class Section:
    """A template's output. Each of `parts` comes from the macro of that name, and is shown elsewhere."""

    name: str
    title: str
    appendix: bool | str
    """Whether it is an appendix, or the title of one that it shares with its neighbours."""
    body: str
    parts: dict[str, str]
    precedence: int = 0
    """Of the sections that have an answer, the first with the highest precedence opens page one."""

    def paragraphs(self, part: str) -> list[Markup]:
        return paragraphs(self.parts[part])


@dataclass(frozen=True)
class Opening:
    """The sentences of page one, in Markdown. Each comes with the name of the section that it rests on."""

    answer: list[tuple[str, Markup]]
    """The parts of the first line: any decision, such as the gates', and then the answer itself."""
    findings: list[tuple[str, Markup]]

    @staticmethod
    def of(sections: Sequence[Section]) -> "Opening":
        """The answering section's further paragraphs come first, in place of its headline."""

        def sentences(part: str, among: Iterable[Section]) -> list[tuple[str, Markup]]:
            return [(section.name, text) for section in among for text in section.paragraphs(part)]

        ordered = sorted(sections, key=lambda section: -section.precedence)
        chosen = [section for section in ordered if section.parts["answer"]][:1]
        answer = sentences("answer", chosen)
        headlines = sentences("headline", (section for section in ordered if section not in chosen))
        return Opening(sentences("decision", sections) + answer[:1], answer[1:] + headlines)


def fill_sections(vocabulary: Vocabulary, overrides: Mapping[str, Path] = {}) -> list[Section]:
    """The results' sections in reading order. `overrides` gives the author's own template for some."""
    environment, pages = _environment(overrides, vocabulary.placer), pages_of(vocabulary.report)
    filled: dict[str, Section] = {}
    order = list(vocabulary.results.sections)

    def gathered(part: str) -> list[Section]:
        return [filled[name] for name in order if name in filled and filled[name].parts[part]]

    def opening() -> Opening:
        return Opening.of([filled[name] for name in order if name in filled])

    environment.globals.update(
        vocabulary.wording() | vocabulary.look_ups(), gathered=gathered, opening=opening
    )
    environment.filters.update(vocabulary.filters())
    environment.tests.update(vocabulary.tests())
    for name in sorted(order, key=lambda name: _GATHERING.index(name) if name in _GATHERING else -1):
        facts = vocabulary.results.sections[name]
        try:
            template = environment.get_template(facts.get("template", name) + SUFFIX)
            module = template.make_module({"facts": facts, "page": pages.get(name)})
            filled[name] = Section(
                name,
                getattr(module, "title", name.capitalize()),
                getattr(module, "appendix", False),
                tidy(str(module)),
                {part: tidy(getattr(module, part, str)()) for part in _PARTS},
                getattr(module, "precedence", 0),
            )
        except (jinja2.TemplateError, TypeError, ValueError, LookupError) as error:
            if name not in overrides:
                raise
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise UserError(f"{overrides[name].name}{line}: {error}") from None
    return [filled[name] for name in order]


def template_folders() -> list[Path]:
    """The folder of the core's templates, then that of each feature's."""
    return [TEMPLATES / name for name in ("sections", *FEATURES)]


def _environment(overrides: Mapping[str, Path], placer: Placer) -> jinja2.Environment:
    own = {name + SUFFIX: file.read_text(encoding="utf-8-sig") for name, file in overrides.items()}
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.DictLoader(own), jinja2.FileSystemLoader(template_folders())]),
        **SYNTAX,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        finalize=jinja2.pass_context(lambda _, value: _printed(placer, value)),
    )


def _printed(placer: Placer, value: object) -> Markup:
    """Whatever a template prints is text, unless it is a display or a macro's Markdown."""
    if value is None or isinstance(value, Table | Figure | Tabs):
        return placer.place(value)
    if isinstance(value, list) and all(
        part is None or isinstance(part, Table | Figure | Tabs) for part in value
    ):
        return Markup().join(map(placer.place, value))
    return value if isinstance(value, Markup) else Markup(text.markdown(str(value)))


def as_plain_text(markdown: str) -> str:
    """A template's sentence for a terminal or notebook, where its references lead nowhere."""
    unlinked = re.sub(r"\s*\(?\[\]\{\.recreport-reference [^}]*\}\)?", "", markdown)
    unlinked = VERDICT_MARK.sub(r"\1", unlinked)
    return re.sub(r"\[\\(.)\]\{\}|\\(.)|\*+", lambda found: found[1] or found[2] or "", unlinked).replace(
        "\n", " "
    )
