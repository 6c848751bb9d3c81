"""The section on simulated worlds, their feedback loop, and power."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter

from recreport.render.figures import Figure
from recreport.render.numbers import value_of, value_with_interval
from recreport.render.page import Page, display
from recreport.render.report import Tabs
from recreport.render.tables.columns import OWN, Column, column
from recreport.render.tables.model import Table
from recreport.results import ANY, SOME, Row

WORLDS, UTILITY, LOOP_GINI = "simulation", "true-utility", "loop-gini"
_SHAPES = {
    "activity-median": ("Median user’s interactions", 0),
    "activity-p90": ("90th percentile of interactions", 0),
    "popularity-gini": ("Gini index of items’ popularity", 3),
    "popularity-top-tenth": ("Share held by the top tenth of items", 3),
}
_ERRORS_BY_BIAS = {
    "not-at-random-error-by-popularity-bias": "Popularity bias",
    "not-at-random-error-by-selection-bias": "Selection bias",
}


@dataclass(frozen=True)
class LoopFacts:
    worlds: int
    rounds: int
    shown: int
    """How many items a user is shown in a round."""
    take_up: list[float]
    """The chance of taking up an item that is seen, for true ratings of 1 to 5."""


@dataclass(frozen=True)
class WorldFacts:
    count: int
    users: int
    items: int
    is_fitted: bool
    """Whether activity and popularity were fitted to the study's training set."""
    liked: float
    """The least true rating that counts as liked."""
    loop: LoopFacts | None


@dataclass(frozen=True)
class PowerFacts:
    differences: dict[str, float]
    """The true differences to be found, smallest first, each under the scenario of its rows."""
    alpha: float
    power: float


@dataclass(frozen=True)
class SimulationFacts:
    worlds: WorldFacts | None
    power: PowerFacts | None


@dataclass(frozen=True)
class WrongWinners:
    """In how many worlds the primary metric picks the wrong winner, with each kind of test set."""

    held_out: int
    random: int


@dataclass(frozen=True)
class RetrainingEffect:
    """The systems for which retraining clearly raises a measure, and those for which it lowers it."""

    raised: list[str]
    lowered: list[str]


@dataclass(frozen=True)
class SampleSize:
    """The users that a comparison needs in order to find a true difference."""

    difference: float
    users: Row


class SimulationPage(Page[SimulationFacts], section="simulation"):
    @property
    def loop(self) -> LoopFacts | None:
        return self.facts.worlds.loop if self.facts.worlds else None

    @cached_property
    def wrong_winners(self) -> WrongWinners | None:
        held_out, random = (
            self.row(measure=self.study.primary, statistic="wrong-winner", scenario=f"truth={truth}")
            for truth in ("observed", "random")
        )
        if held_out is None or random is None:
            return None
        return WrongWinners(*(round(share.value * (share.n or 0)) for share in (held_out, random)))

    @cached_property
    def mistaken_lead(self) -> tuple[str, str] | None:
        """The system that held-out ratings put first on average and the one that is best, if they differ."""
        favoured, best = (
            max(
                self.rows("simulated-mean", measure=self.study.primary, scenario=f"truth={truth}"),
                key=attrgetter("value"),
            ).system
            for truth in ("observed", "complete")
        )
        return None if favoured == best else (favoured, best)

    @cached_property
    def extreme_errors(self) -> list[Row]:
        """The highest not-at-random error in the primary metric, then the lowest if that is another."""
        errors, value = self.rows("not-at-random-error", measure=self.study.primary), attrgetter("value")
        return list(dict.fromkeys([max(errors, key=value), min(errors, key=value)])) if errors else []

    @property
    def popularity_bias(self) -> Row:
        return self.require(measure=WORLDS, statistic="popularity-bias")

    @property
    def selection_bias(self) -> Row:
        return self.require(measure=WORLDS, statistic="selection-bias")

    @property
    def effect_on_utility(self) -> RetrainingEffect:
        return self._retraining_effect(UTILITY)

    @property
    def effect_on_gini(self) -> RetrainingEffect:
        return self._retraining_effect(LOOP_GINI)

    def _retraining_effect(self, measure: str) -> RetrainingEffect:
        clear = self.clear("retraining-effect", measure=measure)
        return RetrainingEffect(
            [claim.estimate.system for claim in clear if claim.is_higher],
            [claim.estimate.system for claim in clear if not claim.is_higher],
        )

    @property
    def take_up_chances(self) -> list[str]:
        return [str(chance) for chance in self.loop.take_up] if self.loop else []

    @cached_property
    def sample_size(self) -> SampleSize | None:
        """For the leading candidate and the largest difference."""
        if not (power := self.facts.power):
            return None
        study, (scenario, difference) = self.study, list(power.differences.items())[-1]
        users = self.row(
            measure=study.primary,
            statistic="users-needed",
            system=study.lead,
            versus=study.baseline,
            scenario=scenario,
        )
        return SampleSize(difference, users) if users and math.isfinite(users.value) else None

    @display
    def missing_data(self) -> Tabs:
        return Tabs({measure: [self._missing_data(measure)] for measure in self.study.metrics})

    def _missing_data(self, measure: str) -> Table | None:
        columns = [
            column("All liked items", "simulated-mean", scenario="truth=complete", best=True),
            column("Random sample", "simulated-mean", scenario="truth=random", best=True),
            column("Held-out ratings", "simulated-mean", scenario="truth=observed", best=True),
            column("Total error", "missing-data-error", style="signed"),
            column("Not-at-random error", style="signed"),
        ]
        caption = (
            f"Mean {self.label(measure)} of the same lists against three kinds of truth, over the simulated "
            "worlds. The total error is held-out ratings less all liked items. "
            "The not-at-random error is held-out ratings less a random sample of the same size."
        )
        errors = self.rows("not-at-random-error", measure=measure)
        return self.table(["missing-data", measure], errors, by=["system"], columns=columns, caption=caption)

    @display
    def wrong_winners_by_metric(self) -> Table | None:
        return self.table(
            "wrong-winner",
            self.rows("wrong-winner", scenario="truth=observed"),
            by={"measure": "Metric"},
            columns=[
                column("Held-out ratings", style="percent", digits=0),
                column("Random sample", scenario="truth=random", style="percent", digits=0),
            ],
            caption="How often each metric picks another winner than it would with all liked items known.",
        )

    @display
    def errors_by_bias(self) -> Figure | None:
        return self.figure(
            "worlds",
            "simulated-error",
            self.curves(list(_ERRORS_BY_BIAS), measure=self.study.primary, system=self.study.featured),
            x=_ERRORS_BY_BIAS,
            y=f"Not-at-random error in {self.label(self.study.primary)}",
            caption="The error in each world against that world’s uncertain parameters. A trend is "
            "uncertainty about the parameter; the scatter around it comes from chance and from the other "
            "parameter.",
            alt="Scatter plots of each system’s error against the popularity bias and the selection bias "
            "of each world.",
        )

    @display
    def world_shapes(self) -> Table | None:
        if not (worlds := self.facts.worlds):
            return None
        header, lines = ["Statistic", "Mean of the worlds"], []
        for statistic, (words, digits) in _SHAPES.items():
            mean = self.require(measure=WORLDS, statistic=statistic)
            lines.append([words, value_with_interval(mean, digits=digits)])
            if worlds.is_fitted:
                lines[-1].append(value_of(self.require(mean, scenario="data=real"), digits=digits))
        caption = f"The shape of the simulated worlds, with {self.level} intervals"
        if worlds.is_fitted:
            header.append("This study’s data")
            caption += ", beside that of a random part of the training set with as many users and items"
        return self.text_table("simulated-worlds", header, lines, text_columns=1, caption=f"{caption}.")

    @display
    def by_round(self) -> list[Figure | None]:
        if not self.loop:
            return []
        rounds = [str(number) for number in range(self.loop.rounds)]
        lines = partial(self.figure, "lines", x="Times retrained", x_names=rounds, markers=True)
        utility = lines(
            "loop-utility",
            self.curves("by-round", measure=UTILITY, group=ANY, system=self.study.featured),
            panel="group",
            y="True utility",
            percent="y",
            height=1.6,
            caption="The share of attention that falls on items which the user truly likes, with retraining "
            f"after each round. Bands are {self.level} intervals over worlds.",
            alt="True utility by round, one line for each system and one panel for each age group.",
        )
        gini = lines(
            "loop-gini",
            self.curves("by-round", measure=LOOP_GINI, system=self.study.featured),
            y="Gini index",
            height=1.4,
            caption="The Gini index of the items’ exposure in each round.",
            alt="The Gini index of exposure by round, one line for each system.",
        )
        return [utility, gini]

    @display
    def loop_ends(self) -> Table | None:
        columns = [
            *_loop_columns(UTILITY, "Utility, first", "Utility, last"),
            *_loop_columns(LOOP_GINI, "Gini, first", "Gini, last"),
        ]
        caption = (
            "The loop’s first and last rounds, and how far the last differs from that of a system that is "
            "never retrained. A star marks a clear effect."
        )
        last = self.rows("last-round", measure=LOOP_GINI)
        return self.table("loop", last, by=["system"], columns=columns, caption=caption)

    @display
    def loop_by_group(self) -> Table | None:
        return self.table(
            "loop-groups",
            self.rows("first-round", measure=UTILITY, group=SOME),
            by=["group", "system"],
            columns=_loop_columns(UTILITY, "First round", "Last round"),
            caption="True utility in the feedback loop, by simulated age group. A star marks a clear effect.",
        )

    @display
    def users_needed(self) -> Table | None:
        if not (power := self.facts.power):
            return None
        return self.table(
            "power",
            self.rows("users-needed", scenario=next(iter(power.differences))),
            by=["pair"],
            columns=[
                column(f"{difference:g}", scenario=scenario, style="count")
                for scenario, difference in power.differences.items()
            ],
            caption=f"Users needed for {value_of(power.power, 'percent')} power, by the true difference in "
            f"{self.label(self.study.primary)}, in a two-sided t test at level {power.alpha:.3g}. "
            "These come from the spread of this study’s own scores.",
        )


def _loop_columns(measure: str, first: str, last: str) -> list[Column]:
    return [
        column(first, "first-round", measure=measure),
        column(last, "last-round", measure=measure),
        column("Due to retraining", "retraining-effect", measure=measure, style="signed", mark=OWN),
    ]
