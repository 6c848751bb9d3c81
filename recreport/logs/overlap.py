"""Whether a log shows enough of what a policy would show, overall or in any set of requests."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from recreport.data import Codes, Floats
from recreport.logs.weighting import WeightedPolicy
from recreport.stats import Caveat

THREAT = "poor-overlap"
MOST_UNSEEN = 0.02
"""The share of a policy's attention that may go to items which the log never shows there."""
LEAST_EFFECTIVE_N = 100
"""It also keeps any one weight under a tenth of the total."""
LEAST_EFFECTIVE_EVENTS = 50
"""With fewer, the heavy weights may all have missed, and the interval would not show it."""
_UNEVEN = 0.5
"""Weights count as uneven where they leave less than this share of the impressions or responses."""
_STANDARD_ERRORS = 3.3
_REMEDY = "Log more requests, with some exploration among the items that it would show, or run an experiment."


class WeightSums(NamedTuple):
    """Amounts that add up over requests. Each is an array with one for each request, or a total."""

    slots: np.ndarray
    weight: np.ndarray
    squared_weight: np.ndarray
    attention: np.ndarray
    covered: np.ndarray
    """The attention that the weights account for."""
    squared_covered: np.ndarray
    """The squared weights, each times the attention of its impression, which its responses follow."""
    noise: np.ndarray
    """The variance of `covered`. It is 0 under examination, where each slot is plainly seen or not."""

    @classmethod
    def of(cls, policy: WeightedPolicy, weights: Floats) -> Self:
        """Return the amounts for each request."""
        requests, (covered, attention) = policy.log.requests, policy.coverage(weights)
        noise = np.zeros(len(requests)) if policy.moves_outcomes else (covered - attention) ** 2
        squares = weights**2
        squared_weight = requests.total(squares)
        squares *= policy.in_slots(policy.correction.attention(policy.log))
        amounts = requests.total(weights), squared_weight, attention, covered, requests.total(squares), noise
        return cls(requests.sizes, *(amount.astype(np.float32) for amount in amounts))

    def total(self) -> "WeightSums":
        return WeightSums(*(np.asarray(amount.sum(dtype=np.float64)) for amount in self))

    @property
    def effective_n(self) -> float:
        """Kish's effective number of impressions."""
        return float(self.weight**2 / self.squared_weight) if self.squared_weight > 0 else 0.0

    def effective_events(self, events: float) -> float:
        """Return how many unweighted responses would be as precise as this many weighted ones."""
        if not self.squared_covered > 0:
            return 0.0
        return float(events * self.covered**2 / (self.attention * self.squared_covered))

    @property
    def unseen(self) -> float:
        """The share of the policy's attention that the weights do not account for."""
        return float(1 - self.covered / self.attention)


def judge(system: str, sums: WeightSums, events: float) -> Caveat | None:
    """Return why weights with these totals cannot be trusted for an outcome with this many events."""
    if not sums.slots > 0:
        return None
    chance = _STANDARD_ERRORS * sums.noise**0.5 / sums.attention
    if sums.unseen > max(MOST_UNSEEN, chance):
        reason = f"The log never shows about {sums.unseen:.0%} of what {system} would show."
        return Caveat(THREAT, reason, _REMEDY)
    if -sums.unseen > max(MOST_UNSEEN, chance):
        reason = f"The weights of {system} average {1 - sums.unseen:.2f}, and true propensities would give 1."
        return Caveat(THREAT, reason, "Check that both chances are of this item in this position.")
    effective_events = sums.effective_events(events)
    has_few_rows = sums.effective_n < min(LEAST_EFFECTIVE_N, _UNEVEN * float(sums.slots))
    if has_few_rows or effective_events < min(LEAST_EFFECTIVE_EVENTS, _UNEVEN * events):
        reason = (
            f"The weights of {system} are so uneven that the log is worth only {sums.effective_n:,.0f} "
            f"impressions, with about {effective_events:,.0f} "
            f"response{'s' * (round(effective_events) != 1)} among them."
        )
        return Caveat(THREAT, reason, _REMEDY)
    return None


@dataclass(frozen=True, eq=False)
class LogOverlap:
    """The `Overlap` of a log's requests with each policy but the logged one."""

    sums: dict[str, WeightSums]
    events: dict[str, np.ndarray]
    """By measure, each request's number of impressions with an outcome other than 0."""
    _caveats: dict[tuple[str, str], Caveat | None] = field(default_factory=dict, init=False)

    def take(self, rows: Codes) -> Self:
        sums = {system: WeightSums(*(amount[rows] for amount in own)) for system, own in self.sums.items()}
        return replace(self, sums=sums, events={name: own[rows] for name, own in self.events.items()})

    def caveat(self, system: str, measure: str) -> Caveat | None:
        if (sums := self.sums.get(system)) is None:
            return None
        if (system, measure) not in self._caveats:
            events = float(self.events.get(measure, sums.slots).sum())
            self._caveats[system, measure] = judge(system, sums.total(), events)
        return self._caveats[system, measure]

    def gap_caveats(self, system: str, measure: str, codes: Codes, count: int) -> list[Caveat | None]:
        if (sums := self.sums.get(system)) is None:
            return [None] * count
        amounts = *sums, self.events.get(measure, sums.slots)
        inside = np.column_stack([np.bincount(codes, amount, count) for amount in amounts])

        def judged(totals: Floats) -> Caveat | None:
            return judge(system, WeightSums(*totals[:-1]), totals[-1])

        return [judged(own) or judged(inside.sum(axis=0) - own) for own in inside]
