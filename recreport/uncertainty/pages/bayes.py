"""The appendix on the Bayesian comparison."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages.displays import ONLY_FEATURED, has_many_systems
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.report import in_order
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import ANY, Row


@dataclass(frozen=True)
class JudgmentFit:
    """A judgment-level model of one pair. It has results only if its chains converged."""

    measure: str
    system: str
    versus: str
    converged: bool


@dataclass(frozen=True)
class BayesFacts:
    is_pooled: bool
    """Whether one model was fitted to all systems, and not one to each pair."""
    equal_within: float
    judgment_depth: int
    was_asked_for: bool
    """Whether the study names this comparison, which earns it a figure."""
    judgment_fits: list[JudgmentFit]


@dataclass(frozen=True)
class Chances:
    """The posterior probabilities that one system is better than another, and practically equal to it."""

    better: Row
    equal: Row


class BayesPage(Page[BayesFacts], section="bayes"):
    @cached_property
    def _differences(self) -> list[Row]:
        listed = self.study.featured if has_many_systems(self.study) else ANY
        return in_order(self.rows("posterior-difference", system=listed, versus=listed), self.study.systems)

    @cached_property
    def chances(self) -> Chances | None:
        """Those of the best candidate against the baseline, or else of the first pair that was fitted."""
        study = self.study
        leading = self.rows(
            "posterior-difference", measure=study.primary, system=study.lead, versus=study.baseline
        )
        if not (fitted := leading or self._differences):
            return None
        return Chances(
            self.require(fitted[0], statistic="probability-better"),
            self.require(fitted[0], statistic="probability-equal"),
        )

    @property
    def withheld(self) -> list[JudgmentFit]:
        return [fit for fit in self.facts.judgment_fits if not fit.converged]

    @property
    def has_risk(self) -> bool:
        return bool(self.rows("bayesian-risk"))

    @display
    def posteriors(self) -> Table | None:
        columns = [
            column("Difference", style="signed"),
            column("Posterior", shows="sparkline", scenario="posterior"),
            column("Better", "probability-better", style="percent", digits=0),
            column("Practically equal", "probability-equal", style="percent", digits=0),
            column("Bayesian risk", "bayesian-risk", style="signed"),
            column("Risky", "probability-risky", style="percent", digits=0),
        ]
        caption = f"Posterior medians with {self.level} credible intervals, and posterior probabilities."
        if self.has_risk:
            caption += (
                " Bayesian risk is the mean loss against the baseline with losses weighted "
                f"{1 + self.study.risk_alpha:g} times; above zero is risky."
            )
        caption += ONLY_FEATURED * has_many_systems(self.study)
        by = {"measure": "Model of", "pair": "Comparison"}
        return self.table("bayes", self._differences, by=by, columns=columns, caption=caption)

    @display
    def densities(self) -> Figure | None:
        if not self.facts.was_asked_for:
            return None
        baseline, featured = self.study.baseline, self.study.featured
        return self.figure(
            "lines",
            "posterior",
            self.curves("density-difference", scenario="posterior", system=featured, versus=baseline),
            series="pair",
            panel="measure",
            share="",
            x=f"Difference from {baseline}",
            y="Posterior density",
            x_marks=[0],
            height=1.3,
            caption="Posterior distributions of the difference from the baseline.",
            alt="Posterior densities of the difference from the baseline, one line for each system.",
        )
