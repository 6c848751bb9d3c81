"""Whether a finding is solid, fragile or unclear. This is the only place that decides it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from recreport.results import Claim, Verdict
from recreport.uncertainty.pages.sources import THREATS, USERS

SOLID_SHARE_OF_ALPHA = 0.2
"""A solid finding passes a test this much stricter than a clear one: 1% in place of 5%."""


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
    claim: Claim | None,
    shares: Mapping[str, float],
    solid_share: float,
    *,
    families: int = 1,
    is_blocked: bool = False,
) -> Survival:
    """Return how a difference survives. One that is not clear was never a finding, and is unclear.

    Args:
        claim: The difference's test over users, if it has one.
        shares: For each other source, the share of its scenarios in which the difference keeps its sign.
        solid_share: The least share that upholds it.
        families: How many families of tests it was picked from. They share the stricter test's level.
        is_blocked: Whether the verdict on its two systems' main comparison is "cannot tell".
    """
    fails = [source for source, share in shares.items() if share < solid_share]
    if is_blocked or claim is None or claim.verdict is Verdict.CANNOT_TELL or not claim.estimate.has_interval:
        return Survival(Robustness.UNCLEAR, list(shares), fails)
    sources = [USERS, *shares]
    if not claim.is_clear:
        return Survival(Robustness.UNCLEAR, sources, [USERS, *fails])
    weakest_p = max(claim.p, claim.companion.p) if claim.companion else claim.p
    if not weakest_p * families < SOLID_SHARE_OF_ALPHA * claim.alpha:
        fails = [USERS, *fails]
    if claim.exposures:
        fails = [*fails, THREATS]
    return Survival(Robustness.FRAGILE if fails else Robustness.SOLID, sources, fails)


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
    is_for_page_one: bool
    """Whether it is the primary claim, or one that survives the correction for all of page one."""
