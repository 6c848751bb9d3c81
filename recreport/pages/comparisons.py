"""Systems against the baseline, ready for the sentences of `phrases.md.j2`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from recreport.pages.changes import Change, change_in_words
from recreport.render.numbers import digits_for
from recreport.render.report import Report
from recreport.results import Claim, Outline, Row, Threat, Verdict


@dataclass(frozen=True)
class Comparison:
    """One system's mean against the baseline's. Without a claim, the two have no values to compare."""

    system: str
    baseline: str
    measure: str
    unit: str
    claim: Claim | None = None
    means: tuple[Row, Row] | None = None
    """The system's and the baseline's; None where they are over other rows than the difference is."""
    detectable: Row | None = None
    """The smallest difference that the study would probably have found."""
    relative: Row | None = None
    digits: int = 3
    difference_digits: int = 3

    @property
    def averaged_codes(self) -> Threat | None:
        """The threat of codes that move a mean. Where both systems have them, the difference may stand."""
        threats = [threat for threat, _ in self.claim.exposures] if self.claim else []
        return next((threat for threat in threats if any(map(threat.spoils, self.means or ()))), None)

    @property
    def change(self) -> Change:
        assert self.claim is not None
        return change_in_words(self.claim, self.relative, self.difference_digits)


def compare(report: Report, about: Outline, system: str, measure: str, scenario: str = "") -> Comparison:
    """Gather the claim that a system's mean differs from the baseline's, with the digits that show it."""
    names = system, about.baseline, measure, about.unit
    keys = {"measure": measure, "scenario": scenario}
    claim = report.claim(None, statistic="mean-difference", system=system, versus=about.baseline, **keys)
    if claim is None or not claim.estimate.n:
        return Comparison(*names)
    difference = claim.estimate
    own, base = (report.require(None, statistic="mean", system=name, **keys) for name in names[:2])
    detectable = report.row(difference, statistic="detectable-difference")
    digits = _digits_of_means(report, about, own, base)
    difference_digits = max(digits, digits_for([difference]) - 1)
    # A clear difference's interval should not seem to touch zero.
    if claim.is_clear and min(abs(difference.low), abs(difference.high)) < 0.5 * 0.1**difference_digits:
        difference_digits += 1
    return Comparison(
        *names,
        claim,
        # Means over other rows than the difference can even point the other way.
        (own, base) if not about.paired or own.n == base.n == difference.n else None,
        detectable if detectable and math.isfinite(detectable.value) else None,
        report.row(difference, statistic="relative-difference"),
        digits,
        difference_digits,
    )


def _digits_of_means(report: Report, about: Outline, own: Row, base: Row) -> int:
    """The tables' digits, so that a mean reads the same everywhere, unless they would hide a difference."""
    usual = digits_for(report.rows("mean", measure=own.measure, system=about.featured))
    named = [*about.candidates[:2], own.system]
    differences = report.rows("mean-difference", measure=own.measure, system=named, versus=about.baseline)
    close = [row for row in differences if abs(row.value) < 5 * 0.1**usual]
    would_vanish = any(0 < abs(mean.value) < 0.5 * 0.1**usual for mean in (own, base))
    return max(usual + would_vanish, digits_for(close) if close else 0)


def by_verdict(claims: Iterable[Claim]) -> dict[Verdict, list[Claim]]:
    """The claims under each verdict that some have, in the order of `Verdict`."""
    listed = list(claims)
    sorted_out = {verdict: [claim for claim in listed if claim.verdict is verdict] for verdict in Verdict}
    return {verdict: members for verdict, members in sorted_out.items() if members}


@dataclass(frozen=True)
class Tally:
    """How the candidates divide: clearly ahead of the baseline, clearly behind it, or neither."""

    ahead: list[str]
    behind: list[str]
    unclear: list[str]
    blocked: list[str]
    """Those for which no verdict can be given at all."""
    words: tuple[Verdict, Verdict]
    """What being ahead and behind are called on this measure."""

    @property
    def count(self) -> int:
        return len(self.ahead) + len(self.behind) + len(self.unclear) + len(self.blocked)


def tally(report: Report, about: Outline, measure: str) -> Tally:
    """Sort the candidates by their claims on one measure, the clearest first."""
    keys = {"measure": measure, "versus": about.baseline}
    clear = report.clear("mean-difference", system=about.candidates, **keys)
    compared = report.claims("mean-difference", system=about.candidates, **keys)
    return Tally(
        [claim.estimate.system for claim in clear if claim.is_favourable],
        [claim.estimate.system for claim in clear if not claim.is_favourable],
        [claim.estimate.system for claim in compared if claim.verdict is Verdict.UNDECIDED],
        [claim.estimate.system for claim in compared if claim.verdict is Verdict.CANNOT_TELL],
        (Verdict.BETTER, Verdict.WORSE) if report.is_directed(measure) else (Verdict.HIGHER, Verdict.LOWER),
    )


GapMove = Literal["widen", "narrow", "close", "reverse"]


def gap_move(before: Row, after: Claim) -> GapMove:
    """What became of a gap. One that changes its sign is reversed only if the new gap is clear."""
    if before.value * after.estimate.value < 0:
        return "reverse" if after.is_clear else "close"
    return "narrow" if abs(after.estimate.value) < abs(before.value) else "widen"


def loses(report: Report, change: Row) -> bool:
    """Whether the group of a comparison is worse off in the mean, whatever happens to its gap."""
    difference = report.claim(change, statistic="mean-difference")
    return difference is not None and difference.is_unfavourable and report.is_directed(change.measure)


def relevant_items(report: Report, gap: Row) -> tuple[Row, Row] | None:
    """The mean number of relevant items of a group and of the rest, where that alone could open its gap."""
    own, rest = (
        report.row(measure="relevant-items", statistic=statistic, group=gap.group)
        for statistic in ("group-mean", "rest-mean")
    )
    if own is None or rest is None:
        return None
    more, fewer = (own, rest) if gap.value > 0 else (rest, own)
    return (own, rest) if more.value > 1.25 * fewer.value else None
