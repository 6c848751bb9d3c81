"""The proposed method against every baseline, and against the strongest."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages.comparisons import Comparison, by_verdict
from recreport.render.numbers import digits_for
from recreport.render.page import Page, display
from recreport.render.report import Report
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Verdict


@dataclass(frozen=True)
class ProposedFacts:
    system: str
    rivals: list[str]


def with_strongest(report: Report, system: str, measure: str) -> Comparison | None:
    """Return a system's comparison with the strongest baseline, or None where the two were not compared."""
    for claim in report.claims("strongest-difference", measure=measure, system=system):
        row = claim.estimate
        return Comparison(
            *(system, row.versus, measure, report.study.unit, claim),
            relative=report.row(row, statistic="improvement"),
            difference_digits=digits_for([row]),
        )
    return None


class ProposedPage(Page[ProposedFacts], section="proposed"):
    @cached_property
    def comparison(self) -> Comparison | None:
        return with_strongest(self, self.facts.system, self.study.primary)

    @cached_property
    def _keys(self) -> dict[str, str | list[str]]:
        return {"measure": self.study.primary, "system": self.facts.system, "versus": self.facts.rivals}

    @property
    def standing(self) -> dict[Verdict, list[str]]:
        """The baselines under the verdict that the proposed method gets against each."""
        verdicts = by_verdict(self.claims("mean-difference", **self._keys))
        return {verdict: [one.estimate.versus for one in claims] for verdict, claims in verdicts.items()}

    @display
    def against_each(self) -> Table | None:
        rows = sorted(self.rows("mean-difference", **self._keys), key=lambda row: row.value)
        columns = [
            column("Difference", style="signed", mark=OWN),
            column("Change", "relative-difference", style="change"),
            column("p", "t-test-p-adjusted", style="p"),
        ]
        caption = (
            f"{self.label(self.facts.system)} against each baseline in {self.label(self.study.primary)}, "
            f"with {self.level} intervals and corrected p-values. A star marks a clear difference."
        )
        return self.table("proposed", rows, by={"versus": "Baseline"}, columns=columns, caption=caption)
