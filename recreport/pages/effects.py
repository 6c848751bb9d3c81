"""What a study of people found: the verdicts on its systems, and whether they hold for every group."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from recreport.pages.comparisons import Comparison, Tally, compare, tally
from recreport.render.numbers import digits_for
from recreport.render.report import Report
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Claim, Outline, Row, Verdict

LESSER = "lesser"
"""In place of a verdict: clear within its own family, but not among all of page one's secondary claims."""


def extreme_of(report: Report, measure: str) -> str:
    """Return the word for a measure's most favourable mean. Unlike "best", it claims no clear difference."""
    return "lowest" if report.results.measures[measure].higher_is_better is False else "highest"


class Effects:
    """Each candidate against the baseline, for the macros `verdicts` and `other_measures`."""

    def __init__(
        self, report: Report, about: Outline, others: Sequence[str] | None = None, on_page_one: bool = False
    ) -> None:
        """`others` are the measures to report besides the primary one, by default all of the outline's."""
        self._report, self.about = report, about
        self._others = about.metrics[1:] if others is None else others
        self._on_page_one = on_page_one
        self.is_secondary = on_page_one and about.primary != report.results.main_measure
        self.extreme = extreme_of(report, about.primary)

    @property
    def for_page_one(self) -> "Effects":
        """The same effects, of which a secondary one is clear only if it is a headline."""
        return Effects(self._report, self.about, self._others, on_page_one=True)

    def may_state(self, claim: Claim) -> bool:
        """Return whether a claim on the primary measure may be called clear here."""
        return claim.is_headline if self.is_secondary else claim.is_clear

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
        counted = tally(self._report, self.about, self.about.primary)
        stated = {one.system for one in self.comparisons if one.claim and self.may_state(one.claim)}
        return replace(
            counted,
            ahead=[system for system in counted.ahead if system in stated],
            behind=[system for system in counted.behind if system in stated],
            unclear=counted.unclear + [one for one in counted.ahead + counted.behind if one not in stated],
        )

    @cached_property
    def on_other_measures(self) -> dict[str, list[str]]:
        """The labels of the other measures under the leading candidate's verdict, the clearest first."""
        about = self.about
        claims = self._report.claims(
            "mean-difference", measure=self._others, system=about.candidates[:1], versus=about.baseline
        )
        claims.sort(key=lambda claim: claim.p if claim.is_clear else 1)
        labels: dict[str, list[str]] = {outcome: [] for outcome in (*Verdict, LESSER)}
        for claim in claims:
            is_lesser = self._on_page_one and claim.is_clear and not claim.is_headline
            labels[LESSER if is_lesser else claim.verdict].append(self._report.label(claim.estimate.measure))
        return {outcome: members for outcome, members in labels.items() if members}


class GroupEffects:
    """Whether the effect on the primary measure depends on the group, for the macro `group_effects`."""

    def __init__(self, report: Report, about: Outline, people: str) -> None:
        """`people` is what the groups hold, such as "raters"."""
        self._report, self.about, self.people = report, about, people
        self._keys = {"measure": [about.primary], "group": about.labels()}
        self.is_directed = report.is_directed(about.primary)

    @cached_property
    def _changes(self) -> list[Claim]:
        return self._report.claims("gap-change", versus=self.about.baseline, **self._keys)

    @property
    def were_compared(self) -> bool:
        return any(change.verdict is not Verdict.CANNOT_TELL for change in self._changes)

    @property
    def obstacle(self) -> str:
        """Why some group's effect cannot be set against the rest's, as a clause, if a reason is known."""
        return next((change.reason for change in self._changes if change.obstacle or change.threats), "")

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
