"""The parts of a difference, and the rule that makes one of them its cause."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recreport import stats
from recreport.causes.pages.causes import Kind
from recreport.data import Codes, Floats

MOST_SHOWN = 5
"""Of one grouping's groups. The others are one part."""
LEAST_SHARE = 0.5
"""A cause holds this share of the difference, and as much would go if it had changed as the rest did."""


@dataclass(frozen=True)
class Part:
    estimate: stats.Estimate
    group: str = ""
    """Empty for what remains of a grouping."""
    suffix: str = ""
    """For what remains: `-rest` for the groups that are not shown, or `-mix` for the groups' sizes."""
    p_as_cause: float = 1.0
    """Not yet corrected for the number of groups that could have been the cause."""


@dataclass(frozen=True)
class Division:
    """Parts that add up to a difference."""

    kind: Kind
    name: str
    parts: list[Part]
    groups_searched: int = 0


def largest(contributions: Floats) -> Codes:
    """Return the groups to show: those that add most to the difference or take most from it."""
    order = np.argsort(-np.abs(contributions), kind="stable")
    # A lone remaining group might as well have its name.
    return order if len(order) <= MOST_SHOWN + 1 else order[:MOST_SHOWN]


def is_large(amount: float, difference: float) -> bool:
    """Return whether an amount points the way of the difference, and is enough of it to be its cause."""
    return difference != 0 and amount / difference >= LEAST_SHARE


def opposes(part: stats.Estimate, difference: float) -> bool:
    """Return whether a part clearly points against the difference.

    Beside a group that collapses, every other seems to have gained. So a cause must also stand out from
    the rest without such groups.
    """
    return part.high < 0 if difference > 0 else part.low > 0


def joint_p(tests: Sequence[stats.Estimate], difference: float) -> float:
    """Return the p-value of the claim that all of these point the way of the difference."""
    agree = all(one.value * difference > 0 and one.p is not None and one.p <= 1 for one in tests)
    return max(one.p or 0.0 for one in tests) if agree else 1.0
