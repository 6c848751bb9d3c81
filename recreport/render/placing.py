"""Where a template printed each display. The displays are written later, once for each format."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from recreport.render.figures import Figure
from recreport.render.report import Report, Tabs
from recreport.render.tables.model import Table

# Users' text never holds control characters, so it cannot forge this.
DISPLAY = re.compile("\x02(\\d+)\x03")


@dataclass(frozen=True)
class FilledTabs:
    """Tabs whose pages are title and Markdown. Print shows the first, and moves the rest back."""

    id: str
    pages: list[tuple[str, str]]
    printed: int | None = None
    """Print leaves out the pages after this many."""


class Placer:
    """Each method returns the marker that stands for its display in the template's output."""

    def __init__(self, report: Report) -> None:
        self._label = report.label
        self.displays: list[Table | Figure | FilledTabs] = []

    def place(self, display: Table | Figure | Tabs | FilledTabs | None) -> Markup:
        if display is None:
            return Markup()
        if isinstance(display, Tabs):
            pages = display.pages
            return self.tabs(
                list(pages), lambda title: "".join(map(self.place, pages[title])), display.printed
            )
        if any(type(other) is type(display) and other.id == display.id for other in self.displays):
            raise ValueError(f"two displays have the id '{display.id}'")
        self.displays.append(display)
        return Markup(f"\n\n\x02{len(self.displays) - 1}\x03\n\n")

    def tabs(
        self, choices: Sequence[str], caller: Callable[[str], str], printed: int | None = None
    ) -> Markup:
        """For a `call` block that takes a measure's name, or any other choice."""
        pages = [(self._label(choice), tidy(caller(choice))) for choice in choices]
        pages = [(title, page) for title, page in pages if page]
        return self.place(FilledTabs(f"tabs-{len(self.displays)}", pages, printed) if pages else None)

    def verbatim(self, markdown: str) -> Markup:
        """Markdown that is trusted, and whose indentation counts."""
        return self.place(FilledTabs(f"verbatim-{len(self.displays)}", [("", markdown)]))


def paragraphs(markdown: str) -> list[Markup]:
    return [Markup(paragraph) for paragraph in tidy(markdown).split("\n\n") if paragraph]


def tidy(markdown: str) -> str:
    """Lets a template indent freely, and start a line with the punctuation that ends the last one."""
    flush = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", str(markdown))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"\n(?=[.,;)](\s|$)|: )", "", flush)).strip()
