"""The section on which findings survive."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from recreport.pages.comparisons import gap_move, loses
from recreport.render.figures import Figure
from recreport.render.numbers import NumberText, value_of
from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Cell, Table
from recreport.render.text import counted, group_name
from recreport.results import SOME, Claim, Row, Verdict
from recreport.uncertainty.pages.sources import SOURCES, USERS, in_prose, source_scenario
from recreport.uncertainty.pages.survival import SOLID_SHARE_OF_ALPHA, Finding, Robustness

INTENT_AWARE = "intents=weighted"
SELECTION_WEIGHTED = "ratings=weighted"
RATINGS = "ratings"
"""The measure that figures about the ratings themselves are stored under."""
SHARDED = "items=sharded"

# What a finding is called when it is unfavourable, and when it is favourable. A group's name may follow.
_OVERALL = ("overall deficit", "overall lead")
_TOPICS = {
    "mean-difference": ("deficit for", "lead for"),
    "gap-change": ("shift against", "shift in favour of"),
    "gini-difference": ("less even exposure", "more even exposure"),
    "expected-l2-difference": ("less ideal exposure by", "more ideal exposure by"),
}
# What is not clear gets a name that takes no side.
_UNCLEAR_TOPICS = {
    "mean-difference": "difference for",
    "gap-change": "change in the gap for",
    "gini-difference": "difference in evenness",
    "expected-l2-difference": "difference in exposure by",
}
_GAP_MOVES = {"close": "closed", "reverse": "reversed", "narrow": "narrower", "widen": "wider"}


@dataclass(frozen=True)
class LabelNoise:
    """The chances that a label is wrong or was missed, and how far down a list one can have been missed."""

    wrong: float
    missed: float
    depth: int


@dataclass(frozen=True)
class ScoreNoise:
    """The systems whose scores were redrawn, and how many of each list's items were reranked."""

    systems: list[str]
    depth: int


@dataclass(frozen=True)
class RobustnessFacts:
    """The findings, best candidate first, and the settings of those sources that run only on request."""

    findings: list[Finding]
    solid_share: float
    not_varied: list[str] = field(default_factory=list)
    """In prose, the choices that every result of the study shares."""
    labels: LabelNoise | None = None
    has_intents: bool = False
    attributes: list[str] = field(default_factory=list)
    model: ScoreNoise | None = None
    shards: int | None = None
    popularity_exponent: float | None = None
    """Set where a rating's chance of being given is taken to follow its item's popularity."""


@dataclass(frozen=True)
class Statement:
    """The findings that share one sentence."""

    names: list[str]
    """Those about all users or about items, which the sentence names."""
    of_groups: list[Finding]
    """Those about groups of users."""
    sources: list[str]
    """In prose, what fragile findings depend on, or what solid ones were all tested under."""


@dataclass(frozen=True)
class Statements:
    """The solid findings, and the fragile ones by the sources that they depend on."""

    solid: Statement | None
    fragile: list[Statement]


class SourceLine(NamedTuple):
    source: str
    spread: Row
    share: str
    fails: bool


class Panel(NamedTuple):
    """One finding in the figure."""

    verdict: str
    title: str
    lines: list[SourceLine]


class RobustnessPage(Page[RobustnessFacts], section="robustness"):
    @cached_property
    def leading(self) -> list[Finding]:
        """The findings of the best candidate that has any. The others' are in the appendix."""
        findings = self.facts.findings
        return [finding for finding in findings if finding.system == findings[0].system]

    @cached_property
    def statements(self) -> Statements:
        return self._statements(self.leading)

    @cached_property
    def headline(self) -> Statements:
        return self._statements([finding for finding in self.leading if finding.is_for_page_one])

    @property
    def blocked(self) -> Claim | None:
        """The main claim of the leading findings' systems, if its verdict is "cannot tell"."""
        keys = {"system": self.leading[0].system, "versus": self.study.baseline}
        claim = self.claim(None, measure=self.study.primary, statistic="mean-difference", **keys)
        return claim if claim and claim.verdict is Verdict.CANNOT_TELL else None

    @property
    def solid_level(self) -> str:
        return f"{100 * SOLID_SHARE_OF_ALPHA * self.results.alpha:g}%"

    @property
    def solid_share(self) -> str:
        return f"{100 * self.facts.solid_share:g}%"

    def topic(self, finding: Finding) -> str:
        """Return what a finding is called, up to the name of its group."""
        is_overall = finding.statistic == "mean-difference" and not finding.group
        if finding.survival.verdict is Robustness.UNCLEAR:
            return "overall difference" if is_overall else _UNCLEAR_TOPICS[finding.statistic]
        if is_overall:
            return _OVERALL[finding.is_favourable]
        if finding.statistic == "gap-change":
            change = self._difference(finding)
            before, after = (
                self.claim(change, statistic="gap", system=system, versus="")
                for system in (finding.versus, finding.system)
            )
            if before and finding.is_favourable and loses(self, change):
                return "smaller loss for"
            if before and after and before.is_clear:
                return f"{_GAP_MOVES[gap_move(before.estimate, after)]} gap for"
        return _TOPICS[finding.statistic][finding.is_favourable]

    def _name(self, finding: Finding) -> str:
        return f"{self.topic(finding)} {group_name(finding.group)}".strip()

    def _statements(self, findings: list[Finding]) -> Statements:
        by_failures: dict[tuple[str, ...], list[Finding]] = {}
        for finding in findings:
            if finding.survival.verdict is not Robustness.UNCLEAR:
                by_failures.setdefault(tuple(finding.survival.fails), []).append(finding)
        solid = by_failures.pop((), [])
        fragile = [self._statement(members, list(fails)) for fails, members in by_failures.items()]
        if not solid:
            return Statements(None, fragile)
        sources = solid[0].survival.sources
        is_alike = all(finding.survival.sources == sources for finding in solid)
        return Statements(self._statement(solid, sources if is_alike else []), fragile)

    def _statement(self, findings: list[Finding], sources: list[str]) -> Statement:
        of_groups = [one for one in findings if one.group and one.measure == self.study.primary]
        names = [self._name(one) for one in findings if one not in of_groups]
        # With several runs the test allows for their variation too, which may be what weakens it.
        if USERS in sources and all("repetitions" in one.survival.sources for one in findings):
            sources = [*sources, "repetitions"]
        return Statement(names, of_groups, in_prose(sources))

    @cached_property
    def _sources(self) -> list[str]:
        varied = {source for finding in self.facts.findings for source in finding.survival.sources}
        return [source for source in SOURCES if source in varied]

    def _difference(self, finding: Finding) -> Row:
        keys = {"system": finding.system, "versus": finding.versus, "group": finding.group}
        return self.require(None, measure=finding.measure, statistic=f"{finding.statistic}-found", **keys)

    def _share(self, finding: Finding, source: str) -> NumberText:
        statistic, scenario = f"{finding.statistic}-holds", source_scenario(source)
        return value_of(
            self.row(self._difference(finding), statistic=statistic, scenario=scenario), "percent", 0
        )

    def _share_cell(self, finding: Finding, source: str) -> Cell:
        share, fails = self._share(finding, source), source in finding.survival.fails
        return Cell(share + "†" * fails, values=share.values, details=(("fails", int(fails)),))

    def _panel(self, finding: Finding) -> Panel:
        survival, statistic, lines = finding.survival, f"{finding.statistic}-spread", []
        for source in survival.sources:
            spread = self.require(
                self._difference(finding), statistic=statistic, scenario=source_scenario(source)
            )
            share = self._share(finding, source)
            lines.append(SourceLine(SOURCES[source].heading, spread, share, source in survival.fails))
        title = f"{self.topic(finding)} {self.brief(finding.group)}".strip()
        return Panel(survival.verdict.value, title, lines)

    @display
    def survival(self) -> Figure | None:
        if not self.leading:
            return None
        has_gini = any(finding.statistic == "gini-difference" for finding in self.leading)
        scales = self.label(self.study.primary) + " or, for exposure, in Gini" * has_gini
        scales += " or L2 distance" * bool(self.facts.attributes)
        return self.figure(
            "survival",
            "robustness",
            [self._difference(finding) for finding in self.leading],
            x=f"Difference from {self.study.baseline}",
            sources=[SOURCES[source].heading for source in self._sources],
            panels=[self._panel(finding) for finding in self.leading],
            caption=f"{self.leading[0].system} against {self.study.baseline}. Bars span the middle "
            f"{self.level} of each source’s scenarios, as differences in {scales}; the dotted line is the "
            "study’s own value. Beside each is the share of scenarios that keep its sign. A finding "
            f"fails, and its dot is hollow, where that share is under {self.solid_share}. For users a "
            f"stricter test decides, so there it can fail with a higher share: its adjusted p must be under "
            f"{self.solid_level}.",
            alt="For each finding, the range of the difference under each source of uncertainty, "
            "and the share of scenarios in which the finding holds.",
        )

    @display
    def shares(self) -> Table | None:
        lines = []
        for finding in self.facts.findings:
            name, survival = self._name(finding), finding.survival
            if finding not in self.leading and survival.verdict is not Robustness.UNCLEAR:
                shares = [self._share_cell(finding, source) for source in self._sources]
                lines.append([finding.system, name[0].upper() + name[1:], survival.verdict.value, *shares])
        return self.text_table(
            "robustness-shares",
            ["System", "Finding", "Verdict", *(SOURCES[source].heading for source in self._sources)],
            lines,
            text_columns=3,
            caption=f"The share of each source’s scenarios in which a finding against {self.study.baseline} "
            "holds. † marks where it fails, which for users means the adjusted test; a dash, a source that "
            "was not carried into it.",
        )

    @display
    def means(self) -> Table | None:
        columns = [
            column(name.heading, "mean-spread", scenario=source_scenario(source))
            for source, name in SOURCES.items()
            if self.rows("mean-spread", scenario=source_scenario(source))
        ]
        # The section on patience and depth shows the means under these.
        is_shown_elsewhere = self.facts.findings and set(self._sources) <= {USERS, "patience", "cutoff"}
        if not columns or is_shown_elsewhere:
            return None
        return self.table(
            "robustness-means",
            self.rows("mean", measure=self.study.primary, system=self.study.featured),
            by=["system"],
            columns=[column("As measured", shows="value"), *columns],
            same_digits=True,
            caption=f"Mean {self.label(self.study.primary)} in each source’s median scenario, "
            f"with the range of the middle {self.level} of them.",
        )

    @display
    def intent_aware(self) -> Table | None:
        baseline = self.study.baseline
        difference = column(f"Difference from {baseline}", "mean-difference", versus=baseline, style="signed")
        return self.table(
            "intent-aware",
            self.rows("mean", scenario=INTENT_AWARE),
            by=["system"],
            columns=[column("Mean"), difference],
            same_digits=True,
            caption=f"Intent-aware {self.label(self.study.primary)}: "
            "each intent’s score, weighted by its probability.",
        )

    @property
    def effective_ratings(self) -> Row | None:
        """How many equally weighted relevant pairs the weighted ones are worth, if any were weighted."""
        return self.row(measure=RATINGS, statistic="effective-n", scenario=SELECTION_WEIGHTED)

    @display
    def selection_weighted(self) -> Table | None:
        baseline = self.study.baseline
        difference = column(
            f"Weighted difference from {baseline}", "mean-difference", versus=baseline, style="signed"
        )
        return self.table(
            "selection-weighted",
            self.rows("mean", system=self.study.featured, scenario=SELECTION_WEIGHTED),
            by=["measure", "system"],
            columns=[column("As rated", scenario="", shows="value"), column("Weighted"), difference],
            caption="Means when each relevant item is weighted by one over its chance of having been rated.",
        )

    @display
    def item_groups(self) -> Table | None:
        scenario = source_scenario("attributes")
        return self.table(
            "uncertain-item-groups",
            self.rows("share-spread", system=self.study.baseline, group=SOME, scenario=scenario),
            by=["group"],
            columns=[column(name, system=name, style="percent", digits=1) for name in self.study.featured],
            caption="The largest item groups’ shares of exposure in the median draw of items’ groups, "
            f"with the range of the middle {self.level} of the draws.",
        )

    @display
    def shards(self) -> Table | None:
        if not self.facts.shards:
            return None
        primary, unit = self.study.primary, self.study.unit
        dropped = self.require(measure=primary, statistic="requests-dropped", scenario=SHARDED)
        columns = [
            column("n", shows="n"),
            column("Mean difference", style="signed"),
            column("t test", "t-test-p-adjusted", style="p"),
        ]
        caption = (
            f"Differences in {self.label(primary)} with {self.facts.shards} shards of the items as "
            f"replicates. They hold for these {unit}s only. An average partition leaves out "
            f"{counted(dropped.value, unit)} without a relevant item in every shard."
        )
        differences = self.rows("mean-difference", scenario=SHARDED)
        return self.table("shards", differences, by=["pair"], columns=columns, caption=caption)
