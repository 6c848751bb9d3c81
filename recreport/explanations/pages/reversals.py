"""Supplied scores, such as a judge's, that rank systems the other way round from people."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from recreport.results import Lookup


@dataclass(frozen=True)
class Reversal:
    """Two systems that a judge and people clearly put in opposite orders."""

    judge: str
    question: str
    judges_choice: str
    peoples_choice: str


def reversals(lookup: Lookup, judges: Sequence[str], systems: Sequence[str]) -> list[Reversal]:
    """Return one reversal for each judge that has any, on the raters' primary question."""
    questions = [one.primary for one in lookup.results.outlines if one.primary.startswith("rating:")]
    by_judge: dict[str, Reversal] = {}
    for question in questions:
        for judge in judges:
            for first, second in permutations(systems, 2):
                if _prefers(lookup, judge, first, second) and _prefers(lookup, question, second, first):
                    by_judge.setdefault(judge, Reversal(judge, question, first, second))
    return list(by_judge.values())


def _prefers(lookup: Lookup, measure: str, first: str, second: str) -> bool:
    """Whether `first` is clearly ahead, by the pair's test or else by intervals that do not overlap.

    A measure with no stated direction is read as readers will read it, with higher ahead.
    """
    if lookup.results.measures[measure].higher_is_better is False:
        first, second = second, first
    for system, versus in (first, second), (second, first):
        if claim := lookup.claim(measure=measure, statistic="mean-difference", system=system, versus=versus):
            # A reversal is itself a threat to the judge's claim, whose verdict is then "cannot tell".
            return claim.is_significant and claim.is_higher == (system == first)
    upper, lower = (lookup.row(measure=measure, statistic="mean", system=name) for name in (first, second))
    return bool(upper and lower and upper.low > lower.high)
