"""The tables that go in a paper: the main table, the data sets' sizes, ablations, and a sensitivity plot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from recreport.pages.proposed import with_strongest
from recreport.render.figures import Figure
from recreport.render.numbers import UNDEFINED, digits_for, show
from recreport.render.page import Page, display
from recreport.render.report import Report, Tabs, html_only
from recreport.render.tables.columns import column
from recreport.render.tables.model import Cell, Table
from recreport.render.tables.pieces import in_pieces
from recreport.results import SOME, Claim, Curve, Row

DATASET = "dataset"
"""The measure that a data set's sizes are under."""
_MOST_LINES = 48
"""Past this, each measure gets a table of its own."""


@dataclass(frozen=True)
class MainTableFacts:
    systems: list[str]
    """In the author's order, without the proposed system's variants."""
    proposed: str
    ablations: list[str]
    sensitivity: dict[str, dict[str, str]]
    digits: int | None
    spread: bool


class MainTablePage(Page[MainTableFacts], section="main-table"):
    @cached_property
    def _reports(self) -> dict[str, Report]:
        return self.by_dataset or {"": self}

    @cached_property
    def _measures(self) -> list[str]:
        return self.results.outline_of(self.results.main_measure).metrics

    @cached_property
    def _tables(self) -> list[list[Table]]:
        """The main table, and then those of any measures that it has no room for."""
        measures = self._measures
        if len(measures) * len(self._reports) <= _MOST_LINES:
            return [self._main("main", measures)]
        return [
            self._main("main" if at == 0 else f"main-metric-{at + 1}", [one])
            for at, one in enumerate(measures)
        ]

    @display
    def main(self) -> list[Table]:
        return self._tables[0]

    @display
    def further(self) -> Tabs | None:
        further = [table for tables in self._tables[1:] for table in tables]
        return html_only(*further) if further else None

    def _main(self, id: str, measures: Sequence[str]) -> list[Table]:
        systems, proposed = self.facts.systems, self.facts.proposed
        has_tests = any(report.study.baseline for report in self._reports.values())
        lines = []
        for names, report, measure in self._cases(measures):
            cells = self._means(report, measure, systems)
            if proposed:
                improvement = self._improvement(report, measure)
                at = systems.index(proposed)
                cells[at] = replace(cells[at], marked=improvement.marked and cells[at].strong)
                cells.append(improvement)
            else:
                claims = (_claim(report, measure, system, report.study.baseline) for system in systems)
                cells = [
                    replace(cell, marked=_is_clear(claim)) for cell, claim in zip(cells, claims, strict=True)
                ]
            lines.append(names + cells)
        caption = f"Mean {self.label(measures[0])}" if len(measures) == 1 else "Means"
        caption += f"{self._spread_key}.{self._bold_key(measures, ', and the second is underlined')}"
        is_directed = all(map(self.is_directed, measures))
        if proposed:
            name = self.label(proposed)
            if is_directed:
                caption += f" Improv. is how much better {name} is than the strongest baseline."
            elif any(map(self.is_directed, measures)):
                caption += (
                    f" Change is {name}’s gain on the strongest baseline or, where a metric has no known "
                    "direction, how far it lies above the highest."
                )
            else:
                caption += f" Change is how far {name} lies above the highest baseline."
            caption += (
                " A star marks a clear difference, allowing for that baseline having been picked." * has_tests
            )
        elif has_tests:
            baselines = {report.study.baseline for report in self._reports.values()}
            versus = self.label(baselines.pop()) if len(baselines) == 1 else "the data set’s baseline"
            caption += f" A star marks a clear difference from {versus}."
        caption += _dash_key(lines)
        header = [
            *self._name_headers,
            *map(self.label, systems),
            *["Improv." if is_directed else "Change"] * bool(proposed),
        ]
        return in_pieces(Table(id, caption, header, lines, len(self._name_headers))) if lines else []

    def _bold_key(self, measures: Sequence[str], more: str = "") -> str:
        """Return the caption's sentence on bold type, which only measures with a direction get."""
        directed = [self.is_directed(measure) for measure in measures]
        rows = "each row" if all(directed) else "each row whose metric has a known direction"
        return f" The best in {rows} is bold{more}." * any(directed)

    @property
    def _name_headers(self) -> list[str]:
        return ["Data set"] * bool(self.by_dataset) + ["Metric"]

    @property
    def _spread_key(self) -> str:
        has_spread = self.facts.spread and any(
            report.rows("sd-over-runs") for report in self._reports.values()
        )
        return " ± their standard deviation over runs" * has_spread

    def _cases(self, measures: Sequence[str]) -> Iterator[tuple[list[Cell], Report, str]]:
        """For each line: the cells that name it, its data set's results and its measure."""
        for name, report in self._reports.items():
            for measure in measures:
                if report.rows("mean", measure=measure):
                    yield [Cell(self.label(name))] * bool(name) + [Cell(self.label(measure))], report, measure

    def _digits(self, measure: str) -> int:
        """The same for a measure on every data set, and for all measures that lie between 0 and 1."""
        if self.facts.digits is not None:
            return self.facts.digits
        shares = [name for name in self._measures if tuple(self.results.measures[name].bounds) == (0, 1)]
        alike = shares if measure in shares else [measure]
        return digits_for(
            row for report in self._reports.values() for row in report.rows("mean", measure=alike)
        )

    def _means(self, report: Report, measure: str, systems: Sequence[str]) -> list[Cell]:
        digits, sign = self._digits(measure), self.results.measures[measure].sign
        rows = [_mean(report, measure, system) for system in systems]
        # Means that print alike share a place, or the table would seem to contradict itself.
        places = sorted({sign * round(row.value, digits) for row in rows if row}, reverse=True)
        has_places = (
            len(places) > 1 and self.is_directed(measure) and not _any_spoilt(report, measure, systems)
        )
        cells = []
        for row in rows:
            if row is None:
                cells.append(Cell(UNDEFINED))
                continue
            spread = report.row(row, statistic="sd-over-runs") if self.facts.spread else None
            text: str = show(row.value, digits=digits)
            text += f"±{show(spread.value, digits=digits)}" if spread and spread.value else ""
            place = places.index(sign * round(row.value, digits)) if has_places else None
            details = (("sd", spread.value),) if spread else ()
            cell = Cell(text, values=(row.value,), details=details)
            cells.append(replace(cell, strong=place == 0, underlined=place == 1))
        return cells

    def _improvement(self, report: Report, measure: str) -> Cell:
        """Positive where the proposed system is better, even on a measure for which lower is."""
        proposed, sign = self.facts.proposed, self.results.measures[measure].sign
        rivals = (_mean(report, measure, system) for system in self.facts.systems if system != proposed)
        own, best = _mean(report, measure, proposed), report.best(filter(None, rivals))
        comparison = with_strongest(report, proposed, measure)
        claim = comparison.claim if comparison else None
        return _change(own, None if _any_spoilt(report, measure, self.facts.systems) else best, claim, sign)

    @display
    def ablations(self) -> list[Table]:
        full, variants = self.facts.proposed, self.facts.ablations
        measures = self._measures if len(self._tables) == 1 else self._measures[:1]
        lines = []
        for names, report, measure in self._cases(measures) if variants else ():
            means = self._means(report, measure, [full, *variants])
            line = [*names, replace(means[0], underlined=False)]
            for variant, mean in zip(variants, means[1:], strict=True):
                pair = _mean(report, measure, variant), _mean(report, measure, full)
                line += [
                    replace(mean, underlined=False),
                    _change(*pair, _claim(report, measure, variant, full)),
                ]
            lines.append(line)
        header = [*self._name_headers, self.label(full)]
        header += [title for name in map(self.label, variants) for title in (name, f"vs {self.label(full)}")]
        caption = (
            f"Ablations: means{self._spread_key}, and each one’s change from the full model, "
            f"{self.label(full)}.{self._bold_key(measures)} A star marks a clear change.{_dash_key(lines)}"
        )
        return (
            in_pieces(Table("ablations", caption, header, lines, len(self._name_headers)), 2) if lines else []
        )

    @display
    def sizes(self) -> Table | None:
        rows = self.rows("users", measure=DATASET, scenario=SOME if self.by_dataset else "")
        columns = [
            column("Users", style="count"),
            column("Items", "items", style="count"),
            column("Interactions", "interactions", style="count"),
            column("Density", "density", style="percent", digits=3),
        ]
        caption = (
            "The size of the data before it was split. Where a study gives its own split, this counts the "
            "distinct training pairs and relevant test pairs."
        )
        by = {"scenario": "Data set"} if self.by_dataset else {}
        table = self.table("datasets", rows, by=by, columns=columns, caption=caption)
        if table is None or not by:
            return table
        names = (self.label(self.results.part_scenarios[row.scenario][0]) for row in rows)
        return replace(
            table, lines=[[Cell(name), *line[1:]] for name, line in zip(names, table.lines, strict=True)]
        )

    @display
    def sensitivity(self) -> list[Figure | None]:
        return [
            self._sensitivity(parameter, systems) for parameter, systems in self.facts.sensitivity.items()
        ]

    def _sensitivity(self, parameter: str, systems: dict[str, str]) -> Figure | None:
        measure, curves = self._measures[0], []
        for name, report in self._reports.items():
            means = enumerate(_mean(report, measure, system) for system in systems.values())
            if points := [(place, row.value, row.low, row.high) for place, row in means if row]:
                x, y, low, high = zip(*points, strict=True)
                # Each data set has a scale of its own, which the figure gives to each distinct statistic.
                curves.append(Curve("", measure, name, "", "", "", self.label(name), x, y, low, high))
        return self.figure(
            "lines",
            ["sensitivity", parameter],
            curves,
            x=parameter,
            y=self.label(measure),
            panel="scenario",
            markers=True,
            share="x",
            x_names=list(systems),
            height=1.6,
            caption=f"Mean {self.label(measure)} at each value of {parameter}, with its {self.level} "
            "interval. The values are evenly spaced, in the study’s order.",
            alt=f"The mean and its interval against {parameter}.",
        )


def _dash_key(lines: Sequence[Sequence[Cell]]) -> str:
    has_dash = any(cell.text == UNDEFINED for line in lines for cell in line)
    return " A dash means that there is no result." * has_dash


def _mean(report: Report, measure: str, system: str) -> Row | None:
    row = report.row(measure=measure, statistic="mean", system=system)
    return row if row and not (math.isnan(row.value) or report.results.is_spoilt(row)) else None


def _any_spoilt(report: Report, measure: str, systems: Sequence[str]) -> bool:
    """Whether a mean is withheld that might be the best."""
    return any(map(report.results.is_spoilt, report.rows("mean", measure=measure, system=list(systems))))


def _claim(report: Report, measure: str, system: str, versus: str) -> Claim | None:
    return report.claim(measure=measure, statistic="mean-difference", system=system, versus=versus)


def _is_clear(claim: Claim | None) -> bool:
    return claim is not None and claim.is_clear


def _change(own: Row | None, other: Row | None, claim: Claim | None, sign: int = 1) -> Cell:
    """The relative change between the two means that the line prints."""
    if own is None or other is None or not other.value > 0:
        return Cell(UNDEFINED)
    change = own.value / other.value - 1
    # Where some scores are blank, the test is on other users than the means, and may point the other way.
    is_marked = claim is not None and claim.is_clear and claim.is_higher == (change > 0)
    return Cell(show(sign * change, "change", 1), marked=is_marked, values=(sign * change,))
