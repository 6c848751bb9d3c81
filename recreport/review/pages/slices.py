"""The section on slices of users who are left behind."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages.comparisons import relevant_items
from recreport.render.page import Page, display
from recreport.render.tables.columns import Column, column
from recreport.render.tables.model import Table
from recreport.results import SOME, Row

_MOST_LINES = 12


@dataclass(frozen=True)
class SliceFacts:
    attributes: list[str]
    """Those that were searched."""
    has_withheld: bool
    """Whether a confirmed slice is left out for privacy."""


class SlicesPage(Page[SliceFacts], section="slices"):
    def _confirmed(self, statistic: str) -> list[Row]:
        """This statistic of each confirmed slice that has it, the clearest first."""
        claims = self.clear("slice-gap", measure=self.study.primary, group=SOME)
        return [row for claim in claims if (row := self.row(claim.estimate, statistic=statistic))]

    @cached_property
    def hurt(self) -> list[Row]:
        return self._confirmed("slice-mean-difference")

    @cached_property
    def under_served(self) -> list[Row]:
        return self._confirmed("slice-mean")

    @cached_property
    def harm(self) -> Row | None:
        """The leading candidate's clearest harm. That another system hurts a slice decides nothing."""
        return next((row for row in self.hurt if row.system == self.study.lead), None)

    @property
    def is_headline(self) -> bool:
        claim = self.claim(self.harm, statistic="slice-gap") if self.harm else None
        return claim is not None and claim.is_headline

    @cached_property
    def gap(self) -> Row | None:
        """That of the slice that is most clearly under-served."""
        return self.row(self.under_served[0], statistic="slice-gap") if self.under_served else None

    @property
    def relevant_items(self) -> tuple[Row, Row] | None:
        return relevant_items(self, self.gap) if self.gap else None

    @property
    def confirmed_count(self) -> int:
        return len({row.group for row in self.hurt + self.under_served})

    @property
    def tested_count(self) -> int:
        return int(self.require(measure=self.study.primary, statistic="slices-tested").value)

    @display
    def hurt_table(self) -> Table | None:
        columns = [
            column("Mean difference", style="signed"),
            column("Against the rest", "slice-gap", style="signed"),
        ]
        what = "gets worse, and by more than other users’ does"
        return self._table(
            "slices-hurt", self.hurt, self.hurt[:_MOST_LINES], {"pair": "Comparison"}, columns, what
        )

    @display
    def under_served_table(self) -> Table | None:
        main = [row for row in self.under_served if row.system in (self.study.baseline, self.study.lead)]
        slices = main or self.under_served
        groups = [row.group for row in slices]
        listed = sorted(slices[:_MOST_LINES], key=lambda row: groups.index(row.group))
        columns = [column("Mean"), column("Gap to the rest", "slice-gap", style="signed")]
        what = "is worse than other users’ under the same system"
        return self._table("slices-under-served", slices, listed, {"system": "System"}, columns, what)

    def _table(
        self,
        id: str,
        slices: list[Row],
        listed: list[Row],
        by: dict[str, str],
        columns: list[Column],
        what: str,
    ) -> Table | None:
        which = f"The {len(listed)} clearest slices" if len(slices) > len(listed) else "Slices"
        return self.table(
            id,
            listed,
            by={"group": "Found slice", **by},
            columns=[column("n", shows="n"), *columns, column("p", "slice-p-adjusted", style="p")],
            same_digits=True,
            caption=f"{which} whose {self.label(self.study.primary)} {what}. "
            "Figures are from the confirming half of the users.",
        )
