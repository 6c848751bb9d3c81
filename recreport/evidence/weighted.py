"""Scores that a feature estimates by weighting, for systems that never served these users."""

from dataclasses import dataclass, field, replace
from math import nan
from typing import Protocol

from recreport.data import Codes, Scores
from recreport.results import Measure
from recreport.stats import Bounds, Caveat, Estimate


class Overlap(Protocol):
    """How well the observed rows stand in for what each system would have shown."""

    def take(self, rows: Codes) -> "Overlap":
        """Return the overlap in some of the rows."""

    def caveat(self, system: str, measure: str) -> Caveat | None:
        """Return why a system's weighted mean over all the rows cannot be trusted, or None."""

    def gap_caveats(self, system: str, measure: str, codes: Codes, count: int) -> list[Caveat | None]:
        """Return the same for each group's gap, which needs overlap both inside and outside the group."""


@dataclass(frozen=True)
class WeightedScores(Scores):
    """What the hook `read_scores` returns. A mean of its values is an estimate, and one value is not."""

    definitions: list[Measure] = field(default_factory=list)
    """One for each name in `measures`."""
    overlap: Overlap | None = None
    """None where every value was observed as it stands."""


def withheld(estimate: Estimate, caveat: Caveat | None, bounds: Bounds) -> Estimate:
    """Return the estimate as the comparer gives one that has this caveat: with no test, and any value."""
    if caveat is None:
        return estimate
    p = None if estimate.p is None else nan
    return replace(estimate, low=min(bounds[0], estimate.value), high=bounds[1], p=p, caveat=caveat)
