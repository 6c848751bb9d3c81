"""The result across data sets."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from recreport.pages.comparisons import Comparison, compare
from recreport.pages.proposed import with_strongest
from recreport.render.figures import Figure
from recreport.render.numbers import UNDEFINED, value_with_interval
from recreport.render.page import Page, display
from recreport.render.report import Report, Tabs
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Claim, Row, Verdict

LEAST_TO_GENERALISE = 10
"""With fewer data sets, no signed-rank test among six systems can survive its correction."""
_MOST_NAMED = 4
_MOST_DRAWN = 8


@dataclass(frozen=True)
class Block:
    """The data sets and systems that are ranked on one measure. Each of these systems is in each."""

    datasets: list[str]
    systems: list[str]


@dataclass(frozen=True)
class AcrossFacts:
    blocks: dict[str, Block]
    """By measure."""
    systems: list[str]
    proposed: str
    is_published: bool
    """Whether there are only means, with no users behind them."""
    flatters: bool = False
    """Whether the primary measure's ranks leave out a mean that the proposed system does not beat."""
    doubtful: list[str] = field(default_factory=list)
    """The data sets that cannot tell how some systems compare on the primary measure."""


@dataclass(frozen=True)
class Record:
    """One system's comparisons on the primary measure, by data set."""

    system: str
    comparisons: dict[str, Comparison]

    @property
    def counts(self) -> dict[Verdict, int]:
        verdicts = [one.claim.verdict for one in self.comparisons.values() if one.claim]
        return {verdict: verdicts.count(verdict) for verdict in Verdict if verdict in verdicts}

    @property
    def baseline(self) -> str:
        """The system that it is compared with, if that is the same everywhere."""
        names = {one.baseline for one in self.comparisons.values()}
        return names.pop() if len(names) == 1 else ""


class AcrossPage(Page[AcrossFacts], section="across-datasets"):
    @property
    def primary(self) -> str:
        return self.results.main_measure

    @property
    def dataset_names(self) -> list[str]:
        return list(self.results.parts)

    @property
    def block(self) -> Block | None:
        return self.facts.blocks.get(self.primary)

    @property
    def unranked(self) -> Block:
        """What the ranks leave out, so that every ranked system is on every ranked data set."""
        block = self.block or Block([], [])
        return Block(
            [name for name in self.dataset_names if name not in block.datasets],
            [name for name in self.facts.systems if name not in block.systems],
        )

    @cached_property
    def _means(self) -> dict[str, dict[str, float]]:
        """By data set and system, on the primary measure."""
        return {
            name: {row.system: row.value for row in report.rows("mean", measure=self.primary)}
            for name, report in self.by_dataset.items()
        }

    @property
    def absent(self) -> dict[str, list[str]]:
        """By data set, the systems that the proposed one's comparison there lacks, perhaps itself."""
        absent = {
            name: [system for system in self.facts.systems if system not in means]
            for name, means in self._means.items()
        }
        return {name: systems for name, systems in absent.items() if systems and self.facts.proposed}

    @property
    def standing_in_means(self) -> dict[str, list[str]]:
        """The data sets by whether the proposed system's mean is "better", "worse" or "level"."""
        proposed, sign = self.facts.proposed, self.results.measures[self.primary].sign
        standing: dict[str, list[str]] = {"better": [], "worse": [], "level": []}
        for name, means in self._means.items():
            rivals = [sign * means[one] for one in self.facts.systems if one in means and one != proposed]
            if proposed in means and rivals:
                lead = sign * means[proposed] - max(rivals)
                standing["better" if lead > 0 else "worse" if lead < 0 else "level"].append(name)
        return standing

    @property
    def lone_means(self) -> list[Row]:
        """Where a table of means has one data set, its means on the primary measure, the best first."""
        if not self.facts.is_published or len(self.by_dataset) != 1:
            return []
        (report,) = self.by_dataset.values()
        sign = self.results.measures[self.primary].sign if self.is_directed(self.primary) else 1
        means = [row for row in report.rows("mean", measure=self.primary) if row.system in self.facts.systems]
        return sorted(means, key=lambda row: -sign * row.value)

    @property
    def lone_leaders(self) -> list[Row]:
        return [row for row in self.lone_means if row.value == self.lone_means[0].value]

    @property
    def lone_rivals(self) -> list[Row]:
        """The runner-up, and the proposed system if it is further behind."""
        rest = self.lone_means[len(self.lone_leaders) :]
        return rest[:1] + [row for row in rest[1:] if row.system == self.facts.proposed]

    def _ranks(self, measure: str) -> list[Row]:
        return sorted(self.rows("mean-rank", measure=measure), key=lambda row: row.value)

    @cached_property
    def ranks(self) -> list[Row]:
        return self._ranks(self.primary)

    @property
    def are_ranks_sound(self) -> bool:
        """Whether page one may state them."""
        return not (self.facts.flatters or self.facts.doubtful)

    @property
    def has_picked_baselines(self) -> bool:
        """Whether the proposed system's intervals allow for a choice among several baselines."""
        return bool(self.facts.proposed and self.records) and len(self.facts.systems) > 2

    @property
    def front_figure(self) -> Figure | None:
        return self.forest or (self.critical_difference if self.are_ranks_sound else None)

    @property
    def leaders(self) -> list[Row]:
        return [row for row in self.ranks if row.value == self.ranks[0].value]

    @property
    def proposed_rank(self) -> Row | None:
        """The proposed system's mean rank, unless it leads."""
        return next(
            (row for row in self.ranks[len(self.leaders) :] if row.system == self.facts.proposed), None
        )

    @cached_property
    def records(self) -> list[Record]:
        """The proposed system's record, or else every candidate's, the best ranked first."""
        order = dict.fromkeys([*(row.system for row in self.ranks), *self.facts.systems])
        systems = [] if self.facts.is_published else [self.facts.proposed] if self.facts.proposed else order
        records = []
        for system in systems:
            compared = {name: self._compare(report, system) for name, report in self.by_dataset.items()}
            if comparisons := {name: one for name, one in compared.items() if one and one.claim}:
                records.append(Record(system, comparisons))
        return records

    def _compare(self, report: Report, system: str) -> Comparison | None:
        if self.facts.proposed:
            return with_strongest(report, system, self.primary)
        return compare(report, report.study, system, self.primary)

    @property
    def named_comparisons(self) -> dict[str, Comparison]:
        """The first record's, where they are few enough for a sentence each."""
        comparisons = self.records[0].comparisons if self.records else {}
        return comparisons if len(comparisons) <= _MOST_NAMED else {}

    @property
    def friedman(self) -> tuple[Row, Row] | None:
        """The statistic and its p-value, where there are enough data sets."""
        statistic = self.row(measure=self.primary, statistic="friedman")
        return (statistic, self.require(statistic, statistic="friedman-p")) if statistic else None

    def _pair(self, system: str, other: str) -> Claim | None:
        keys = {"measure": self.primary, "statistic": "rank-biserial"}
        return self.claim(None, **keys, system=system, versus=other) or self.claim(
            None, **keys, system=other, versus=system
        )

    @property
    def subject(self) -> str:
        """The system whose rank tests page one gives."""
        return self.facts.proposed or self.ranks[0].system

    @cached_property
    def standing(self) -> dict[str, list[str]]:
        """The other systems, by whether the subject is "ahead", "behind", "undecided" or "blocked"."""
        standing: dict[str, list[str]] = {"ahead": [], "behind": [], "undecided": [], "blocked": []}
        for other in (row.system for row in self.ranks):
            if claim := self._pair(self.subject, other):
                # With no direction, "ahead" stands for higher.
                leads = claim.is_favourable if self.is_directed(self.primary) else claim.is_higher
                is_ahead = leads == (claim.estimate.system == self.subject)
                unclear = "blocked" if claim.verdict is Verdict.CANNOT_TELL else "undecided"
                standing[("ahead" if is_ahead else "behind") if claim.is_clear else unclear].append(other)
        return standing

    def _cliques(self) -> list[tuple[int, int]]:
        """The first and last place of each longest run of systems in which no pair clearly differs."""
        systems, cliques = [row.system for row in self.ranks], [(-1, -1)]
        clear = {
            (first, second)
            for first, second in combinations(range(len(systems)), 2)
            if (claim := self._pair(systems[first], systems[second])) and claim.is_clear
        }
        for first in range(len(systems)):
            last = min((second for one, second in clear if one >= first), default=len(systems)) - 1
            if last > max(first, cliques[-1][1]):
                cliques.append((first, last))
        return cliques[1:]

    @display
    def forest(self) -> Figure | None:
        proposed, shown = self.facts.proposed, self.records[:_MOST_DRAWN]
        rows = [
            one.relative._replace(
                scenario=self.label(name) + f" ({self.label(one.baseline)})" * (not record.baseline)
            )
            for record in shown
            for name, one in record.comparisons.items()
            if one.relative and one.claim and not (one.claim.threats or one.claim.distortions)
        ]
        common = self.label(shown[0].baseline) if shown else ""
        versus = common or f"the {'strongest ' * bool(proposed)}baseline, named in brackets"
        who = self.label(proposed) if proposed else "each system"
        return self.figure(
            "dots",
            "forest",
            rows,
            x=f"Change in {self.label(self.primary)}",
            line="scenario",
            x_marks=[0],
            percent=True,
            caption=f"How far {who} lies from {versus}, on each data set, with {self.level} intervals.",
            alt="The relative change in the mean on each data set, with its interval.",
        )

    @display
    def verdicts(self) -> Table | None:
        if not self.records:
            return None
        record, lines = self.records[0], []
        for name, one in record.comparisons.items():
            assert one.claim is not None
            has_size = one.relative and not (one.claim.threats or one.claim.distortions)
            change = (
                value_with_interval(one.relative, "change", 1) if one.relative and has_size else UNDEFINED
            )
            lines.append([self.label(name), self.label(one.baseline), one.claim.verdict.capitalize(), change])
        caption = (
            f"{self.label(record.system)} on each data set, and its change in {self.label(self.primary)} "
            f"with the {self.level} interval."
        )
        header = ["Data set", "Against", "Verdict", "Change"]
        return self.text_table("dataset-verdicts", header, lines, text_columns=3, caption=caption)

    @display
    def critical_difference(self) -> Figure | None:
        order = "Mean ranks by" if self.is_directed(self.primary) else "Mean places, from the highest"
        return self.figure(
            "critical_difference",
            "critical-difference",
            self.ranks if self.friedman else [],
            cliques=self._cliques() if self.friedman else [],
            x="Mean rank" if self.is_directed(self.primary) else "Mean place, from the highest",
            caption=f"{order} {self.label(self.primary)}. A bar joins systems of which no two clearly "
            "differ, by Wilcoxon’s signed-rank test over the data sets, corrected for all the pairs.",
            alt="The systems in order of mean rank, with bars over those that cannot be told apart.",
        )

    @display
    def averages(self) -> Tabs:
        return Tabs(
            {measure: [self._averages(measure, block)] for measure, block in self.facts.blocks.items()}
        )

    def _averages(self, measure: str, block: Block) -> Table | None:
        is_directed = self.is_directed(measure)
        columns = [
            column("Mean rank" if is_directed else "Mean place", digits=2),
            column("Geometric mean", "geometric-mean", best=is_directed),
        ]
        order = "Rank 1 is the best" if is_directed else "Places are counted from the highest value"
        caption = (
            f"{self.label(measure)} over {len(block.datasets)} data sets. {order}. "
            f"The {self.level} intervals take the data "
            "sets as a sample of others like them."
        )
        id = ["ranks", "" if measure == self.primary else measure]
        return self.table(id, self._ranks(measure), by=["system"], columns=columns, caption=caption)

    @display
    def profiles(self) -> Figure | None:
        if not self.is_directed(self.primary):
            return None  # There is no best to fall short of.
        ranked = [row.system for row in self.ranks]
        drawn = sorted(ranked, key=lambda system: system != self.facts.proposed)[:_MOST_DRAWN]
        return self.figure(
            "lines",
            "performance-profiles",
            self.curves("performance-profile", measure=self.primary, system=drawn),
            x=f"Shortfall from the best {self.label(self.primary)}",
            y="Data sets",
            step=True,
            percent="xy",
            caption="Performance profiles: the share of data sets on which a system is within a given "
            "shortfall of the best there. A curve’s start is the share that it wins, and higher is better."
            + f" Only {_MOST_DRAWN} of the best ranked are drawn."
            * (len(ranked) > _MOST_DRAWN),
            alt="For each system, the share of data sets against the shortfall from the best.",
        )
