"""Run every section's analysis, and collect what each finds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recreport import stats
from recreport.evidence.gathering import Evidence
from recreport.features import import_everywhere
from recreport.results import NAN, Curve, Measure, Results, Row
from recreport.study import Study
from recreport.support.progress import Ticker


@dataclass
class Findings:
    """Where one section's analysis writes. `keys` are any of system, versus, group and scenario."""

    section: str
    study: Study
    results: Results
    """Everything found so far, by this section and by those that ran before it."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Names and flags for the template. Each number that it states must be a row instead."""

    def add(
        self,
        measure: str,
        statistic: str,
        found: stats.Estimate | float | None,
        n: int | None = None,
        /,
        **keys: str,
    ) -> Row:
        if isinstance(found, stats.Estimate):
            numbers, n = (found.value, found.low, found.high), found.n
        else:
            numbers = (NAN if found is None else found, NAN, NAN)
        # Adding zero turns −0.0 into 0.0.
        value, low, high = (float(number) + 0.0 for number in numbers)
        row = Row(self.section, measure, statistic, value=value, low=low, high=high, n=n and int(n), **keys)
        self.results.rows.add(row)
        return row

    def add_tested(
        self, measure: str, statistic: str, found: stats.Estimate, /, *, test: str = "", **keys: str
    ) -> Row:
        """Add an estimate and its p-value, by default as `STATISTIC-p`. Returns the latter, for `adjust`."""
        self.add(measure, statistic, found, None, **keys)
        return self.add(measure, test or f"{statistic}-p", found.p, found.n, **keys)

    def adjust(self, family: Sequence[Row]) -> None:
        """Correct one family of p-values, as further rows whose statistic ends in `-adjusted`."""
        adjusted = stats.adjust([row.value for row in family], self.study.correction)
        for row, p in zip(family, adjusted.tolist(), strict=True):
            self.results.rows.add(row._replace(statistic=f"{row.statistic}-adjusted", value=p))

    def curve(
        self,
        measure: str,
        statistic: str,
        x: ArrayLike,
        y: ArrayLike,
        low: ArrayLike = (),
        high: ArrayLike = (),
        **keys: str,
    ) -> None:
        x, y, low, high = (np.asarray(points, float).tolist() for points in (x, y, low, high))
        self.results.curves.add(Curve(self.section, measure, statistic, x=x, y=y, low=low, high=high, **keys))

    def define(self, measures: Iterable[Measure]) -> None:
        """Give measures their labels and directions; those with a meaning appear under the methods."""
        self.results.measures.update({measure.name: measure for measure in measures})

    def skip(self, analysis: str, needs: str) -> None:
        """List an analysis as left out, with what would unlock it."""
        self.results.skipped[analysis] = needs


Analysis = Callable[[Evidence, Findings], None]
_SECTIONS: dict[str, tuple[int, int, Analysis]] = {}


def section(name: str, position: int, runs_at: int | None = None) -> Callable[[Analysis], Analysis]:
    """Register an analysis, whose template is `sections/NAME.md.j2`. One that finds nothing is left out.

    Sections are read in order of `position` and computed in order of `runs_at`, by default the same.
    """

    def register(analysis: Analysis) -> Analysis:
        _SECTIONS[name] = (position, position if runs_at is None else runs_at, analysis)
        return analysis

    return register


def analyse(evidence: Evidence, only: Sequence[str] | None = None) -> Results:
    """Run every analysis that the evidence allows, or only the named ones and the summary's."""
    import_everywhere("analyses")
    results, ticker = Results(), Ticker()
    for name in sorted(_SECTIONS, key=lambda name: (_SECTIONS[name][1], name)):
        if only is None or name in (*only, "summary") or name.endswith("-privacy"):
            findings, before = Findings(name, evidence.study, results), len(results.rows)
            _SECTIONS[name][2](evidence, findings)
            if findings.facts or len(results.rows) > before:
                results.sections[name] = findings.facts
            ticker.say(f"computed the section '{name}'")
    results.sections = dict(
        sorted(results.sections.items(), key=lambda entry: (_SECTIONS[entry[0]][0], entry[0]))
    )
    return results
