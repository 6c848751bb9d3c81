"""What a report asserts. Every verdict, in a sentence, a table or a gate, is decided here."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from recreport.results.records import Row
from recreport.results.threats import ANYTHING, Interval, Threat

Direction = Literal["as-measure", "higher", "lower", "neither"]
"""Which way an estimate is good. A difference in Gini is good when lower, whatever its measure prefers."""


class Verdict(StrEnum):
    """Each value is the word that a sentence prints."""

    BETTER = "better"
    WORSE = "worse"
    HIGHER = "higher"
    LOWER = "lower"
    UNDECIDED = "undecided"
    """A valid method was used, and chance could explain the difference."""
    CANNOT_TELL = "cannot tell"
    """No valid method could be used, or a fault in the study could reverse the result."""


@dataclass(frozen=True)
class Test:
    """How one estimate was tested. Its p-values are rows with the estimate's other keys."""

    __test__ = False  # pytest would collect a class of this name.

    estimate: str
    """The statistic that was tested."""
    p: str
    """The statistic of its raw p-value. The adjusted one adds `-adjusted`."""
    family: str = ""
    """The claims that it was corrected together with."""
    null: float = 0.0
    """The value that means no difference."""
    good: Direction = "as-measure"
    obstacle: str = ""
    """Why no method is valid on these data, as a clause."""
    remedy: str = ""
    """What would help then, as a sentence."""
    companion: str = ""
    """A statistic whose own claim must be clear the same way, such as the same change in relative terms."""


@dataclass(frozen=True)
class Claim:
    """That an estimate differs from its null value, with what decides whether the report may say so."""

    estimate: Row
    test: Row | None
    """The p-value that decides, corrected within `family`. Without one, the interval decides."""
    alpha: float
    higher_is_better: bool | None
    family: str = ""
    null: float = 0.0
    obstacle: str = ""
    remedy: str = ""
    companion: "Claim | None" = None
    exposures: tuple[tuple[Threat, Interval], ...] = ()
    """Each threat that bears on the estimate, with how far it widens the interval."""
    survives_page_one: bool = False
    """Whether its p-value survives the correction for all of page one's secondary claims."""
    restated: "Claim | None" = None
    """The claim whose value this one repeats with a wider interval, and whose faults it therefore shares."""

    @property
    def verdict(self) -> Verdict:
        has_no_method = math.isnan(self.p) and not self.estimate.has_interval
        if math.isnan(self.estimate.value) or has_no_method or self.obstacle or self.threats:
            return Verdict.CANNOT_TELL
        return self.leaning if self.is_significant and self.companion_agrees else Verdict.UNDECIDED

    @property
    def is_significant(self) -> bool:
        """Whether chance alone is ruled out. That is not yet a verdict."""
        return self.p < self.alpha if self.test else self.interval_excludes_null

    @property
    def companion_agrees(self) -> bool:
        other = self.companion
        return other is None or (other.is_significant and other.is_higher == self.is_higher)

    @property
    def threats(self) -> list[Threat]:
        """The threats that could reverse the claim, hide a difference, or leave nothing known of its size."""
        return [
            threat
            for threat, (low, high) in self.exposures
            if (low, high) == ANYTHING
            or (low <= self.null <= high if self.is_significant else self._is_moved(low, high))
        ]

    @property
    def distortions(self) -> list[Threat]:
        """The threats that could move the estimate out of its own interval, reversed or not."""
        own = [threat for threat, widened in self.exposures if self._is_moved(*widened)]
        return own or (self.restated.distortions if self.restated else [])

    def _is_moved(self, low: float, high: float) -> bool:
        """Whether a threat has widened the interval by more than its own margin."""
        row = self.estimate
        margin = (row.high - row.low) / 2
        return low < row.low - margin or high > row.high + margin

    @property
    def reason(self) -> str:
        """Why the verdict is "cannot tell", as a clause."""
        return self.threats[0].finding if self.threats else self.obstacle or "there are too few values"

    @property
    def is_headline(self) -> bool:
        """Whether page one may state it as a secondary finding."""
        return self.is_clear and self.survives_page_one

    @property
    def leaning(self) -> Verdict:
        """The way that the estimate points, whether or not that is clear."""
        if self.higher_is_better is None:
            return Verdict.HIGHER if self.is_higher else Verdict.LOWER
        return Verdict.BETTER if self.is_favourable else Verdict.WORSE

    @property
    def is_clear(self) -> bool:
        return self.verdict is self.leaning

    @property
    def is_higher(self) -> bool:
        return self.estimate.value > self.null

    @property
    def is_favourable(self) -> bool:
        """Whether the estimate points the good way; where there is none, whether it points up."""
        return self.estimate.value < self.null if self.higher_is_better is False else self.is_higher

    @property
    def is_unfavourable(self) -> bool:
        """Whether it points the other way. An undefined estimate, or one at its null, points neither way."""
        return abs(self.estimate.value - self.null) > 0 and not self.is_favourable

    @property
    def p(self) -> float:
        return self.test.value if self.test else math.nan

    @property
    def is_lost_to_correction(self) -> bool:
        """Whether the claim would be clear if it were the only one in its family."""
        return self.verdict is Verdict.UNDECIDED and self.interval_excludes_null and not self.is_significant

    @property
    def interval_excludes_null(self) -> bool:
        """Intervals are not corrected for multiplicity, so this can hold for an undecided claim."""
        return self.estimate.low > self.null or self.estimate.high < self.null
