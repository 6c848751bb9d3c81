"""What a report asserts. Every verdict, in a sentence, a table or a gate, is decided here."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from recreport.results.records import Row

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
    """No valid method could be used."""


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

    @property
    def verdict(self) -> Verdict:
        if math.isnan(self.estimate.value) or (math.isnan(self.p) and not self.estimate.has_interval):
            return Verdict.CANNOT_TELL
        if not (self.p < self.alpha if self.test else self.interval_excludes_null):
            return Verdict.UNDECIDED
        return self.leaning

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
    def interval_excludes_null(self) -> bool:
        """Intervals are not corrected for multiplicity, so this can hold for an undecided claim."""
        return self.estimate.low > self.null or self.estimate.high < self.null
