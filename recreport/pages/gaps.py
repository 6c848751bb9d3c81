"""What is worth saying about the gaps between groups, and about how the leading candidate moves them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from recreport.pages.comparisons import GapMove, gap_move, loses, relevant_items
from recreport.render.numbers import digits_for
from recreport.render.report import Report
from recreport.results import Claim, Row, Verdict


@dataclass(frozen=True)
class GapChange:
    """A clear change in one group's gap to the rest."""

    claim: Claim
    move: GapMove
    group_loses: bool
    """Whether the group's own mean gets worse."""
    group_gains: bool
    """Whether the group's own mean gets clearly better."""
    was_behind: bool
    own_loss: Row | None
    """The relative change in the group's own mean, if that clearly gets worse."""


class GapFinding:
    """Among some groupings: the clearest gap, the clearest change in one, and the groups that are harmed."""

    def __init__(self, report: Report, groupings: Sequence[str], on_page_one: bool = False) -> None:
        self._clear = report.headlines if on_page_one else report.clear
        self._on_page_one = on_page_one
        self._report, self._study = report, report.study
        self.groupings = list(groupings)
        self.systems = [report.study.baseline, *report.study.candidates[:1]]
        self._keys = {"measure": [report.study.primary], "group": report.study.labels(self.groupings)}
        self._change_keys = self._keys | {"system": self.systems[1:], "versus": self.systems[:1]}
        self.is_directed = report.is_directed(report.study.primary)

    @cached_property
    def gaps(self) -> list[Row]:
        return self._report.rows("gap", system=self.systems, **self._keys)

    @property
    def judged_systems(self) -> list[str]:
        """The systems that have some gap on which a verdict could be given."""
        claims = self._report.claims("gap", system=self.systems, **self._keys)
        judged = {claim.estimate.system for claim in claims if claim.verdict is not Verdict.CANNOT_TELL}
        return [system for system in self.systems if system in judged]

    @cached_property
    def _clear_gaps(self) -> list[Claim]:
        return self._clear("gap", system=self.systems, **self._keys)

    @cached_property
    def gap(self) -> Row | None:
        """The clearest gap, preferring a group that is behind, and then one that is so under the baseline."""

        def preference(claim: Claim) -> tuple[bool, bool]:
            return claim.is_favourable, not claim.is_favourable and claim.estimate.system != self.systems[0]

        return min(self._clear_gaps, key=preference).estimate if self._clear_gaps else None

    @property
    def digits(self) -> int:
        return digits_for([self.gap] if self.gap else self.gaps)

    @property
    def relative_gap(self) -> Row | None:
        relative = self._report.row(self.gap, statistic="relative-gap") if self.gap else None
        return relative.magnitude() if relative and math.isfinite(relative.value) else None

    @property
    def has_lesser_gap(self) -> bool:
        """Whether some gap is clear within its own family, though not among all of page one's claims."""
        return not self.gap and bool(self._report.clear("gap", system=self.systems, **self._keys))

    @property
    def has_lesser_change(self) -> bool:
        return bool(self._report.clear("gap-change", **self._change_keys))

    @property
    def is_proportional(self) -> bool:
        """Whether some gap moves in absolute terms, but not clearly as a share of the scores."""
        changes = self._report.claims("gap-change", **self._change_keys)
        return any(one.is_significant and not one.companion_agrees and not one.threats for one in changes)

    @property
    def relevant_items(self) -> tuple[Row, Row] | None:
        return relevant_items(self._report, self.gap) if self.gap else None

    @property
    def widest_possible(self) -> float:
        """The largest gap that any interval leaves room for."""
        ends = (abs(end) for gap in self.gaps for end in (gap.low, gap.high))
        return max(filter(math.isfinite, ends), default=0.0)

    @property
    def is_under_baseline(self) -> bool:
        return self.gap is not None and self.gap.system == self._study.baseline

    @property
    def has_changes(self) -> bool:
        changes = self._report.claims("gap-change", **self._change_keys)
        return any(claim.verdict is not Verdict.CANNOT_TELL for claim in changes)

    @cached_property
    def _clear_changes(self) -> list[GapChange]:
        return [self._described(claim) for claim in self._clear("gap-change", **self._change_keys)]

    def _described(self, change: Claim) -> GapChange:
        report, row = self._report, change.estimate
        before, after = (
            report.results.claim(report.require(row, statistic="gap", system=system, versus=""))
            for system in self.systems
        )
        own = report.claim(row, statistic="mean-difference")
        is_clear = own is not None and (own.is_headline if self._on_page_one else own.is_clear)
        gains = own is not None and is_clear and own.is_favourable
        loss = report.row(row, statistic="relative-difference") if is_clear and not gains else None
        move = gap_move(before.estimate, after)
        return GapChange(change, move, loses(report, row), gains, not before.is_favourable, loss)

    @cached_property
    def change_of_gap(self) -> GapChange | None:
        """The clear change in the very gap that is named."""
        group = self.gap.group if self.gap and self.is_under_baseline else None
        return next((change for change in self._clear_changes if change.claim.estimate.group == group), None)

    @cached_property
    def setback(self) -> GapChange | None:
        """Good news for one group must not hide that another, which is behind, falls further back."""
        if not (self.is_directed and self.change_of_gap and self.change_of_gap.claim.is_favourable):
            return None
        of_lead = [claim for claim in self._clear_gaps if claim.estimate.system == self._study.lead]
        behind = {claim.estimate.group for claim in of_lead if not claim.is_favourable}
        adverse = (change for change in self._clear_changes if not change.claim.is_favourable)
        return next((change for change in adverse if change.claim.estimate.group in behind), None)

    @cached_property
    def widening(self) -> GapChange | None:
        """The clearest widening of a gap against a group that was behind already."""
        widened = (one for one in self._clear_changes if one.move == "widen" and one.was_behind)
        return next(widened, None) if self.is_directed else None

    @cached_property
    def other_change(self) -> GapChange | None:
        """The clearest change in any gap, preferring one that goes against its group."""
        return min(self._clear_changes, key=lambda change: change.claim.is_favourable, default=None)

    @cached_property
    def harmed(self) -> list[Claim]:
        """Groups for which the leading candidate clearly goes the other way than it does overall."""
        study = self._study
        overall = self._report.claim(
            measure=study.primary, statistic="mean-difference", system=study.lead, versus=study.baseline
        )
        if overall is None or not overall.is_favourable:
            return []
        clear = self._clear("mean-difference", **self._change_keys)
        return [claim for claim in clear if not claim.is_favourable]
