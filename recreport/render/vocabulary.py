"""What a template can call.

The shipped templates use only the wording, since their pages choose what to say. An author's own template
needs no page, so it also gets the look-ups.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from markupsafe import Markup

from recreport.render import numbers, text
from recreport.render.placing import Placer, paragraphs
from recreport.render.references import Work, find_work
from recreport.render.report import Report, html_only, in_order, slug
from recreport.render.tables.columns import column
from recreport.render.theme import Theme
from recreport.results import ANY, SOME, Results, Row

Offer = Callable[[Report], object]
_OFFERED: dict[str, Offer] = {}


def offer_to_templates(name: str) -> Callable[[Offer], Offer]:
    """Give authors' templates, under this name, what the marked function makes of a report."""
    return lambda offer: _OFFERED.setdefault(name, offer)


class Vocabulary:
    def __init__(self, results: Results, theme: Theme | None = None) -> None:
        self.report = Report(results, theme)
        self.results = self.report.results
        self.placer = Placer(self.report)
        self.displays = self.placer.displays
        self.references: dict[str, str] = {}

    def wording(self) -> dict[str, Any]:
        return {
            "study": self.results.study,
            "label": self.report.label,
            "level": self.report.level,
            "value": numbers.value_of,
            "interval": numbers.interval_of,
            "estimate": self.estimate,
            "p": numbers.p_statement,
            "listing": text.listing,
            "counted": text.counted,
            "whose": text.whose,
            "group_name": text.group_name,
            "tabs": self.placer.tabs,
            "html_only": html_only,
            "verbatim": self.placer.verbatim,
            "see": self.see,
            "cite": self.cite,
            "references": self.reference_list,
        }

    def look_ups(self) -> dict[str, Any]:
        results, report = self.results, self.report
        return {
            "measures": results.measures,
            "skipped": results.skipped,
            "sections": results.sections,
            "rows": self._by_own_names(report.rows),
            "row": self._by_own_names(report.row),
            "curves": self._by_own_names(report.curves),
            "claim": self._by_own_names(report.claim),
            "ANY": ANY,
            "SOME": SOME,
            "digits": numbers.digits_for,
            "significant": self.significant,
            "favourable": self.favourable,
            "loses": self.loses,
            "grouping_and_level": text.grouping_and_level,
            "brief": report.brief,
            "column": self._by_own_names(column),
            "table": report.table,
            "text_table": report.text_table,
            "figure": report.figure,
            **{name: offer(report) for name, offer in _OFFERED.items()},
        }

    def _by_own_names(self, look_up: Callable[..., Any]) -> Callable[..., Any]:
        """An author's template may name systems and groups as the study does, whatever its `labels`."""
        return lambda *given, **keys: look_up(*given, **self.report.theme.renaming.in_keys(keys))

    def filters(self) -> dict[str, Callable[..., Any]]:
        return {
            "label": self.report.label,
            "clear": self.clear,
            "best": self.report.best,
            # Jinja's own give an undefined value for an empty list, which cannot be tested.
            "first": lambda values: next(iter(values), None),
            "last": lambda values: next(reversed(list(values)), None),
            "item_of": lambda key, mapping: mapping[key],
            "grouped": _grouped,
            "in_order": in_order,
            "paragraphs": paragraphs,
            "short_citation": text.short_citation,
        }

    def tests(self) -> dict[str, Callable[..., bool]]:
        return {"favourable": self.favourable, "finite": math.isfinite, "containing": operator.contains}

    def significant(self, test: Row | None) -> bool:
        return test is not None and self.results.is_clear(test)

    def clear(self, rows: Iterable[Row], test: str) -> list[Row]:
        """The rows whose p-value of this name is significant, the clearest first."""
        tested = [(p, row) for row in rows if (p := self.report.row(row, statistic=test))]
        return [row for p, row in sorted(tested, key=lambda pair: pair[0].value) if self.significant(p)]

    def favourable(self, difference: Row) -> bool:
        """Whether a difference or gap points the way that its measure prefers."""
        return self.results.claim(difference).is_favourable

    def loses(self, change: Row) -> bool:
        difference = self.report.claim(change, statistic="mean-difference")
        return difference is not None and difference.is_unfavourable

    def estimate(self, row: Row, style: numbers.Style = "number", digits: int | None = None) -> str:
        """Such as '+0.006, 95% interval −0.000 to +0.012'."""
        value, interval = numbers.value_of(row, style, digits), numbers.interval_of(row, style, digits)
        return f"{value}, {self.report.level} interval {interval}" if interval else value

    def see(self, kind: str, *id: str) -> Markup:
        """A cross-reference to a "sec", "tbl" or "fig". The filter words it, once it knows what is placed."""
        return Markup(f"[]{{.recreport-reference to={kind}-{slug(*id)}}}")

    def cite(self, work: str, reference: str | None = None) -> str:
        """Gives a citation such as 'Diaz et al. 2020', and lists the work under the methods.

        `work` is a key in recreport.bib. For any other work, give the citation and its `reference`.
        """
        cited = find_work(work) if reference is None else Work(work, reference)
        self.references.setdefault(cited.citation, cited.reference)
        return cited.citation

    def reference_list(self) -> list[str]:
        """What has been cited so far, in order of first author."""
        return list(dict.fromkeys(self.references[short] for short in sorted(self.references, key=str.lower)))


def _grouped(items: Iterable[Any], *attributes: str) -> list[tuple[Any, list[Any]]]:
    groups: dict[Any, list[Any]] = {}
    for item in items:
        groups.setdefault(operator.attrgetter(*attributes)(item), []).append(item)
    return list(groups.items())
