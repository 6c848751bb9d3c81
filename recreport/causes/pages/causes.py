"""The section on where a difference comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from recreport.render.figures import Figure
from recreport.render.numbers import digits_for
from recreport.render.page import Page, display
from recreport.render.report import Tabs
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.render.text import grouping_and_level
from recreport.results import Claim, Row

_MOST_PANELS = 6


class Kind(StrEnum):
    """What a difference is divided by. Each value starts the name of its parts' statistic."""

    USER = "user"
    ITEM = "item"
    MOVE = "move"
    STAGE = "stage"


@dataclass(frozen=True)
class Split:
    """Parts that add up to a difference."""

    kind: Kind
    name: str
    """That of the grouping, if it is by one."""
    parts: list[Row]


@dataclass(frozen=True)
class Account:
    """One difference, with all that was learnt of it."""

    total: Row
    before: str
    after: str
    """The periods of the two sides. They are the same where two systems are compared."""
    splits: list[Split]
    cause: Row | None
    swings: list[Row]
    """The confirmed changes in exposure of groups that vanished or flooded the lists."""
    shared: list[str]
    """Those of these groups that did the same in the baseline's lists, where periods are compared."""

    @property
    def is_over_time(self) -> bool:
        return not self.total.versus


@dataclass(frozen=True)
class CauseFacts:
    accounts: list[Account]
    unretrieved: dict[str, int]
    """For each system with candidates, how many of its listed relevant items they lack."""


class Cause(NamedTuple):
    part: Row
    share: float
    """Of the whole difference."""


class Swing(NamedTuple):
    before: Row
    after: Row


class Finding(NamedTuple):
    """What may be said of one difference."""

    account: Account
    total: Claim
    cause: Cause | None
    swings: list[Swing]
    alike: Sequence[str] = ()
    """On page one, the further groups that swung as the first did."""

    def in_brief(self) -> "Finding":
        """With one swing in full, and the groups of those in the same direction."""
        rose = [one.after.value > one.before.value for one in self.swings]
        alike = [one.after.group for one, up in zip(self.swings, rose, strict=True) if up == rose[0]]
        return self._replace(swings=self.swings[:1], alike=alike[1:])

    @property
    def digits(self) -> int:
        return digits_for([self.account.total])

    @property
    def trade(self) -> tuple[Row, Row] | None:
        """The two groups of one grouping that most offset each other, if neither's interval holds zero."""
        pairs = []
        for split in self.account.splits:
            groups = [part for part in split.parts if part.statistic in ("user-part", "item-part")]
            down = min((part for part in groups if part.high < 0), key=lambda part: part.value, default=None)
            up = max((part for part in groups if part.low > 0), key=lambda part: part.value, default=None)
            pairs += [(down, up)] if down and up else []
        return max(pairs, key=lambda pair: min(-pair[0].value, pair[1].value), default=None)

    def parts(self, kind: Kind) -> list[Row]:
        return [part for split in self.account.splits if split.kind == kind for part in split.parts]


class Waterfall(NamedTuple):
    """One panel of the figure."""

    title: str
    steps: list[tuple[str, Row]]
    total: Row
    cause: Row | None


class CausesPage(Page[CauseFacts], section="causes"):
    @cached_property
    def findings(self) -> list[Finding]:
        return [self._finding(account, on_page_one=False) for account in self.facts.accounts]

    @cached_property
    def headline(self) -> Finding | None:
        """The first difference with something to say on page one, and one swing in full at most."""
        findings = (self._finding(account, on_page_one=True) for account in self.facts.accounts)
        stated = [one.in_brief() for one in findings if one.cause or one.swings]
        if not stated or stated[0].cause:
            return next(iter(stated), None)
        # A group that vanished may explain the change over time, though not the systems' difference.
        swung = stated[0].swings[0].after.group
        return next((one for one in stated if one.cause and one.cause.part.group == swung), stated[0])

    def members(self, part: Row) -> str:
        """What a part's group is made of, in the plural."""
        return "items" if part.statistic.startswith("item-") else f"{self.study.unit}s"

    def _finding(self, account: Account, on_page_one: bool) -> Finding:
        def holds(row: Row) -> bool:
            claim = self.results.claim(row)
            return claim.is_headline if on_page_one else claim.is_clear

        total, cause = self.results.claim(account.total), None
        is_stated = holds(account.total) if account.is_over_time else total.is_clear
        if account.cause and holds(account.cause) and is_stated and not total.distortions:
            cause = Cause(account.cause, account.cause.value / account.total.value)
        swings = [
            Swing(*(self.require(change, statistic=f"presence-{when}") for when in ("before", "after")))
            for change in filter(holds, account.swings)
        ]
        return Finding(account, total, cause, swings)

    @display
    def waterfalls(self) -> Tabs:
        # Print has room for one, so that of page one's finding comes first.
        first = self.headline.account if self.headline else None
        findings = sorted(self.findings, key=lambda one: one.account is not first)
        return Tabs({self._title(one.account): [self._waterfall(one)] for one in findings}, printed=1)

    def _title(self, account: Account) -> str:
        total = account.total
        if account.is_over_time:
            return f"{total.system} in {account.after} against {account.before}"
        return f"{total.system} against {total.versus}" + f" in {account.after}" * bool(account.after)

    def _waterfall(self, finding: Finding) -> Figure | None:
        account, cause = finding.account, finding.cause.part if finding.cause else None
        panels = [self._panel(split, account.total, cause) for split in account.splits]
        panels.sort(key=lambda panel: panel.cause is None)
        label = self.label(self.study.primary)
        return self.figure(
            "waterfall",
            "causes-periods" if account.is_over_time else "causes",
            panels[:_MOST_PANELS],
            x=f"Difference in mean {label}",
            caption=f"{self._title(account)}: each panel splits the same difference in mean {label} into "
            f"parts that add up to it. Each bar starts where the one above ends. Lines are {self.level} "
            "intervals of a bar’s own length, not corrected for picking the largest parts.",
            alt="Waterfalls of the parts of a difference, one panel for each way to divide it.",
        )

    def _panel(self, split: Split, total: Row, cause: Row | None) -> Waterfall:
        titles = {
            Kind.USER: f"{self.study.unit.capitalize()}s by {split.name}",
            Kind.ITEM: f"Items by {split.name}",
            Kind.MOVE: "Relevant items",
            Kind.STAGE: "Stages",
        }

        def name(part: Row) -> str:
            if part.statistic.endswith(("-rest", "-mix")):
                return "all others" if part.statistic.endswith("-rest") else "groups’ sizes"
            return grouping_and_level(part.group)[1] if split.name else part.group

        as_cause = cause and cause._replace(statistic=cause.statistic.replace("-cause", "-part"))[:7]
        marked = next((part for part in split.parts if part[:7] == as_cause), None)
        return Waterfall(titles[split.kind], [(name(part), part) for part in split.parts], total, marked)

    @property
    def losses(self) -> tuple[Row, Row] | None:
        """Those at retrieval and in ranking, for the best system that has candidates."""
        for system in self.study.ranked:
            if loss := self.row(measure=self.study.primary, statistic="retrieval-loss", system=system):
                return loss, self.require(loss, statistic="ranking-loss")
        return None

    @display
    def loss_table(self) -> Table | None:
        return self.table(
            "retrieval",
            self.rows("retrieval-loss", measure=self.study.primary),
            by={"system": "System"},
            columns=[
                column("Mean", "mean"),
                column("Lost at retrieval"),
                column("Lost in ranking", "ranking-loss"),
            ],
            same_digits=True,
            caption=f"Each line adds up to the best possible {self.label(self.study.primary)}. A perfect "
            "order of the candidates would win back what is lost in ranking, and nothing else.",
        )
