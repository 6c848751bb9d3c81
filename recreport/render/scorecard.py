"""The lines of page one's picture. Each is one claim about the leading candidate against the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

from recreport.render.numbers import Style, show
from recreport.results import Claim, Row, Verdict


@dataclass(frozen=True)
class ScoreLine:
    block: str
    """The heading that it stands under."""
    name: str
    claim: Claim
    change: Row
    """What is drawn: the claim's own estimate, or the same difference in relative terms."""
    style: Style
    """A "change" is in percent of the baseline. Neighbours share an axis unless they are "signed"."""
    digits: int
    is_primary: bool = False
    """Whether it is the claim that answers the report's question. Every other must have been nominated."""

    @property
    def verdict(self) -> Verdict:
        """A secondary claim is clear only if it survives the correction for all that page one could say."""
        is_lesser = self.claim.is_clear and not (self.is_primary or self.claim.is_headline)
        return Verdict.UNDECIDED if is_lesser else self.claim.verdict

    @property
    def is_unclear_among_many(self) -> bool:
        """Whether its interval misses zero, though the correction for many comparisons leaves it open."""
        return self.verdict is Verdict.UNDECIDED and self.claim.interval_excludes_null

    @property
    def has_size(self) -> bool:
        """Whether its number may be shown, which a fault in the study can rule out."""
        return self.verdict is not Verdict.CANNOT_TELL and not self.claim.distortions

    @property
    def size(self) -> str:
        """The change as printed, such as "+8%" or "−11 pts"."""
        return show(self.change.value, self.style, self.digits) + " pts" * (self.style == "points")


def dissenting(lines: Sequence[ScoreLine]) -> list[ScoreLine]:
    """The other measures that are clearly worse, or clearly better if the primary one is worse."""
    is_worse = any(line.is_primary and line.verdict is Verdict.WORSE for line in lines)
    contrary = Verdict.BETTER if is_worse else Verdict.WORSE
    return [line for line in lines if line.verdict is contrary and not (line.is_primary or line.change.group)]
