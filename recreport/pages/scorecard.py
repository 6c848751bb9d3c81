"""The scorecard's lines for observations of any kind: the leading candidate on each measure and group."""

from collections.abc import Sequence
from dataclasses import replace

from recreport.pages.changes import bounded, percent_digits
from recreport.render.numbers import digits_for
from recreport.render.report import Report
from recreport.render.scorecard import ScoreLine
from recreport.render.text import group_name
from recreport.results import Claim, Outline, Verdict

MOST_MEASURES, MOST_GROUPS = 6, 10


def measure_lines(report: Report, about: Outline, measures: Sequence[str] | None = None) -> list[ScoreLine]:
    """A line for each measure, by default the outline's. Only the study's main evidence gets any."""
    if not about.lead or about.primary != report.results.main_measure:
        return []
    claims = _claims(report, about, about.metrics if measures is None else measures, [""])
    listed = claims[:1] + _worst_first(claims[1:], MOST_MEASURES - 1)
    is_pooled = about == report.study and report.row(measure="study", statistic="periods")
    block = ("All periods pooled" if is_pooled else "Overall") + _cut(len(listed), len(claims))
    return [
        score_line(
            report,
            block,
            report.label(claim.estimate.measure),
            claim,
            claim.estimate.measure == about.primary,
        )
        for claim in listed
    ]


def group_lines(report: Report, about: Outline, groupings: Sequence[str]) -> list[ScoreLine]:
    """A line for each group of these groupings, on the primary measure."""
    if not about.lead or about.primary != report.results.main_measure:
        return []
    claims = _claims(report, about, [about.primary], about.labels(list(groupings)))
    listed = _worst_first(claims, MOST_GROUPS)
    block = f"{report.label(about.primary)} by group{_cut(len(listed), len(claims))}"
    lines = [score_line(report, block, group_name(claim.estimate.group), claim) for claim in listed]
    if all(line.style == "change" for line in lines):
        return lines
    # Groups can be compared only on one axis.
    digits = max(digits_for([claim.estimate]) for claim in listed)
    return [replace(line, change=line.claim.estimate, style="signed", digits=digits) for line in lines]


def _claims(report: Report, about: Outline, measures: Sequence[str], groups: Sequence[str]) -> list[Claim]:
    pair = {"statistic": "mean-difference", "system": about.lead, "versus": about.baseline}
    claims = (report.claim(None, measure=one, group=group, **pair) for one in measures for group in groups)
    return [claim for claim in claims if claim and claim.estimate.n]


def _worst_first(claims: list[Claim], most: int) -> list[Claim]:
    """The claims in their own order. Where not all fit, bad news is the last to be left out."""

    def urgency(claim: Claim) -> tuple[bool, bool, float]:
        worse = claim.verdict is Verdict.WORSE
        return (
            not worse,
            not claim.is_unfavourable,
            (claim.p if claim.p >= 0 else 1) * (1 if claim.is_unfavourable else -1),
        )

    kept = sorted(claims, key=urgency)[:most]
    return [claim for claim in claims if any(claim is one for one in kept)]


def _cut(listed: int, count: int) -> str:
    return f" ({listed} of {count})" if listed < count else ""


def score_line(report: Report, block: str, name: str, claim: Claim, is_primary: bool = False) -> ScoreLine:
    """The line of a claim on a difference in means: in percent, where that has a finite interval."""
    relative = bounded(report.row(claim.estimate, statistic="relative-difference"))
    if relative:
        return ScoreLine(
            block, name, claim, relative, "change", percent_digits(relative, claim.is_clear), is_primary
        )
    if claim.verdict is Verdict.CANNOT_TELL:
        # Nothing is drawn, so the line needs no axis of its own.
        return ScoreLine(block, name, claim, claim.estimate, "change", 0, is_primary)
    return ScoreLine(block, name, claim, claim.estimate, "signed", digits_for([claim.estimate]), is_primary)
