"""How a page sets scores beside their controls."""

from collections.abc import Sequence
from dataclasses import dataclass

from recreport.explanations.data import CONSTANT, SAME_ITEM, SHUFFLED
from recreport.render.report import Report
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Claim, Lookup, Outline, Row

_HEADERS = {
    SHUFFLED: ("Others’", "Gain on others"),
    CONSTANT: ("Constant", "Gain on constant"),
    SAME_ITEM: ("Same item", "Gain on same"),
}


@dataclass(frozen=True)
class Gain:
    """A control's score, and the claim that the system's differs from it."""

    control: Row
    claim: Claim


@dataclass(frozen=True)
class ControlFinding:
    """One system's score on one measure, against each control that it has."""

    score: Row
    shuffled: Gain | None
    constant: Gain | None
    same_item: Gain | None

    @property
    def beats_controls(self) -> bool:
        """Whether it is clearly better than both someone else's explanation and the constant one."""
        gains = self.shuffled, self.constant
        return all(gain and gain.claim.is_clear and gain.claim.is_favourable for gain in gains)


def control_finding(results: Lookup, score: Row) -> ControlFinding:
    """Return how a system's mean or pooled score compares with its controls."""

    def gain(name: str) -> Gain | None:
        control = results.row(score, statistic="control", versus=name)
        claim = results.claim(score, statistic="control-difference", versus=name)
        return Gain(control, claim) if control and claim else None

    return ControlFinding(score, gain(SHUFFLED), gain(CONSTANT), gain(SAME_ITEM))


def controlled_scores(results: Lookup, measures: Sequence[str], systems: Sequence[str]) -> list[Row]:
    """Return these systems' scores on those of the measures that have a control."""
    return [
        score
        for measure in measures
        for system in systems
        if results.rows("control", measure=measure, system=system)
        for score in results.rows(["mean", "corpus"], measure=measure, system=system)
    ]


def leading_controlled_scores(results: Lookup, about: Outline) -> list[Row]:
    """Return every system's score on the primary measure or, if that has no control, on one that has."""
    scores = controlled_scores(
        results, list(dict.fromkeys([about.primary, "rouge-l", "feature-f1"])), about.systems
    )
    return [score for score in scores if score.measure == scores[0].measure]


@dataclass(frozen=True)
class Standing:
    """The systems that beat the same controls on a measure."""

    measure: str
    systems: list[str]
    beaten: tuple[str, ...]
    """The names of the `ControlFinding`'s gains that are clear enough for page one."""


def standings(results: Lookup, scores: Sequence[Row]) -> list[Standing]:
    """Return the systems of one measure's scores by the controls that they beat, with the most first."""
    systems: dict[tuple[str, ...], list[str]] = {}
    for score in scores:
        finding = control_finding(results, score)
        gains = {"shuffled": finding.shuffled, "constant": finding.constant, "same_item": finding.same_item}
        beaten = (
            name
            for name, gain in gains.items()
            if gain and gain.claim.is_headline and gain.claim.is_favourable
        )
        systems.setdefault(tuple(beaten), []).append(score.system)
    return [
        Standing(scores[0].measure, systems[beaten], beaten)
        for beaten in sorted(systems, key=len, reverse=True)
    ]


def controls_table(report: Report, id: str, scores: Sequence[Row], with_key: bool = True) -> Table | None:
    """Return a line for each score, with each control's score and the difference from that."""
    columns = [column("Own", shows="value", digits=3)]
    for name, (header, gain) in _HEADERS.items():
        columns.append(column(header, "control", versus=name, shows="value", digits=3))
        columns.append(column(gain, "control-difference", versus=name, style="signed", mark=OWN, digits=3))
    caption = "Further scores beside their controls."
    if with_key:
        caption = (
            "Each score beside those of explanations that were not written for the pair: other users’, "
            "and the system’s most typical one given to everyone. A gain is the own score less the "
            f"control’s, with its {report.level} interval, and a star marks a clear one."
        )
        if report.rows("control", versus=SAME_ITEM):
            caption += " “Same item” is another user’s explanation of the item, on the pairs that have one."
    by = ["measure", "system"] if len({score.system for score in scores}) > 1 else ["measure"]
    return report.table(id, scores, by=by, columns=columns, caption=caption)
