"""The section on hyperparameters."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.render.text import counted, group_name
from recreport.results import Claim, Row


@dataclass(frozen=True)
class Grid:
    """One system's settings. Each is a scenario of that system's rows."""

    system: str
    choices: dict[str, dict[str, str]]
    """By setting, its hyperparameters' values in words."""
    tested: str
    group: str
    """The group whose gap is followed, or "" if the study has none."""
    unbeaten: list[str]
    """The settings that no other matches on every count and betters on one."""


@dataclass(frozen=True)
class TuningFacts:
    grids: list[Grid]


@dataclass(frozen=True)
class EvenSetting:
    """The setting that spreads exposure most evenly, beside the one with the best mean."""

    gini: Row
    mean: Row
    gini_of_best: Row


@dataclass(frozen=True)
class GridOutcome:
    grid: Grid
    best: Row
    gain: Claim | None
    """The best setting's difference from the tested one; None if they are the same."""
    most_even: EvenSetting | None
    trade_off: tuple[str, str] | None
    """Two unbeaten settings, each of which is clearly better than the other on some count."""


class TuningPage(Page[TuningFacts], section="tuning"):
    @cached_property
    def outcomes(self) -> list[GridOutcome]:
        return [self._outcome(grid) for grid in self.facts.grids]

    @property
    def has_repetitions(self) -> bool:
        return self.row(measure="study", statistic="repetitions") is not None

    def _rows(self, grid: Grid, statistic: str, group: str = "") -> list[Row]:
        return self.rows(statistic, system=grid.system, group=group, scenario=list(grid.choices))

    def _outcome(self, grid: Grid) -> GridOutcome:
        best = self.best(self._rows(grid, "validation-mean"))
        assert best is not None
        most_even = None
        if ginis := self._rows(grid, "validation-gini"):
            gini = min(ginis, key=lambda row: row.value)
            most_even = EvenSetting(
                gini, self.require(best, scenario=gini.scenario), self.require(gini, scenario=best.scenario)
            )
        gain = self.claim(best, statistic="validation-difference")
        return GridOutcome(grid, best, gain, most_even, self._trade_off(grid))

    def _trade_off(self, grid: Grid) -> tuple[str, str] | None:
        """Only intervals that do not overlap count, so settings that tie or nearly tie trade nothing."""
        sign = self.results.measures[self.study.primary].sign
        signs = {"validation-mean": sign, "validation-worse-half": sign, "validation-gini": -1}
        merits = [
            {row.scenario: sorted((good * row.low, good * row.high)) for row in self._rows(grid, statistic)}
            for statistic, good in signs.items()
        ]
        gaps = self._rows(grid, "validation-gap", grid.group)
        # A gap is better the nearer it is to zero.
        merits.append({gap.scenario: [-max(-gap.low, gap.high), -max(gap.low, -gap.high, 0)] for gap in gaps})

        def beats(one: str, other: str) -> bool:
            return any(merit[one][0] > merit[other][1] for merit in merits if {one, other} <= merit.keys())

        return next(
            (pair for pair in combinations(grid.unbeaten, 2) if beats(*pair) and beats(*pair[::-1])), None
        )

    @display
    def displays_by_system(self) -> dict[str, list[Figure | Table | None]]:
        return {grid.system: [self._trade_offs(grid), self._settings(grid)] for grid in self.facts.grids}

    def _trade_offs(self, grid: Grid) -> Figure | None:
        return self.figure(
            "tuning",
            ["tuning", grid.system],
            self._rows(grid, "validation-mean"),
            y=f"Mean {self.label(self.study.primary)}",
            choices=grid.choices,
            tested=grid.tested,
            unbeaten=grid.unbeaten,
            against={
                "Mean of the worse-served half": self._rows(grid, "validation-worse-half"),
                f"Gap to the rest, {self.brief(grid.group)}": self._rows(grid, "validation-gap", grid.group),
                "Gini index of exposure": self._rows(grid, "validation-gini"),
            },
            caption=f"{grid.system}’s settings on validation data. A setting is hollow if "
            "another is at least as good on every count shown. A gap is better near zero, and the Gini index "
            "when lower.",
            alt="Scatter plots of each setting’s mean against its lower tail, group gap and inequality of "
            "exposure.",
        )

    def _settings(self, grid: Grid) -> Table | None:
        means, ginis = self._rows(grid, "validation-mean"), self._rows(grid, "validation-gini")
        columns = [
            column("Mean", best=True),
            column("Change", "validation-difference", style="signed", like="validation-mean", mark=OWN),
            column("Worse half", "validation-worse-half", best=True),
            column(f"Gap, {group_name(grid.group)}", "validation-gap", group=grid.group, style="signed"),
        ]
        if ginis:
            columns.append(column("Gini", "validation-gini", measure=ginis[0].measure))
        caption = (
            f"{self.label(self.study.primary)}{' and exposure' * bool(ginis)} for {grid.system}’s settings, "
            f"on {counted(means[0].n or 0, 'validation user')}. A star marks a clear change from the "
            f"winner, {grid.tested}, which was tested. The best of many means flatters its setting."
        )
        by = {"scenario": "Setting"}
        return self.table(["tuning", grid.system], means, by=by, columns=columns, caption=caption)
