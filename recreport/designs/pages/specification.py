"""The section on other experimental designs."""

from dataclasses import dataclass
from functools import cached_property

from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Claim, Verdict

_MOST_SHOWN = 3


@dataclass(frozen=True)
class DesignFacts:
    choices: dict[str, dict[str, str]]
    """By each design's scenario, the choices that set it apart. The study's own comes first."""


@dataclass(frozen=True)
class Side:
    """Under how many designs a difference has one sign, and under how many of those it is clear."""

    direction: Verdict
    count: int
    clear: int


@dataclass(frozen=True)
class DesignTally:
    """How the designs divide on one candidate's difference from the baseline."""

    system: str
    usual: Side
    other: Side


class DesignsPage(Page[DesignFacts], section="designs"):
    @cached_property
    def tallies(self) -> list[DesignTally]:
        tallies = []
        for system in self._shown:
            higher, lower = self._side(system, Verdict.HIGHER), self._side(system, Verdict.LOWER)
            usual, other = (higher, lower) if higher.count >= lower.count else (lower, higher)
            tallies.append(DesignTally(system, usual, other))
        return tallies

    @cached_property
    def _shown(self) -> list[str]:
        return [system for system in self.study.candidates if system in self.study.featured][:_MOST_SHOWN]

    def _side(self, system: str, direction: Verdict) -> Side:
        keys = {"measure": self.study.primary, "system": system, "versus": self.study.baseline}
        count = self.require(None, statistic=f"designs-{direction}", **keys)
        clear = self.require(count, statistic=f"designs-clearly-{direction}")
        return Side(direction, int(count.value), int(clear.value))

    @cached_property
    def _claims(self) -> list[Claim]:
        study, designs = self.study, list(self.facts.choices)
        return self.claims(
            "mean-difference",
            measure=study.primary,
            system=self._shown,
            versus=study.baseline,
            scenario=designs,
        )

    @display
    def curve(self) -> Figure | None:
        return self.figure(
            "specification",
            "designs",
            [claim.estimate for claim in self._claims],
            y=f"Difference in {self.label(self.study.primary)}",
            choices=self.facts.choices,
            clear=[claim.estimate for claim in self._claims if claim.is_clear],
            caption="Specification curve. Each column is one design: above, its difference from the baseline "
            f"with a {self.level} interval; below, the choices that make it. "
            "Designs are in order of the difference.",
            alt="Differences from the baseline under each design, over a chart of each design’s choices.",
        )

    @display
    def means(self) -> Table | None:
        primary, baseline = self.study.primary, self.study.baseline
        against_baseline = {"statistic": "t-test-p", "versus": baseline}
        columns = [column(system, system=system, mark=against_baseline) for system in self.study.featured]
        return self.table(
            "designs",
            self.rows("mean", measure=primary, system=baseline, scenario=list(self.facts.choices)),
            by={"scenario": "Design"},
            columns=[column("n", shows="n"), *columns],
            same_digits=True,
            caption=f"Mean {self.label(primary)} under each design, the study’s own first. "
            f"A star marks a clear difference from {baseline}.",
        )
