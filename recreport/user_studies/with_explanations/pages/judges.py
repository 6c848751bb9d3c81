"""The section on what people would say of the explanations that only a judge scored."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from recreport.render.page import Page, display
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Row
from recreport.user_studies.pages.placing import appendix_of

LEAST_RATED = 20
"""With fewer rated explanations, the link between a judge and people is too poorly known to use."""
_MOST_STATED = 3

Obstacle = Literal["too-few", "repeated", "privacy", "not-random"]


@dataclass(frozen=True)
class Omission:
    """An estimate that could not be made."""

    system: str
    judge: str
    question: str
    obstacle: Obstacle


@dataclass(frozen=True)
class JudgeFacts:
    scenarios: dict[str, str]
    """For each question that has estimates, the scenario of their rows."""
    omissions: list[Omission]


class JudgesPage(Page[JudgeFacts], section="judges"):
    appendix = property(appendix_of)
    least_rated = LEAST_RATED

    @property
    def question(self) -> str:
        """The question that the finding is about, or "" if there are no estimates."""
        return next(iter(self.facts.scenarios), "")

    @cached_property
    def findings(self) -> list[tuple[Row, Row]]:
        """With the judge that was named first: a few systems' estimates, each with its raters' own mean."""
        if not self.question:
            return []
        estimates = self.rows("prediction-powered", scenario=self.facts.scenarios[self.question])
        own = [row for row in estimates if row.measure == estimates[0].measure][:_MOST_STATED]
        return [(row, self.require(row, statistic="rated-mean")) for row in own]

    @property
    def agreement(self) -> Row | None:
        """That judge's rank correlation with the answers, among one system's explanations."""
        if not self.findings:
            return None
        estimate = self.findings[0][0]
        return self.row(estimate, statistic=self._agreement_statistic(estimate.scenario), system="")

    def _agreement_statistic(self, scenario: str) -> str:
        """Each estimate uses one system's explanations. With one system, the plain correlation is that."""
        within = "spearman-within-systems"
        return within if self.rows(within, scenario=scenario) else "spearman"

    @property
    def omitted(self) -> dict[Obstacle, list[str]]:
        """For each obstacle, the systems that it left without some estimate."""
        omissions = self.facts.omissions
        return {
            obstacle: list(dict.fromkeys(one.system for one in omissions if one.obstacle == obstacle))
            for obstacle in dict.fromkeys(one.obstacle for one in omissions)
        }

    @display
    def estimates(self) -> list[Table | None]:
        return [
            self.table(
                ["judges", question],
                self.rows("prediction-powered", scenario=scenario),
                by={"measure": "Judge", "system": "System"},
                columns=[
                    column("Answers", "rated-mean", shows="n"),
                    column("People alone", "rated-mean"),
                    column("Judged", shows="n"),
                    column("With the judge"),
                    column("Agreement", self._agreement_statistic(scenario), system="", mark=OWN, digits=2),
                ],
                same_digits=True,
                caption=f"People’s mean {self.label(question)}: over the explanations they rated, and as "
                f"estimated for all that the judge scored, with {self.level} intervals. Agreement is the "
                "judge’s rank correlation with their answers within systems, as one figure for all of them.",
            )
            for question, scenario in self.facts.scenarios.items()
        ]
