"""The section on the necessity and sufficiency of explanations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from recreport.explanations.data import RANDOM
from recreport.explanations.pages.scores import ScoreFacts, ScoresPage
from recreport.render.figures import Figure
from recreport.render.page import display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Claim, Row, Threat

CONTROL = "random explanation"
"""What a system's explanations are compared with, in place of another system."""
_MEASURES = ("pn", "ps", "fns", "performance-shift")
_MOST_NAMED = 3

Obstacle = Literal["ignores-history", "ignores-inputs", "unrepeatable", "nothing-explained"]


@dataclass(frozen=True, kw_only=True)
class CounterfactualFacts(ScoreFacts):
    """`about` is empty if no system could be scored."""

    top: int
    """How many items of a list count as recommended."""
    methods: dict[str, str]
    """For each system, where the tested explanations came from, in words."""
    obstacles: dict[str, Obstacle]
    """Why each system that has no scores has none."""
    metric: str
    """The label of the ranking metric whose shift is measured, or "" if there is none."""
    repetitions: dict[str, int]
    """For each system, how many splits, seeds or periods its test pools."""
    trials: int
    """How many of those the study's lists have."""


@dataclass(frozen=True)
class Share:
    """How often a system's explanations are necessary, or sufficient."""

    mean: Row
    random: Row | None
    """The same for random explanations, if there was a control."""
    gain: Claim | None
    """That the two differ."""
    doubt: Threat | None
    """The empty lists for which the shares are not stated, if there are many."""


@dataclass(frozen=True)
class SystemFinding:
    system: str
    necessity: Share | None
    sufficiency: Share | None


class CounterfactualPage(ScoresPage[CounterfactualFacts], section="explanation-counterfactual"):
    @cached_property
    def findings(self) -> list[SystemFinding]:
        """Those of the best few systems, best first."""
        return [
            SystemFinding(system, self._share(system, "pn"), self._share(system, "ps"))
            for system in self.about.ranked[:_MOST_NAMED]
        ]

    def _share(self, system: str, measure: str) -> Share | None:
        if (mean := self.row(measure=measure, statistic="mean", system=system)) is None:
            return None
        gain = self.claim(mean, statistic="mean-difference", versus=CONTROL)
        doubt = next((one for one in self._doubts if system in one.systems and measure in one.measures), None)
        return Share(mean, self.row(mean, measure=measure + RANDOM), gain, doubt)

    @cached_property
    def _doubts(self) -> list[Threat]:
        return [one for one in self.results.threats if CONTROL in one.systems and not one.accepted]

    def tested_count(self, system: str) -> float:
        """Return how many of a system's explanations were tested."""
        return self.require(measure="counterfactuals", statistic="tested", system=system).value

    @display
    def overview(self) -> Table | None:
        columns, against_control = [], {"statistic": "t-test-p", "versus": CONTROL}
        for name in _MEASURES:
            statistic = self.statistic_of(name)
            columns.append(column(self.label(name), statistic, measure=name, mark=against_control))
            columns.append(column("Random", statistic, measure=name + RANDOM))
        caption = (
            f"Necessity is how often an item leaves the top {self.facts.top} without its explanation, "
            "and sufficiency how often it stays on that alone."
        )
        if "performance-shift" in self.facts.pooled:
            caption += f" Performance shift is the share of {self.facts.metric} that is lost without it."
        if self.rows("mean-difference", versus=CONTROL):
            caption += (
                " Beside each is the same for a random explanation of equal size, "
                "and a star marks a clear difference from that."
            )
        else:
            caption += " No random control was logged."
        if self._doubts:
            caption += " An empty list counts as the item leaving, so failed calls may distort these shares."
        lines = self.system_lines(_MEASURES)
        return self.table(self.section, lines, by=["system"], columns=columns, caption=caption)

    @display
    def gains(self) -> Figure | None:
        if not self.about.candidates:
            return None
        return self.figure(
            "dots",
            self.section,
            self.rows("mean-difference", measure=["pn", "ps"], versus=CONTROL),
            line="system",
            panel="measure",
            x="Gain over a random explanation",
            x_marks=[0],
            caption="How far each system’s explanations beat random ones of the same size, "
            f"with {self.level} intervals.",
            alt="Differences from the random control with intervals, one line for each system.",
        )

    @display
    def coverage(self) -> Table | None:
        """How much of the sample was tested, unless all of it was."""
        passed_over = any(row.value for row in self.rows("not-recommended", measure="counterfactuals"))
        unexplained = any(row.value < 1 for row in self.rows("fidelity", measure="counterfactuals"))
        if not (passed_over or unexplained):
            return None
        return self.table(
            "explanation-counterfactual-cases",
            self.rows("tested", measure="counterfactuals"),
            by=["system"],
            columns=[
                column("Tested", style="count", shows="value"),
                column(f"Not in the top {self.facts.top}", "not-recommended", style="count", shows="value"),
                column("Fidelity", "fidelity"),
            ],
            caption="How many explanations were tested, how many were passed over as the item was not "
            "recommended, and the share of sampled recommendations that had an explanation.",
        )

    @display
    def tests(self) -> Table | None:
        return None if self.is_appendix else self.tests_table(_MEASURES, [CONTROL])

    @display
    def group_means(self) -> Table | None:
        return self.group_means_table()
