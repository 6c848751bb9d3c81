"""Where one section's analysis writes its estimates and tests."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from recreport import stats
from recreport.results import NAN, Curve, Lookup, Measure, Outline, Results, Row, Test, Threat
from recreport.results.store import raw_key
from recreport.study import Study
from recreport.study.model import THREATS


@dataclass
class Findings(Lookup):
    """In every method, `keys` are any of system, versus, group and scenario."""

    section: str
    study: Study
    results: Results
    needs: Collection[str] | None = None
    """The other sections whose results this one may look up; None for any."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Names and flags for a plugin's template. A section with a page returns a dataclass instead."""

    def add(
        self,
        measure: str,
        statistic: str,
        estimate: stats.Estimate | float | None,
        n: int | None = None,
        /,
        **keys: str,
    ) -> Row:
        """Add a row of results.csv, from an estimate with its interval or from a bare number and its n."""
        if isinstance(estimate, stats.Estimate):
            numbers, n = (estimate.value, estimate.low, estimate.high), estimate.n
        else:
            numbers = (NAN if estimate is None else estimate, NAN, NAN)
        # Adding zero turns −0.0 into 0.0.
        value, low, high = (float(number) + 0.0 for number in numbers)
        row = Row(self.section, measure, statistic, value=value, low=low, high=high, n=n and int(n), **keys)
        self.results.rows.add(row)
        return row

    @overload
    def add_tested(self, measure: str, statistic: str, estimate: stats.Estimate, /, **keys: str) -> Row: ...

    @overload
    def add_tested(
        self, measure: str, statistic: str, estimate: stats.Estimate, /, *, null: float, **keys: str
    ) -> Row: ...

    def add_tested(
        self,
        measure: str,
        statistic: str,
        estimate: stats.Estimate,
        /,
        *,
        test: str = "",
        null: Any = 0.0,
        good: Any = "as-measure",
        companion: str = "",
        **keys: str,
    ) -> Row:
        """Add an estimate and its p-value, which together make a claim. Returns the latter, for `adjust`.

        `test` names the p-value's statistic, by default `STATISTIC-p`. `null` is the value that means no
        difference, and `good` is the `Direction` that is the good side of it. `companion` names a
        statistic whose claim must agree with this one.
        """
        row = self.add(measure, statistic, estimate, None, **keys)
        p = self.add(measure, test or f"{statistic}-p", estimate.p, estimate.n, **keys)
        caveat = estimate.caveat
        obstacle, remedy = (_as_clause(caveat.reason), caveat.remedy) if caveat else ("", "")
        self._record(p, Test(row.statistic, p.statistic, "", null, good, obstacle, remedy, companion))
        return p

    def adjust(self, family: Sequence[Row], name: str = "") -> None:
        """Correct one family of p-values, as further rows whose statistic ends in `-adjusted`.

        `name` says what the family's claims are about, and defaults to the section's name.
        """
        adjusted = stats.adjust([row.value for row in family], self.study.correction)
        for row, p in zip(family, adjusted.tolist(), strict=True):
            self.results.rows.add(row._replace(statistic=f"{row.statistic}-adjusted", value=p))
            if test := self.results.test_of(row):
                self._record(row, replace(test, family=name or self.section))

    def nominate(self, tests: Iterable[Row]) -> None:
        """Name the p-values of all the secondary claims from which page one might pick.

        They are corrected as one family, and only a claim that `is_headline` may then be stated there.
        Nominate every candidate, whatever its p-value: picking the clearest first would defeat that.
        """
        self.results.page_one |= {raw_key(test): test.value for test in tests}

    def threaten(self, threat: Threat) -> None:
        """Record a fault that could reverse some claims, with the study's reason if it accepts the fault."""
        assert threat.name in THREATS
        self.results.threats.append(replace(threat, accepted=self.study.accept.get(threat.name, "")))

    def offer(self, outline: Outline) -> None:
        """Tell the gates of further evidence, so that they know its baseline, groups and primary measure."""
        self.results.outlines.append(outline)
        # The first outline is the main evidence, which a proxy is only where there is nothing else.
        self.results.outlines.sort(key=lambda one: one.is_proxy)

    def claim_by(self, estimate: Row, p: Row, family: str) -> None:
        """Let a p-value that was computed and corrected in a way of its own decide an estimate's claim."""
        self._record(p, Test(estimate.statistic, p.statistic.removesuffix("-adjusted"), family))

    def _record(self, row: Row, test: Test) -> None:
        for statistic in test.estimate, test.p:
            self.results.tests[row._replace(statistic=statistic)[1:7]] = test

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
        """Add points for a figure or sparkline, with an optional band."""
        x, y, low, high = (np.asarray(points, float).tolist() for points in (x, y, low, high))
        self.results.curves.add(Curve(self.section, measure, statistic, x=x, y=y, low=low, high=high, **keys))

    def define(self, measures: Iterable[Measure]) -> None:
        """Give measures their labels and directions; those with a meaning appear under the methods."""
        self.results.measures.update({measure.name: measure for measure in measures})

    def skip(self, analysis: str, needs: str) -> None:
        """List an analysis as left out, with what would unlock it."""
        self.results.skipped[analysis] = needs

    def say_how_read(self, lines: Iterable[str]) -> None:
        """Add lines to the audit's list of how each input was read; see `inputs.describing`."""
        self.results.readings += [line for line in lines if line not in self.results.readings]

    def _check_needs(self, sections: Iterable[str]) -> None:
        if self.needs is not None and (undeclared := set(sections) - {self.section, *self.needs}):
            raise LookupError(f"the section '{self.section}' must list {sorted(undeclared)} in its `needs`")


def _as_clause(sentence: str) -> str:
    is_name = not sentence[1:2].islower() and sentence[1:2] != " "
    return (sentence if is_name else sentence[:1].lower() + sentence[1:]).removesuffix(".")
