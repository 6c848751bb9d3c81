"""What the quantitative sections share: the leading comparison, the gaps between groups, and their tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from recreport.pages import displays
from recreport.pages.comparisons import Comparison, compare
from recreport.pages.effects import extreme_of
from recreport.render.page import Page
from recreport.render.report import Report
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Claim, Outline, Row

GROW_WITH_SIZE = ("usr", "fcr")
"""Measures that depend on the number of explanations, so that sets of unequal size cannot be compared."""


@dataclass(frozen=True, kw_only=True)
class ScoreFacts:
    """What a section measured."""

    about: Outline = field(default_factory=Outline)
    """Its `metrics` are the measures with a value for each explanation, list or recommendation."""
    pooled: list[str] = field(default_factory=list)
    """The measures of a whole set of explanations, such as BLEU."""
    spread: list[str] = field(default_factory=list)
    """The measures whose distributions were stored."""


@dataclass(frozen=True)
class Contest:
    """The best candidate against the baseline, on the primary measure."""

    comparison: Comparison
    system_count: int
    """The baseline and the systems that could be compared with it."""
    baseline_is_first: bool
    """Whether the baseline's mean is the most favourable, clearly or not."""
    extreme: str
    """Which mean is the most favourable: the "highest" or the "lowest"."""

    @property
    def has_rivals(self) -> bool:
        return self.system_count > 2


Facts = TypeVar("Facts", bound=ScoreFacts)


def noun(report: Report, measure: str) -> str:
    """Return a measure's label as it stands inside a sentence: "necessity", but "ROUGE-L"."""
    label = report.label(measure)
    return label.lower() if label.isalpha() and label.istitle() else label


class ScoresPage(Page[Facts]):
    """The methods make the tables that a subclass offers as its displays."""

    @property
    def about(self) -> Outline:
        return self.facts.about

    @property
    def is_appendix(self) -> bool:
        """Beside a ranking study, explanations get a brief appendix. The rest is still in results.csv."""
        return bool(self.study.systems)

    @property
    def is_main(self) -> bool:
        """Whether its primary measure is the whole study's."""
        return bool(self.about.primary) and self.results.main_measure == self.about.primary

    @property
    def primary_noun(self) -> str:
        return noun(self, self.about.primary)

    @cached_property
    def contest(self) -> Contest | None:
        """None where no system can be compared with the baseline."""
        about = self.about
        comparisons = [compare(self, about, system, about.primary) for system in about.candidates]
        if not (compared := [comparison for comparison in comparisons if comparison.claim]):
            return None
        extreme = extreme_of(self, about.primary)
        return Contest(compared[0], len(compared) + 1, about.ranked[0] == about.baseline, extreme)

    @property
    def best_mean(self) -> Row | None:
        return self.best(self.rows("mean", measure=[self.about.primary]))

    @cached_property
    def gap(self) -> Row | None:
        """The clearest gap under the baseline or the best candidate, preferring a group that is behind."""
        clear = self._clear_gaps([self.about.baseline, *self.about.candidates[:1]])
        return min(clear, key=lambda claim: claim.is_favourable).estimate if clear else None

    @property
    def systems_with_gaps(self) -> list[str]:
        """Those of the baseline and the best candidate whose gaps between groups were estimated."""
        about = self.about
        systems = [about.baseline, *about.candidates[:1]]
        gaps = self.rows("gap", measure=[about.primary], group=about.labels(), system=systems)
        return list(dict.fromkeys(gap.system for gap in gaps))

    def _clear_gaps(self, systems: Sequence[str]) -> list[Claim]:
        return self.clear("gap", measure=[self.about.primary], group=self.about.labels(), system=systems)

    def statistic_of(self, measure: str) -> str:
        """Return the statistic that holds a measure's value for a system."""
        return "corpus" if measure in self.facts.pooled else "mean"

    def system_lines(self, measures: Sequence[str]) -> list[Row]:
        """Return one row for each system that has any of these measures, to head its line in a table."""
        return [
            row
            for system in self.about.systems
            for row in self.rows(["mean", "corpus"], measure=measures, system=system)[:1]
        ]

    def overview_table(
        self,
        id: str,
        measures: Sequence[str],
        caption: str,
        *,
        percent: Collection[str] = (),
        with_key: bool = False,
    ) -> Table | None:
        """Return a line for each system, with those of `measures` that the section has side by side."""
        about = self.about
        measures = [name for name in measures if name in (*about.metrics, *self.facts.pooled)]
        columns = [
            column(
                self.label(name),
                self.statistic_of(name),
                measure=name,
                best=self._is_comparable(name),
                style="percent" if name in percent else "number",
                mark={"statistic": "t-test-p", "versus": about.baseline},
            )
            for name in measures
        ]
        lines = self.system_lines(measures)
        if with_key and not self.is_appendix:
            caption += f" {displays.interval_key(self)}"
        if with_key and len(lines) > 1:
            caption += " The most favourable value in each column is bold."
        caption += displays.star_key(self, about.baseline, lines, columns)
        return self.table(id, lines, by=["system"], columns=columns, caption=caption)

    def _is_comparable(self, measure: str) -> bool:
        sizes = {row.n for row in self.rows("corpus", measure=measure)}
        return measure not in GROW_WITH_SIZE or len(sizes) <= 1

    def spread_table(self) -> Table | None:
        """Return the distribution of the first measure that has one."""
        if not self.facts.spread:
            return None
        measure = self.facts.spread[0]
        caption = f"{self.label(measure)} over {self.about.unit}s. {displays.sparkline_key(self)}"
        return displays.sparkline_table(self, self.about, [self.section, "spread"], measure, caption)

    def distributions_table(self, id: str, measures: Sequence[str], caption: str) -> Table | None:
        """Return each system's distribution of each of these measures."""
        means = [
            mean for name in measures for mean in self.rows("mean", measure=name, system=self.about.systems)
        ]
        columns = [column("n", shows="n"), column("Mean"), column("Density", shows="sparkline")]
        for level in displays.percentiles(self):
            columns.append(
                column("Median", "median") if level == 50 else column(f"{level:g}%", f"p{level:g}")
            )
        columns.append(column("SD", "sd"))
        return self.table(
            id, means, by=["measure", "system"], columns=columns, same_digits=True, caption=caption
        )

    def tests_table(self, measures: Sequence[str], controls: Sequence[str] = ()) -> Table | None:
        """Return the tests of these measures, between the systems and against any `controls`."""
        versus = [*self.about.systems, *controls]
        differences = [
            row
            for measure in measures
            for row in self.rows(["mean-difference", "corpus-difference"], measure=measure, versus=versus)
            if row.n
        ]
        correction = "with no correction" if self.study.correction == "none" else "after correction"
        caption = (
            f"Paired tests, as p-values {correction}. The test of the mean decides, "
            f"and is the only one for a pooled measure{' or a control' if controls else ''}."
        )
        return displays.tests_table(self, [self.section, "tests"], differences, caption)

    def group_means_table(self) -> Table | None:
        """Return a line for each group, if any of them stands out."""
        about = self.about
        if not self._clear_gaps(about.featured):
            return None
        first_means: dict[str, Row] = {}
        for mean in self.rows("mean", measure=about.primary, group=about.labels(), system=about.featured):
            first_means.setdefault(mean.group, mean)
        columns = [column(system, system=system, mark={"statistic": "gap"}) for system in about.featured]
        return self.table(
            [self.section, "groups"],
            list(first_means.values()),
            by=["group"],
            columns=[column("n", shows="n"), *columns],
            same_digits=True,
            caption=f"Mean {self.label(about.primary)} in each group, over the {about.unit}s that all "
            "systems share. A star marks a group that clearly differs from the rest.",
        )
