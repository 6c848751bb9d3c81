"""What a study of people found: the verdicts on its systems, and whether they hold for every group."""

import math
from collections.abc import Sequence
from functools import cached_property

from recreport.pages.comparisons import Comparison, Tally, by_verdict, compare, tally
from recreport.render.numbers import digits_for
from recreport.render.report import Report
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Claim, Outline, Row, Verdict


class Effects:
    """Each candidate against the baseline, for the macros `verdicts` and `other_measures`."""

    def __init__(self, report: Report, about: Outline, others: Sequence[str] | None = None) -> None:
        """`others` are the measures to report besides the primary one, by default all of the outline's."""
        self._report, self.about = report, about
        self._others = about.metrics[1:] if others is None else others
        self.is_directed = report.is_directed(about.primary)

    def _mean(self, system: str) -> Row:
        return self._report.require(measure=self.about.primary, statistic="mean", system=system)

    @property
    def baseline_mean(self) -> Row:
        return self._mean(self.about.baseline)

    @property
    def lead_mean(self) -> Row:
        return self._mean(self.about.lead)

    @property
    def digits(self) -> int:
        return digits_for([self.lead_mean])

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """On the primary measure, the best candidate first."""
        return [compare(self._report, self.about, name, self.about.primary) for name in self.about.candidates]

    @cached_property
    def tally(self) -> Tally:
        return tally(self._report, self.about, self.about.primary)

    @cached_property
    def on_other_measures(self) -> dict[Verdict, list[str]]:
        """The labels of the other measures under the leading candidate's verdict, the clearest first."""
        about = self.about
        claims = self._report.claims(
            "mean-difference", measure=self._others, system=about.candidates[:1], versus=about.baseline
        )
        claims.sort(key=lambda claim: claim.p if claim.is_clear else 1)
        return {
            verdict: [self._report.label(claim.estimate.measure) for claim in members]
            for verdict, members in by_verdict(claims).items()
        }


class GroupEffects:
    """Whether the effect on the primary measure depends on the group, for the macro `group_effects`."""

    def __init__(self, report: Report, about: Outline, people: str) -> None:
        """`people` is what the groups hold, such as "raters"."""
        self._report, self.about, self.people = report, about, people
        self._keys = {"measure": [about.primary], "group": about.labels()}
        self.is_directed = report.is_directed(about.primary)

    @property
    def were_compared(self) -> bool:
        changes = self._report.rows("gap-change", versus=self.about.baseline, **self._keys)
        return any(math.isfinite(change.value) for change in changes)

    @cached_property
    def clearest(self) -> Claim | None:
        """The clearest difference between a group's effect and that for everyone else."""
        return next(iter(self._report.clear("gap-change", versus=self.about.baseline, **self._keys)), None)

    def table(self, id: str) -> Table | None:
        about, baseline = self.about, self.about.baseline
        means = self._report.rows("mean", system=about.featured, **self._keys)
        columns = [
            column("n", shows="n"),
            column("Mean"),
            column("Gap to the rest", "gap", style="signed", mark=OWN),
            column(
                f"Difference from {baseline}", "mean-difference", versus=baseline, style="signed", mark=OWN
            ),
            column("Change in the gap", "gap-change", versus=baseline, style="signed", mark=OWN),
        ]
        return self._report.table(
            id,
            [mean for mean in means if mean.n],
            by=["group", "system"],
            columns=columns,
            same_digits=True,
            caption=f"{self._report.label(about.primary)} by group of {self.people}. A star marks what is "
            "clear after correction. Only the last column tests whether the effect differs between groups.",
        )
