"""A page is a section as the reader gets it: the claims that it words, and its tables and figures."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar, get_args

from pydantic import TypeAdapter

from recreport.features import import_everywhere
from recreport.render.figures import Figure
from recreport.render.report import Report, Tabs
from recreport.render.scorecard import ScoreLine, dissenting
from recreport.render.tables.model import Table

Facts = TypeVar("Facts")
Value = TypeVar("Value")
_PAGES: dict[str, type["Page[Any]"]] = {}


class display(cached_property[Value]):
    """Marks a page's property as a table, a figure, tabs, or a list or mapping of those."""


class Page(Report, Generic[Facts]):
    """A subclass names its section and the type of its facts: `class X(Page[XFacts], section="x")`.

    Its properties choose all that the section says and shows. The template gets it as `page`, and only
    words it.
    """

    section: ClassVar[str]
    facts: Facts
    quotes_the_study: ClassVar[bool] = False
    """Whether the facts keep the study's own names, whatever its `labels`."""

    def __init_subclass__(cls, section: str = "") -> None:
        if section:
            cls.section, _PAGES[section] = section, cls

    def __init__(self, report: Report, stored_facts: Mapping[str, Any]) -> None:
        super().__init__(report.results, report.theme)
        (kind,) = get_args(self.__orig_bases__[0])  # type: ignore[attr-defined]
        facts = TypeAdapter(kind).validate_python(None if kind is type(None) else stored_facts)
        self.facts = facts if self.quotes_the_study else self.theme.renaming.within(facts)

    def score_lines(self) -> list[ScoreLine]:
        """The section's lines in page one's scorecard. Its analysis must nominate any secondary claim."""
        return []

    @property
    def dissent(self) -> list[ScoreLine]:
        """The lines that the answer must name, since it would differ had another measure been primary."""
        return dissenting(self.score_lines())

    def displays(self) -> list[Table | Figure]:
        """Every table and figure of the section."""
        members = {name: member for kind in type(self).__mro__[::-1] for name, member in vars(kind).items()}
        marked = [getattr(self, name) for name, member in members.items() if isinstance(member, display)]
        return list(_flattened(marked))


def _flattened(value: object) -> Iterator[Table | Figure]:
    if isinstance(value, Table | Figure):
        yield value
    elif isinstance(value, Tabs):
        yield from _flattened(value.pages)
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _flattened(part)


def page_classes() -> dict[str, type[Page[Any]]]:
    """The class of each section's page. A plugin's section may have only a template."""
    import_everywhere("pages")
    return _PAGES


def pages_of(report: Report) -> dict[str, Page[Any]]:
    """The page of each of a report's sections that has one, in reading order."""
    classes, sections = page_classes(), report.results.sections
    return {name: classes[name](report, facts) for name, facts in sections.items() if name in classes}
