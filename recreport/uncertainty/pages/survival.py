"""Whether a finding is solid, fragile or unclear. This is the only place that decides it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from recreport.results import Claim, Verdict
from recreport.uncertainty.pages.sources import USERS


class Robustness(StrEnum):
    """Each value is the word that the report prints."""

    SOLID = "Solid"
    FRAGILE = "Fragile"
    UNCLEAR = "Unclear"


@dataclass(frozen=True)
class Survival:
    """How the sign of one difference fares under the sources of uncertainty."""

    verdict: Robustness
    sources: list[str]
    """The sources that were carried into it. Any other was not varied."""
    fails: list[str]
    """Those under which it does not hold."""


def judge_survival(
    claim: Claim | None, shares: Mapping[str, float], solid_share: float, *, is_overall: bool
) -> Survival:
    """Return how a difference survives. It is solid only if its claim is clear and every source upholds it.

    Args:
        claim: The difference's test over users, if it has one.
        shares: For each other source, the share of its scenarios in which the difference keeps its sign.
        solid_share: The least share that upholds it.
        is_overall: Whether it is the difference in the primary measure over all users. That one answers the
            study's question, so it is fragile where its test is undecided. Any other was then never a
            finding.
    """
    fails = [source for source, share in shares.items() if share < solid_share]
    if claim is None or claim.verdict is Verdict.CANNOT_TELL or not claim.estimate.has_interval:
        return Survival(Robustness.UNCLEAR, list(shares), fails)
    if claim.is_clear:
        return Survival(Robustness.FRAGILE if fails else Robustness.SOLID, [USERS, *shares], fails)
    verdict = Robustness.FRAGILE if is_overall else Robustness.UNCLEAR
    return Survival(verdict, [USERS, *shares], [USERS, *fails])


@dataclass(frozen=True)
class Finding:
    """A headline difference, by the keys of its row, and how it survives."""

    measure: str
    statistic: str
    system: str
    versus: str
    group: str
    is_favourable: bool
    survival: Survival
