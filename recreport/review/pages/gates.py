"""The release gates' verdicts."""

from dataclasses import dataclass
from enum import StrEnum

from recreport.render.numbers import Style, digits_for, interval_of, p_statement, value_of
from recreport.render.page import Page, display
from recreport.render.tables.model import Cell, Table
from recreport.render.text import group_name
from recreport.results import Row
from recreport.review.pages.slices import SlicesPage

_MOST_AT_A_GLANCE = 6


class Outcome(StrEnum):
    """From worst to best."""

    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"

    @property
    def rank(self) -> int:
        return list(Outcome).index(self)


@dataclass(frozen=True)
class GateResult:
    name: str
    verdict: Outcome
    needs: str
    """Its limits as printed, such as "≥ −0.01"."""
    limits: tuple[float | None, float | None]
    """The least and the most that it allows."""
    deciding: Row
    """The weakest of the results that the gate covers."""
    doubted_by: Row | None
    """The corrected p-value by which that result is unclear, although its interval is not."""
    obstacle: str
    """Why the gate cannot be decided, as a clause, where that is not just a wide interval."""
    covered: int
    """How many results the gate covers."""
    alike: int
    """How many of those have the gate's verdict."""


@dataclass(frozen=True)
class GateFacts:
    gates: list[GateResult]
    verdict: Outcome


class GatesPage(Page[GateFacts], section="gates"):
    def count(self, outcome: str) -> int:
        return sum(gate.verdict == outcome for gate in self.facts.gates)

    def name(self, gate: GateResult) -> str:
        return self.theme.renaming.in_prose(gate.name)

    @property
    def at_a_glance(self) -> list[GateResult]:
        """The gates that page one lists, the worst first."""
        return sorted(self.facts.gates, key=lambda gate: gate.verdict.rank)[:_MOST_AT_A_GLANCE]

    @property
    def harm(self) -> Row | None:
        """The loss in a slice of users that page one may state, where the gates pass all the same."""
        if not (facts := self.results.sections.get("slices")) or self.facts.verdict is not Outcome.PASS:
            return None
        slices = SlicesPage(self, facts)
        return slices.harm if slices.is_headline else None

    @property
    def obstacles(self) -> list[str]:
        obstacles = (gate.obstacle for gate in self.facts.gates if gate.obstacle)
        return list(dict.fromkeys(map(self.theme.renaming.in_prose, obstacles)))

    @display
    def verdicts(self) -> Table | None:
        lines = [
            [self.name(gate), self._verdict(gate), self._needs(gate), self._weakest(gate)]
            for gate in self.facts.gates
        ]
        caption = (
            f"A gate passes when the whole {self.level} interval of every result that it covers meets the "
            "need, and fails when one lies wholly outside it."
        )
        if any(gate.doubted_by for gate in self.facts.gates):
            caption += (
                " Where an adjusted p is shown, the difference is too uncertain to call once all the "
                "comparisons are allowed for, so its interval counts as reaching past no difference."
            )
        return self.text_table(
            "gates", ["Gate", "Verdict", "Needs", "Weakest result"], lines, caption=caption
        )

    def _verdict(self, gate: GateResult) -> str:
        return gate.verdict.capitalize() + f" in {gate.alike} of {gate.covered}" * (gate.covered > 1)

    def _needs(self, gate: GateResult) -> Cell:
        least, most = ("" if limit is None else limit for limit in gate.limits)
        return Cell.of(gate.needs, at_least=least, at_most=most)

    def _weakest(self, gate: GateResult) -> Cell:
        row = gate.deciding
        is_signed = any(word in row.statistic for word in ("difference", "gap", "change"))
        style: Style = (
            "change" if row.statistic.startswith("relative-") else "signed" if is_signed else "number"
        )
        digits = digits_for([row], style) + 1
        doubt = f"; adjusted {p_statement(gate.doubted_by)}" if gate.doubted_by else ""
        interval = interval_of(row, style, digits)
        text = f"{value_of(row, style, digits)} ({interval + doubt if interval else 'no interval'})"
        system = row.system if len(self.study.systems) > 2 else ""
        where = ", ".join(filter(None, [system, group_name(row.group), row.scenario]))
        details: dict[str, str | float] = {}
        if gate.doubted_by:
            details["adjusted p"] = gate.doubted_by.value
        if gate.covered > 1 and where:
            text, details["for"] = f"{text} for {where}", where
        return Cell(text, values=(row.value, row.low, row.high), details=tuple(details.items()))
