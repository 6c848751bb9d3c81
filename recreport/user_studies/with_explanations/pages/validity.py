"""The section on whether automatic measures track the raters."""

from dataclasses import dataclass
from functools import cached_property

from recreport.render.page import Page, display
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Claim, Row
from recreport.user_studies.pages.placing import appendix_of

_MOST_QUESTIONS = 4


@dataclass(frozen=True)
class ValidityFacts:
    scenarios: dict[str, str]
    """For each question that some measure could be correlated with, the scenario of those rows."""


class ValidityPage(Page[ValidityFacts], section="measure-validity"):
    appendix = property(appendix_of)

    @property
    def question(self) -> str:
        """The question that the finding is about."""
        return next(iter(self.facts.scenarios))

    @property
    def sign(self) -> int:
        """Where a lower answer is better, as for effort, a good measure falls as the answer rises."""
        return self.results.measures[self.question].sign

    @cached_property
    def correlations(self) -> list[Row]:
        return self.rows("spearman", scenario=self.facts.scenarios[self.question])

    @cached_property
    def closest(self) -> Row | None:
        """The strongest of the clear correlations that point the right way."""
        clear = self.clear("spearman", scenario=self.facts.scenarios[self.question])
        tracking = [claim.estimate for claim in clear if claim.estimate.value * self.sign > 0]
        return max(reversed(tracking), key=lambda row: abs(row.value), default=None)

    @property
    def within_systems(self) -> Claim | None:
        """The closest measure's correlation among one system's explanations."""
        return self.claim(self.closest, statistic="spearman-within-systems") if self.closest else None

    @display
    def by_measure(self) -> Table | None:
        columns = [
            column(self.label(question), scenario=scenario, mark=OWN)
            for question, scenario in list(self.facts.scenarios.items())[:_MOST_QUESTIONS]
        ]
        columns.append(
            column(f"{self.label(self.question)}, within systems", "spearman-within-systems", mark=OWN)
        )
        return self.table(
            "measure-validity",
            self.correlations,
            by=["measure"],
            columns=columns,
            same_digits=True,
            caption="Spearman’s correlation of each automatic measure with single answers, with "
            f"{self.level} intervals. A star marks a clear one, after correction. "
            "The raters’ own disagreement keeps these below 1.",
        )
