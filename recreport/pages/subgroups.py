"""The section on groups of users."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages import displays
from recreport.pages.gaps import GapChange, GapFinding
from recreport.pages.scorecard import group_lines
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.report import Tabs, html_only
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.render.text import grouping_and_level

_MOST_CURVES, _MOST_DOTS, _MOST_CHANGE_COLUMNS = 8, 30, 4
_DERIVED = {
    "activity": "activity (how many items a user has)",
    "mainstream": "mainstream taste (how popular a user’s items are)",
}


@dataclass(frozen=True)
class SubgroupFacts:
    planned: list[str]
    """The groupings that the study names, as against those derived from its training set."""
    worst: dict[str, dict[str, str]]
    """For each grouping and system, the label of the group that is served worst."""


class SubgroupsPage(Page[SubgroupFacts], section="subgroups"):
    @cached_property
    def finding(self) -> GapFinding:
        return GapFinding(self, self.facts.planned or list(self.study.groups))

    @cached_property
    def headline(self) -> GapFinding:
        return GapFinding(self, self.finding.groupings, on_page_one=True)

    @cached_property
    def derived(self) -> list[str]:
        return [name for name in self.study.groups if name not in self.facts.planned]

    @property
    def derived_in_words(self) -> list[str]:
        return [_DERIVED.get(name, name) for name in self.derived]

    @cached_property
    def exploratory_finding(self) -> GapFinding | None:
        return GapFinding(self, self.derived) if self.derived and self.facts.planned else None

    @cached_property
    def exploratory_setback(self) -> GapChange | None:
        """For page one: a gap that widens against an unnamed group that is behind already."""
        if not (self.derived and self.facts.planned):
            return None
        return GapFinding(self, self.derived, on_page_one=True).widening

    @cached_property
    def setback_in_section(self) -> GapChange | None:
        """The same, unless the section's own sentences state it already."""
        setback, finding = self.exploratory_setback, self.exploratory_finding
        if setback is None or finding is None:
            return None
        stated = [finding.change_of_gap, finding.setback] if finding.change_of_gap else [finding.other_change]
        return None if setback in stated else setback

    @property
    def cut_points(self) -> list[str]:
        """What each derived group holds, such as "least active quarter (up to 19)"."""
        return [
            f"{self.theme.renaming.groups[label]} ({label.partition('=')[2]})"
            for label in self.results.group_names
            if label.partition("=")[0] in _DERIVED
        ]

    def score_lines(self) -> list[ScoreLine]:
        return group_lines(self, self.study, self.finding.groupings)

    @display
    def by_grouping(self) -> Tabs:
        """The grouping that the finding is about comes first."""
        subject = self.finding.gap.group if self.finding.gap else None
        names = sorted(self.study.groups, key=lambda name: subject not in self.study.groups[name])
        pages = {
            name: [
                self._sparklines(name),
                html_only(self._ecdfs(name) if name == names[0] else None, *self._secondary_means(name)),
            ]
            for name in names
        }
        return Tabs(pages, printed=1)

    def _secondary_means(self, grouping: str) -> list[Table | None]:
        measures = self.study.metrics[1:] if grouping in self.finding.groupings else []
        return [
            displays.group_means_table(self, self.study, ["groups", grouping, measure], measure, grouping)
            for measure in measures
        ]

    def _sparklines(self, grouping: str) -> Table | None:
        study = self.study
        return displays.sparkline_table(
            self,
            study,
            ["groups", grouping],
            study.primary,
            f"{self.label(study.primary)} by {grouping}."
            + " The densities share their axes." * (not study.is_weighted),
            systems=study.featured,
            groups=study.groups[grouping],
            extremes=False,
        )

    def _ecdfs(self, grouping: str) -> Figure | None:
        study, groups = self.study, self.study.groups[grouping]
        if len(groups) > _MOST_CURVES or displays.is_share(self, study.primary):
            return None
        curves = self.curves(
            "ecdf-difference",
            measure=study.primary,
            group=groups,
            system=study.featured,
            versus=study.baseline,
        )
        return self.figure(
            "lines",
            ["group-differences", grouping],
            curves,
            series="group",
            panel="pair",
            x=f"Difference in {self.label(study.primary)}",
            y=f"Share of {study.unit}s",
            percent="y",
            x_marks=[0],
            height=1.5,
            caption=f"The share of each group whose difference from {study.baseline} is at most each value, "
            f"by {grouping}.",
            alt="Cumulative distributions of differences, one line for each group.",
        )

    @display
    def changes(self) -> Tabs:
        """In print, page one's scorecard shows the named groups' changes."""
        return html_only(self._changes())

    def _changes(self) -> Figure | None:
        study = self.study
        groups = study.labels([name for name in study.groups if " & " not in name])
        drawn = "each group" if len(groups) <= _MOST_DOTS else f"the first {_MOST_DOTS} groups"
        differences = self.rows(
            "mean-difference",
            measure=study.primary,
            group=groups[:_MOST_DOTS],
            system=study.featured,
            versus=study.baseline,
        )
        return self.figure(
            "dots",
            "group-changes",
            differences,
            series="pair",
            x=f"Mean difference in {self.label(study.primary)}",
            x_marks=[0],
            caption=f"The mean difference from {study.baseline} in {drawn}, with {self.level} intervals. "
            "Whether groups differ from each other is tested by the change in the gap, "
            "not by which intervals cross zero.",
            alt="Mean differences from the baseline with intervals, one line for each group.",
        )

    @display
    def gaps(self) -> Table | None:
        study, baseline = self.study, self.study.baseline
        columns = [column("n", shows="n"), column(f"Gap under {baseline}", style="signed", mark=OWN)]
        columns.append(column("Relative", "relative-gap", style="change"))
        columns += [
            column(
                f"Change under {name}", "gap-change", system=name, versus=baseline, style="signed", mark=OWN
            )
            for name in study.candidates[:_MOST_CHANGE_COLUMNS]
        ]
        caption = f"Each group’s mean {self.label(study.primary)} minus that of all other {study.unit}s"
        if study.candidates:
            caption += ", and how far each system changes that gap. "
            caption += (
                "A star marks a clear gap, or a change that is clear in both absolute and relative terms."
            )
        else:
            caption += ". A star marks a clear gap."
        gaps = self.rows("gap", measure=study.primary, group=study.labels(), system=baseline)
        by = {"grouping": "Grouping", "level": "Group"}
        return self.table("gaps", gaps, by=by, columns=columns, same_digits=True, caption=caption)

    @display
    def worst_groups(self) -> Table | None:
        measure = self.study.primary
        levels = {
            grouping: {system: grouping_and_level(group)[1] for system, group in groups.items()}
            for grouping, groups in self.facts.worst.items()
        }
        return self.table(
            "worst-groups",
            self.rows(
                "worst-group", measure=measure, group=self.finding.groupings, system=self.finding.systems
            ),
            by={"group": "Grouping", "system": "System"},
            columns=[
                column("Worst group", shows="text", texts=levels),
                # Its own interval is for whichever group truly is worst, and would contradict this group's.
                column("Its mean", shows="value"),
                column("Group utility", "group-utility"),
            ],
            same_digits=True,
            caption="The worst-served group, and positive-sum group utility: the geometric mean of the "
            f"groups’ mean {self.label(measure)}, weighted by size. Helping any group raises it; "
            "closing a gap by harming one never does.",
        )
