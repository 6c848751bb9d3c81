"""Stored results as pages see them: look-ups, names, and the making of tables and figures."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from recreport.render import text
from recreport.render.figures import Figure
from recreport.render.labels import Labels
from recreport.render.tables.columns import Column, results_table, text_table
from recreport.render.tables.model import Table
from recreport.render.theme import Theme
from recreport.results import Curve, Lookup, Results, Row
from recreport.support.cache import digest

Id = str | Sequence[str]
"""A display's id. One that holds a user's text is given in parts, such as `["groups", name]`."""
Record = TypeVar("Record", Row, Curve)
Facts = TypeVar("Facts")
_BRIEF = 30


@dataclass(frozen=True)
class Tabs:
    """Alternatives, each a few displays under a title. Print shows the first, and moves the rest back."""

    pages: Mapping[str, Sequence["Table | Figure | Tabs | None"]]
    """By title, or by the name of a measure."""
    printed: int | None = None
    """Print leaves out the pages after this many."""


def html_only(*displays: Table | Figure | Tabs | None) -> Tabs:
    """Displays for looking things up, which print leaves to the HTML report and the supplement."""
    return Tabs({"": displays}, printed=0)


def slug(*parts: str) -> str:
    """An id or file name. Anything but a plain word also gets a hash, so that two names never collide."""
    joined = "-".join(filter(None, parts))
    plain = re.sub(r"[^a-z0-9]+", "-", joined.lower()).strip("-")
    return plain if plain == joined else f"{plain[:40].strip('-')}-{digest(joined)[:4]}".lstrip("-")


def in_order(records: Iterable[Record], systems: Sequence[str]) -> list[Record]:
    """Each measure's comparisons with each system, in the order of `systems`."""
    blocks: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        blocks.setdefault((record.measure, record.versus), []).append(record)
    return [one for block in blocks.values() for one in sorted(block, key=lambda r: systems.index(r.system))]


class Report(Lookup):
    """A table or figure with nothing to show is None, which a template prints as nothing."""

    def __init__(self, results: Results, theme: Theme | None = None) -> None:
        """Stored results take their printed names here. With a `theme`, they have them already."""
        if theme is None:
            labels = Labels.of(results)
            results = labels.apply(results)
            theme = Theme.of(results, labels)
        self.results = results
        self.study = results.study
        self.theme = theme

    def facts_of(self, section: str, kind: type[Facts]) -> Facts | None:
        return self.theme.renaming.within(super().facts_of(section, kind))

    @cached_property
    def by_dataset(self) -> dict[str, "Report"]:
        """Each data set's own results, in this report's names and colours; empty if there is only one."""
        return {
            name: Report(part, replace(self.theme, renaming=self.theme.renaming.parts[name]))
            for name, part in self.results.parts.items()
        }

    def label(self, measure: str) -> str:
        """A measure's name as printed."""
        return self.theme.labels.get(measure, measure)

    def is_directed(self, measure: str) -> bool:
        """Whether it is known which way a measure is better."""
        known = self.results.measures.get(measure)
        return known is not None and known.higher_is_better is not None

    @property
    def level(self) -> str:
        """The confidence level as printed, such as "95%"."""
        return f"{self.study.confidence * 100:g}%"

    @property
    def pools_periods(self) -> bool:
        """Whether the rows without a scenario are over several periods."""
        return self.results.rows.get(measure="study", statistic="periods") is not None

    def brief(self, group: str) -> str:
        """A group's name for a panel's title, short but unlike those of the rest of its grouping."""
        labels = next((labels for labels in self.study.groups.values() if group in labels), [group])
        return text.shorten_apart(map(text.group_name, labels), _BRIEF)[labels.index(group)]

    def best(self, rows: Iterable[Row]) -> Row | None:
        """The row with the best value by its measure's direction, or else the highest."""

        def merit(row: Row) -> float:
            measure = self.results.measures.get(row.measure)
            return row.value * (measure.sign if measure else 1)

        return max((row for row in rows if not math.isnan(row.value)), key=merit, default=None)

    def table(
        self,
        id: Id,
        rows: Sequence[Row],
        *,
        by: Sequence[str] | dict[str, str],
        columns: Sequence[Column],
        caption: str,
        same_digits: bool = False,
    ) -> Table | None:
        """A line for each row, labelled by the keys in `by`. `results_table` has the details."""
        if not rows:
            return None
        for column in columns:
            self._check(column.statistics)
        return results_table(self.results, self.theme, _slug(id), rows, by, columns, caption, same_digits)

    def text_table(
        self,
        id: Id,
        header: Sequence[str],
        lines: Sequence[Sequence[object]],
        *,
        caption: str,
        text_columns: int | None = None,
    ) -> Table | None:
        """A table of words, or of numbers that are already formatted."""
        return text_table(_slug(id), header, lines, caption, text_columns) if lines else None

    def figure(
        self, kind: str, id: Id, records: Sequence[Any], *, caption: str, alt: str, **options: Any
    ) -> Figure | None:
        """`kind` names a module of figures, whose `draw` function gets the records and options."""
        return Figure(kind, _slug(id), list(records), caption, alt, self.theme, options) if records else None


def _slug(id: Id) -> str:
    return slug(id) if isinstance(id, str) else slug(*id)
