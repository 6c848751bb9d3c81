"""What a section's template can call. Displays are collected here and written later, once for each format."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from recreport.render import numbers, text
from recreport.render.figures import Figure
from recreport.render.tables.columns import column, results_table, text_table
from recreport.render.tables.model import Table
from recreport.render.theme import Theme
from recreport.results import ANY, SOME, Results, Row
from recreport.support.cache import digest

# Users' text never holds control characters, so it cannot forge this.
DISPLAY = re.compile("\x02(\\d+)\x03")
_BRIEF = 30


@dataclass(frozen=True)
class Tabs:
    """Alternatives of one display, as title and Markdown. Print shows the first, and moves the rest back."""

    id: str
    pages: list[tuple[str, str]]
    printed: int | None = None
    """Print leaves out the pages after this many."""


def slug(*parts: str) -> str:
    """An id or file name. Anything but a plain word also gets a hash, so that two names never collide."""
    joined = "-".join(filter(None, parts))
    plain = re.sub(r"[^a-z0-9]+", "-", joined.lower()).strip("-")
    return plain if plain == joined else f"{plain[:40].strip('-')}-{digest(joined)[:4]}".lstrip("-")


class Vocabulary:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.theme = Theme.of(results)
        self.displays: list[Table | Figure | Tabs] = []
        self.references: dict[str, str] = {}

    def names(self) -> dict[str, Any]:
        results = self.results
        return {
            "study": results.study,
            "measures": results.measures,
            "skipped": results.skipped,
            "sections": results.sections,
            "rows": results.rows.select,
            "row": results.rows.get,
            "curves": results.curves.select,
            "ANY": ANY,
            "SOME": SOME,
            "label": self.label,
            "level": self.level,
            "value": numbers.value_of,
            "interval": numbers.interval_of,
            "digits": numbers.digits_for,
            "estimate": self.estimate,
            "p": numbers.p_statement,
            "significant": self.significant,
            "favourable": self.favourable,
            "loses": self.loses,
            "verbatim": self.verbatim,
            "listing": text.listing,
            "counted": text.counted,
            "whose": text.whose,
            "group_name": text.group_name,
            "grouping_and_level": text.grouping_and_level,
            "brief": self.brief,
            "column": column,
            "table": self.table,
            "text_table": self.text_table,
            "figure": self.figure,
            "tabs": self.tabs,
            "see": self.see,
            "cite": self.cite,
            "references": self.references,
        }

    def filters(self) -> dict[str, Callable[..., Any]]:
        return {
            "label": self.label,
            "clear": self.clear,
            "best": self.best,
            # Jinja's own give an undefined value for an empty list, which cannot be tested.
            "first": lambda values: next(iter(values), None),
            "last": lambda values: next(reversed(list(values)), None),
            "item_of": lambda key, mapping: mapping[key],
            "grouped": _grouped,
            "in_order": _in_order,
            "paragraphs": paragraphs,
            "short_citation": text.short_citation,
        }

    def tests(self) -> dict[str, Callable[..., bool]]:
        return {"favourable": self.favourable, "finite": math.isfinite, "containing": operator.contains}

    def label(self, measure: str) -> str:
        return self.theme.labels.get(measure, measure)

    def brief(self, group: str) -> str:
        """A group's name for a panel's title, short but unlike those of the rest of its grouping."""
        groupings = self.results.study.get("groups", {}).values()
        labels = next((labels for labels in groupings if group in labels), [group])
        return text.shorten_apart(map(text.group_name, labels), _BRIEF)[labels.index(group)]

    def significant(self, test: Row | None) -> bool:
        return test is not None and test.value < self.results.alpha

    def clear(self, rows: Iterable[Row], test: str) -> list[Row]:
        """The rows whose p-value of this name is significant, the clearest first."""
        tested = [(found.value, row) for row in rows if (found := self.results.rows.get(row, statistic=test))]
        return [
            row for p, row in sorted((t for t in tested if t[0] < self.results.alpha), key=lambda t: t[0])
        ]

    def favourable(self, difference: Row) -> bool:
        """Whether a difference or gap points the way that its measure prefers."""
        return self._merit(difference) > 0

    def loses(self, change: Row) -> bool:
        """Whether the group of a comparison is worse off in the mean, whatever happens to its gap."""
        difference = self.results.rows.get(change, statistic="mean-difference")
        return difference is not None and self._merit(difference) < 0

    def best(self, rows: Iterable[Row]) -> Row | None:
        return max((row for row in rows if not math.isnan(row.value)), key=self._merit, default=None)

    def _merit(self, row: Row) -> float:
        measure = self.results.measures.get(row.measure)
        return row.value * (measure.sign if measure else 1)

    @property
    def level(self) -> str:
        return f"{self.results.study['confidence'] * 100:g}%"

    def estimate(self, row: Row, style: numbers.Style = "number", digits: int | None = None) -> str:
        """Such as '+0.006, 95% interval −0.000 to +0.012'."""
        value, interval = numbers.value_of(row, style, digits), numbers.interval_of(row, style, digits)
        return f"{value}, {self.level} interval {interval}" if interval else value

    def table(self, id: str | Sequence[str], rows: Sequence[Row], **layout: Any) -> Markup:
        return (
            self._place(results_table(self.results, self.theme, _id(id), rows, **layout))
            if rows
            else Markup()
        )

    def text_table(self, id: str | Sequence[str], header: Sequence[str], lines: Any, **layout: Any) -> Markup:
        return self._place(text_table(_id(id), header, lines, **layout)) if lines else Markup()

    def figure(
        self, kind: str, id: str | Sequence[str], records: Any, *, caption: str, alt: str, **options: Any
    ) -> Markup:
        if not records:
            return Markup()
        return self._place(Figure(kind, _id(id), list(records), caption, alt, self.theme, options))

    def tabs(
        self, choices: Sequence[str], caller: Callable[[str], str], printed: int | None = None
    ) -> Markup:
        """For a `call` block that takes a measure's name, or any other choice."""
        pages = [(self.label(choice), tidy(caller(choice))) for choice in choices]
        pages = [(title, page) for title, page in pages if page]
        return self._place(Tabs(f"tabs-{len(self.displays)}", pages, printed)) if pages else Markup()

    def verbatim(self, markdown: str) -> Markup:
        """Markdown that is trusted, and whose indentation counts."""
        return self._place(Tabs(f"verbatim-{len(self.displays)}", [("", markdown)]))

    def see(self, kind: str, *id: str) -> Markup:
        """A cross-reference to a "sec", "tbl" or "fig". The filter words it, once it knows what is placed."""
        return Markup(f"[]{{.recreport-reference to={kind}-{slug(*id)}}}")

    def cite(self, short: str, reference: str) -> str:
        """Gives `short`, such as 'Diaz et al. 2020', and lists the full reference under the methods."""
        self.references.setdefault(short, reference)
        return short

    def _place(self, display: Table | Figure | Tabs) -> Markup:
        if any(type(other) is type(display) and other.id == display.id for other in self.displays):
            raise ValueError(f"two displays have the id '{display.id}'")
        self.displays.append(display)
        return Markup(f"\n\n\x02{len(self.displays) - 1}\x03\n\n")


def _id(id: str | Sequence[str]) -> str:
    return slug(id) if isinstance(id, str) else slug(*id)


def _grouped(items: Iterable[Any], *attributes: str) -> list[tuple[Any, list[Any]]]:
    """Like Jinja's `groupby`, but on several attributes and in order of first appearance."""
    groups: dict[Any, list[Any]] = {}
    for item in items:
        groups.setdefault(operator.attrgetter(*attributes)(item), []).append(item)
    return list(groups.items())


def _in_order(rows: Sequence[Row], systems: Sequence[str]) -> list[Row]:
    """Each measure's comparisons with each system, in the order of `systems`."""
    blocks = _grouped(rows, "measure", "versus")
    return [row for _, block in blocks for row in sorted(block, key=lambda row: systems.index(row.system))]


def paragraphs(markdown: str) -> list[Markup]:
    return [Markup(paragraph) for paragraph in tidy(markdown).split("\n\n") if paragraph]


def tidy(markdown: str) -> str:
    """Lets a template indent freely, and start a line with the punctuation that ends the last one."""
    flush = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", str(markdown))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"\n(?=[.,;)](\s|$)|: )", "", flush)).strip()
