"""The appendix on the Bayesian comparison."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages.displays import ONLY_FEATURED, has_many_systems
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.report import in_order
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import ANY, Claim, Row, Verdict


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
    has_runs: bool
    """Whether results vary over splits or seeds, which the judgment-level models do not allow for."""


@dataclass(frozen=True)
class Chances:
    """The posterior probabilities that one system is better than another, and practically equal to it."""

    better: Row
    equal: Row


class BayesPage(Page[BayesFacts], section="bayes"):
    @cached_property
    def _fitted(self) -> list[Row]:
        listed = self.study.featured if has_many_systems(self.study) else ANY
        return in_order(self.rows("posterior-difference", system=listed, versus=listed), self.study.systems)

    def _overruling(self, posterior: Row) -> Claim | None:
        """The pair's main claim, if the posterior would be surer than that allows.

        The models know nothing of threats, of the comparer's guards or of the other comparisons.
        """
        primary = self.study.primary
        claim = self.claim(posterior, measure=primary, statistic="mean-difference")
        if claim is None or claim.is_clear:
            return None
        better = self.require(posterior, statistic="probability-better").value
        is_near_certain = min(better, 1 - better) < self.results.alpha / 2
        is_bound = posterior.measure == primary or self.facts.has_runs
        return claim if claim.verdict is Verdict.CANNOT_TELL or (is_near_certain and is_bound) else None

    @cached_property
    def _differences(self) -> list[Row]:
        return [row for row in self._fitted if not self._overruling(row)]

    @cached_property
    def overruled(self) -> list[Claim]:
        """The main claim of each pair that has a posterior left out."""
        claims = filter(None, map(self._overruling, self._fitted))
        return list({claim.estimate[1:7]: claim for claim in claims}.values())

    @cached_property
    def chances(self) -> Chances | None:
        """Those of the best candidate against the baseline, or else of the first pair that was fitted."""
        study = self.study
        keys = study.primary, study.lead, study.baseline
        leading = [row for row in self._differences if (row.measure, row.system, row.versus) == keys]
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
            column("If equal", "bayesian-risk-if-equal", style="signed", like="bayesian-risk"),
            column("Riskier", "probability-risky", style="percent", digits=0),
        ]
        caption = f"Posterior medians with {self.level} credible intervals, and posterior probabilities."
        caption += (
            " “Posterior” draws how likely each size of difference is, on one axis for each model. "
            "What lies right of its dashed line, at zero, has the first system higher."
        )
        if self.has_risk:
            caption += (
                " Bayesian risk is the mean loss against the baseline with losses weighted "
                f"{1 + self.study.risk_alpha:g} times. It is above zero even for equal systems, "
                "so “Riskier” is the probability that it exceeds the risk that those would show."
            )
        caption += ONLY_FEATURED * has_many_systems(self.study)
        by = {"measure": "Model of", "pair": "Comparison"}
        return self.table("bayes", self._differences, by=by, columns=columns, caption=caption)

    @display
    def densities(self) -> Figure | None:
        if not self.facts.was_asked_for:
            return None
        baseline, featured = self.study.baseline, self.study.featured
        curves = self.curves("density-difference", scenario="posterior", system=featured, versus=baseline)
        shown = {(row.measure, row.system, row.versus) for row in self._differences}
        return self.figure(
            "lines",
            "posterior",
            [curve for curve in curves if (curve.measure, curve.system, curve.versus) in shown],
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
