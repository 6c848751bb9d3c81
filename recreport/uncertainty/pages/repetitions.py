"""The section on repeated runs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from recreport.pages.comparisons import loses
from recreport.render.figures import Figure
from recreport.render.numbers import value_of
from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Cell, Table
from recreport.render.text import counted, group_name
from recreport.results import ANY, SOME, Claim, Row


@dataclass(frozen=True)
class RepetitionFacts:
    has_seeds: bool
    """Whether some split was trained on more than once."""


@dataclass(frozen=True)
class Leads:
    """In how many runs the best candidate is ahead of the baseline, in each respect that was counted."""

    overall: Row
    in_group: Row | None
    narrower_gap: Row | None
    group_loses: bool
    """Whether that group is worse off in the mean, whatever happens to its gap."""
    more_even: Row | None


class RepetitionsPage(Page[RepetitionFacts], section="repetitions"):
    @cached_property
    def runs(self) -> float:
        return self.require(measure="study", statistic="runs").value

    @property
    def noun(self) -> str:
        return "run" if self.facts.has_seeds else "repetition"

    @cached_property
    def _group(self) -> str:
        """The first of the headline groups, or "" if there is none."""
        return next((row.group for row in self.rows("mean-difference-leads", group=SOME)), "")

    @cached_property
    def leads(self) -> Leads | None:
        keys = {"system": self.study.lead, "versus": self.study.baseline}
        overall = self.row(None, measure=self.study.primary, statistic="mean-difference-leads", **keys)
        if overall is None:
            return None
        in_group = self.row(overall, group=self._group) if self._group else None
        return Leads(
            overall,
            in_group,
            self.row(overall, statistic="gap-narrower", group=self._group),
            in_group is not None and loses(self, in_group),
            next(iter(self.rows("gini-difference-leads", **keys)), None),
        )

    @cached_property
    def headline(self) -> Leads | None:
        """A count goes on page one only if the pooled claim behind it does."""
        if (leads := self.leads) is None:
            return None

        def if_headline(count: Row | None, statistic: str) -> Row | None:
            claim = self.claim(count, statistic=statistic) if count else None
            return count if claim and claim.is_headline else None

        return replace(
            leads,
            in_group=if_headline(leads.in_group, "mean-difference"),
            narrower_gap=if_headline(leads.narrower_gap, "gap-change"),
            more_even=if_headline(leads.more_even, "gini-difference"),
        )

    @cached_property
    def pooled(self) -> Claim | None:
        return self.claim(self.leads.overall, statistic="mean-difference") if self.leads else None

    def _variation(self, suffix: str) -> Row | None:
        """Of the best candidate's difference, or without one, of the baseline's mean."""
        if self.leads:
            return self.row(self.leads.overall, statistic=f"mean-difference-{suffix}")
        return self.row(measure=self.study.primary, statistic=f"mean-{suffix}", system=self.study.baseline)

    @property
    def run_sd(self) -> Row | None:
        return self._variation("run-sd")

    @property
    def split_share(self) -> Row | None:
        share = self._variation("split-share")
        return share if share and math.isfinite(share.value) else None

    @display
    def strips(self) -> Figure | None:
        panels = [
            ("mean", "", f"Mean {self.label(self.study.primary)}"),
            ("mean-difference", "", f"Difference from {self.study.baseline}"),
        ]
        if group := self._group:
            panels.append(("mean-difference", group, f"Difference, {self.brief(group)}"))
            panels.append(("gap-change", group, f"Gap change, {self.brief(group)}"))
        panels += [("gini", "", "Gini of exposure"), ("gini-difference", "", "Difference in Gini")]
        curves = [
            curve._replace(scenario=heading)
            for statistic, group, heading in panels
            for curve in self.curves(f"{statistic}-by-run", group=group, system=self.study.featured)
        ]
        return self.figure(
            "strips",
            "repetitions",
            curves,
            panel="scenario",
            caption=f"One dot for each of the {counted(self.runs, self.noun)}.",
            alt="Means, differences, gaps and exposure in every run, one strip of dots for each system.",
        )

    @display
    def lead_counts(self) -> Table | None:
        is_directed = self.is_directed(self.study.primary)
        outcomes = {
            "mean-difference-leads": "Better mean" if is_directed else "Higher mean",
            "gap-change-leads": f"Larger {'gain' if is_directed else 'rise'} than the rest",
            "gap-narrower": "Narrower gap to the rest",
            "gini-difference-leads": "More even exposure",
        }
        lines = [
            [
                system,
                outcome,
                group_name(row.group) or "All",
                Cell(
                    f"{value_of(row, 'count')} of {row.n:,}",
                    values=(row.value,),
                    details=(("in all", row.n or 0),),
                ),
            ]
            for system in self.study.candidates
            for statistic, outcome in outcomes.items()
            for row in self.rows(statistic, system=system, group=ANY)
        ]
        return self.text_table(
            "leads",
            ["System", "Outcome", "Group", f"{self.noun.capitalize()}s"],
            lines,
            text_columns=3,
            caption=f"In how many {self.noun}s each system {'does better' if is_directed else 'is higher'} "
            f"than {self.study.baseline}.",
        )

    @display
    def variances(self) -> list[Table | None]:
        return [
            self._variance("mean", "system", "mean"),
            self._variance("mean-difference", "pair", "difference"),
        ]

    def _variance(self, statistic: str, by: str, subject: str) -> Table | None:
        return self.table(
            ["run-variance", statistic],
            self.rows(f"{statistic}-run-sd", system=self.study.featured),
            by=[by],
            columns=[
                column(f"SD over {self.noun}s"),
                column("SD of splits", f"{statistic}-split-sd"),
                column("SD of seeds", f"{statistic}-seed-sd"),
                column("Variance due to the split", f"{statistic}-split-share", style="percent", digits=0),
            ],
            same_digits=True,
            caption=f"How much each {subject} in {self.label(self.study.primary)} "
            f"varies between {self.noun}s.",
        )
