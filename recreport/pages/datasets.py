"""A short part for each data set."""

from dataclasses import dataclass, replace
from functools import cached_property

from recreport.pages import displays
from recreport.pages.record import MethodFacts
from recreport.render.page import Page, display, page_classes
from recreport.render.placing import DISPLAY
from recreport.render.report import Report
from recreport.render.sections import Opening, as_plain_text, fill_sections
from recreport.render.tables.model import Table
from recreport.render.vocabulary import Vocabulary


@dataclass(frozen=True)
class DatasetPart:
    """What the first page of a report on this data set alone would say."""

    name: str
    answer: str
    notices: list[str]
    findings: list[str]


class DatasetsPage(Page[None], section="datasets"):
    @cached_property
    def parts(self) -> list[DatasetPart]:
        return [_part(name, report) for name, report in self.by_dataset.items()]

    @property
    def notices(self) -> dict[str, list[str]]:
        """Each warning, with the data sets that it is about."""
        named: dict[str, list[str]] = {}
        for part in self.parts:
            for notice in part.notices:
                named.setdefault(notice, []).append(part.name)
        return named

    @property
    def notation(self) -> str:
        """The symbols of the ranking metrics' formulas, if some data set has lists."""
        facts = (report.facts_of("methods", MethodFacts) for report in self.by_dataset.values())
        return next((own.notation for own in facts if own and own.notation), "")

    @display
    def distributions(self) -> dict[str, Table | None]:
        return {name: self._distribution(name, report) for name, report in self.by_dataset.items()}

    def _distribution(self, name: str, report: Report) -> Table | None:
        study = report.study
        caption = (
            f"The distribution of {self.label(study.primary)} over {study.unit}s on {self.label(name)}. "
            f"{displays.interval_key(self)}{displays.DENSITY_KEY}"
        )
        return displays.sparkline_table(
            report, study, ["dataset", name], study.primary, caption, extremes=False
        )


def _part(name: str, report: Report) -> DatasetPart:
    results = report.results
    # The whole study's own summary says once if the data is simulated, and a plugin's section has no page.
    shown = page_classes().keys() - {"summary", "details", "methods", "provenance", "gates", "main-table"}
    # The proposed method's answer says all that the headline of the means would.
    shown -= {"estimates"} if "proposed" in results.sections else set()
    own = replace(results, sections={key: facts for key, facts in results.sections.items() if key in shown})
    sections = fill_sections(Vocabulary(own, report.theme))
    opening = Opening.of(sections)
    return DatasetPart(
        name,
        " ".join(_plain(text) for _, text in opening.answer),
        [_plain(text) for section in sections for text in section.paragraphs("notice")],
        [_plain(text) for _, text in opening.findings],
    )


def _plain(markdown: str) -> str:
    return as_plain_text(DISPLAY.sub("", markdown))
