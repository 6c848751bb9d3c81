"""The data audit: how each input was read, what is wrong with it, and its shape."""

from dataclasses import dataclass, field
from functools import cached_property

from recreport.render.numbers import value_of
from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import SOME, Row

AUDIT, DATA = "audit", "data"
"""The measures that the audit's rows are under."""
TOP = 10
"""How many of two lists' items are compared."""
_MOST_SYSTEMS = 4
_ORDERS = {
    "rank": "By rank",
    "score": "By score, then id",
    "trec": "By score, then id",
    "rows": "As written",
    "rows_and_score": "As written, scores falling",
}


@dataclass(frozen=True)
class CheckFacts:
    statistic: str
    label: str
    treatment: str
    serious: list[str]
    """The systems for which it could change a conclusion; "" stands for the data."""


@dataclass(frozen=True)
class ListFacts:
    catalogue_is_partial: bool
    weights_ignored: bool
    orders: dict[str, str]
    """The rule that ordered each system's lists."""
    upside_down: list[str]
    shallow: list[str]
    """The systems whose lists are too short for the primary metric."""
    has_cutoff: bool
    shape_of: str
    """The scenario whose shape is described."""


@dataclass(frozen=True)
class AuditFacts:
    checks: list[CheckFacts] = field(default_factory=list)
    identical: list[list[str]] = field(default_factory=list)
    """Sets of systems with the same value everywhere."""
    is_summed: bool = False
    """Whether the counts are sums over scenarios."""
    lists: ListFacts | None = None


@dataclass(frozen=True)
class Fault:
    """A check that could change a conclusion, told by the system for which it is worst."""

    label: str
    count: Row
    share: Row
    others: list[str]


class AuditPage(Page[AuditFacts], section="audit"):
    @property
    def readings(self) -> list[str]:
        return self.results.readings

    @property
    def upside_down(self) -> list[Row]:
        """For each such system, the share of its hits in the lower half of its lists."""
        systems = self.facts.lists.upside_down if self.facts.lists else []
        return self.rows("hits-in-lower-half", measure=AUDIT, system=systems)

    @cached_property
    def lengths(self) -> list[Row]:
        """Each system's median length of list, shortest first."""
        return sorted(self.rows("list-length", measure=AUDIT), key=lambda row: row.value)

    @cached_property
    def faults(self) -> list[Fault]:
        return [self._fault(check) for check in self.facts.checks if check.serious]

    def _fault(self, check: CheckFacts) -> Fault:
        shares = self.rows(f"{check.statistic}-share", measure=AUDIT, system=check.serious)
        worst = max(shares, key=lambda row: row.value)
        others = [system for system in check.serious if system != worst.system]
        return Fault(check.label, self.require(worst, statistic=check.statistic), worst, others)

    def _counts(self, check: CheckFacts) -> list[Row]:
        return self.rows(check.statistic, measure=AUDIT)

    @property
    def clean(self) -> list[str]:
        """The labels of the checks that found nothing."""
        return [
            check.label for check in self.facts.checks if not any(row.value for row in self._counts(check))
        ]

    @property
    def hides_grades(self) -> bool:
        return not all(row.has_value for row in self.rows(["least-grade", "greatest-grade"], measure=DATA))

    def data(self, statistic: str, group: str = "") -> float:
        """A number about the data set, or 0 where it has none."""
        row = self.row(measure=DATA, statistic=statistic, group=group)
        return row.value if row else 0

    @cached_property
    def _orders(self) -> dict[str, str]:
        rules = self.facts.lists.orders if self.facts.lists else {}
        return {system: _ORDERS[rule] for system, rule in rules.items()}

    @property
    def shared_order(self) -> str:
        """How the lists are ordered, if all systems' are alike in that and in length."""
        orders, lengths = set(self._orders.values()), {row.value for row in self.lengths}
        return orders.pop().lower() if len(orders) == len(lengths) == 1 else ""

    @display
    def counts(self) -> Table | None:
        lines = [line for check in self.facts.checks for line in self._count_lines(check)]
        summed = ", summed over scenarios. Further seeds add lists, but no users."
        caption = "What the checks found" + (summed if self.facts.is_summed else ".")
        if len(self.study.systems) > _MOST_SYSTEMS:
            caption += f" Each check shows at most {_MOST_SYSTEMS} systems; results.csv has all."
        header = ["Found", "Treatment", "System", "Count", "Share"]
        return self.text_table("audit-counts", header, lines, text_columns=3, caption=caption)

    def _count_lines(self, check: CheckFacts) -> list[list[str]]:
        counts = self._counts(check)
        nonzero = sorted((row for row in counts if row.value), key=lambda row: -row.value)
        are_alike = len(counts) > 1 and len({row.value for row in counts}) == 1
        return [
            [
                *((check.label.capitalize(), check.treatment) if count is nonzero[0] else ("", "")),
                "Each" if are_alike else count.system or "–",
                value_of(count, "count"),
                value_of(self.row(count, statistic=f"{check.statistic}-share"), "percent"),
            ]
            for count in nonzero[: 1 if are_alike else _MOST_SYSTEMS]
        ]

    @display
    def shape(self) -> Table | None:
        scenario = self.facts.lists.shape_of if self.facts.lists else ""
        columns = [
            column("Users", style="count"),
            column("Items", "items", style="count"),
            column("Pairs", "pairs", style="count"),
            column("Density", "density", style="percent"),
            column("10%", "p10", style="count"),
            column("Median", "median", style="count"),
            column("90%", "p90", style="count"),
            column("Item Gini", "item-gini", digits=2),
        ]
        caption = (
            f"The shape of the data{f' in {scenario}' if scenario else ''}. The truth counts relevant pairs "
            "only. The percentiles are of pairs for each user. Item Gini is 0 if all catalogue items are "
            "equally popular."
        )
        sets = self.rows("users", measure=DATA, group=SOME)
        return self.table("audit-shape", sets, by={"group": "Set"}, columns=columns, caption=caption)

    @display
    def lists(self) -> Table | None:
        columns = [
            column("Order", shows="text", texts={"": self._orders}),
            column("Lists", shows="n"),
            column("Median length", style="count"),
        ]
        lengths = [] if self.shared_order else self.rows("list-length", measure=AUDIT)
        caption = "Each system’s lists, and what decided the order of their items."
        return self.table("audit-lists", lengths, by=["system"], columns=columns, caption=caption)

    @display
    def overlap(self) -> Table | None:
        return self.table(
            "audit-overlap",
            self.rows("top-overlap", measure=AUDIT),
            by={"system": "System", "versus": "And"},
            columns=[column("Shared", style="percent"), column("n", shows="n")],
            caption=f"The share of their top {TOP} items that two systems have in common, in a random sample "
            f"of {self.study.unit}s. Items that appear only in lists are left out.",
        )
