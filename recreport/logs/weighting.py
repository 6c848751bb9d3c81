"""Importance weights, which turn the outcomes of what was shown into those of what a policy would show."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.logs.examination import ExaminationFit, Strata, fit_examination
from recreport.logs.impressions import Impressions
from recreport.logs.rankings import UNSEEN
from recreport.logs.settings import Log

ASSUMED_BIAS = 1.0
"""Where examination is unknown, the figures take position k to be looked at 1/k^this as often as the top."""

Kind = Literal["placement", "given", "randomised", "repeated", "assumed"]


@dataclass(frozen=True, eq=False)
class Correction:
    """What the weights correct for: placement, or else examination that is given, fitted or assumed."""

    kind: Kind
    by_position: Floats | None = None
    """Each position's examination, unless the log has a column of propensities."""
    fit: ExaminationFit | None = None

    @classmethod
    def of(cls, log: Impressions, settings: Log, strata: Strata | None) -> Self:
        """Return the best correction that the log and its settings allow."""
        if log.placement is not None:
            return cls("placement")
        if log.examination is not None or settings.examination:
            return cls("given", np.array(settings.examination) if settings.examination else None)
        if fit := fit_examination(log, strata):
            return cls(fit.strata.basis, fit.examination, fit)
        return cls.assuming(ASSUMED_BIAS, log)

    @classmethod
    def assuming(cls, bias: float, log: Impressions) -> Self:
        """Return the correction under which position k is looked at 1/k^bias as often as the top one."""
        return cls("assumed", np.arange(1.0, log.depth + 1) ** -bias)

    def attention(self, log: Impressions, rows: Codes | slice = slice(None)) -> Floats:
        """Return the examination of these slots. Placement needs none, and counts all slots alike."""
        if self.by_position is not None:
            return self.by_position[log.position[rows]]
        return np.ones(len(log.position[rows])) if log.examination is None else log.examination[rows]


@dataclass(frozen=True, eq=False)
class WeightedPolicy:
    """A policy as the log sees it. Each slot takes the outcome of one impression, times a weight.

    With neither `fillers` nor `probability` it is the logged ranking, whose weights are all 1.
    """

    log: Impressions
    correction: Correction
    fillers: Codes | None = None
    """A ranking's impression for each slot, as `rankings` gives it."""
    probability: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.probability is not None and self.correction.kind != "placement":
            raise UserError(
                f"A policy's `probability` needs the logging policy's in {self.log.label}: a column with its "
                "chance of putting each item in its position. Name it with `columns: {placement: NAME}`."
            )

    @property
    def is_logged(self) -> bool:
        return self.fillers is None and self.probability is None

    @property
    def moves_outcomes(self) -> bool:
        """Whether an item's outcome follows it to another position, as it does under examination."""
        return self.fillers is not None and self.correction.kind != "placement"

    def under(self, correction: Correction) -> Self:
        return replace(self, correction=correction)

    def weights(self) -> Floats:
        """Return each slot's weight, which is 0 where the log says nothing of it."""
        log = self.log
        if self.is_logged:
            return np.ones(len(log))
        if log.placement is not None:
            chosen = self.probability if self.fillers is None else self.fillers == np.arange(len(log))
            return np.asarray(chosen, np.float64) / log.placement
        assert self.fillers is not None
        weights = self.correction.attention(log, self.fillers)
        weights = np.divide(self.correction.attention(log), weights, dtype=np.float64)
        weights[self.fillers == UNSEEN] = 0
        return weights

    def in_slots(self, values: np.ndarray) -> np.ndarray:
        """Return for each slot the value of the impression that stands in for it."""
        return values[self.fillers] if self.moves_outcomes else values

    def ips(self, outcome: np.ndarray, weights: Floats) -> Floats:
        """Return each request's outcome by inverse propensity scoring, whose mean is the estimate.

        Where examination was fitted, each request also carries its influence through the fit, so that every
        interval allows for that error.
        """
        log, earned = self.log, weights * self.in_slots(outcome)
        totals = log.requests.total(earned)
        if (fit := self.correction.fit) is None or self.is_logged:
            return totals
        arriving, leaving = (
            np.bincount(at, earned, log.depth) for at in (log.position, self.in_slots(log.position))
        )
        return totals + fit.influence(arriving - leaving, log)

    def doubly_robust(
        self, outcome: np.ndarray, weights: Floats, shown: np.ndarray, own: np.ndarray
    ) -> Floats:
        """Return each request's predicted outcome under the policy, plus the weighted errors of prediction.

        `shown` predicts the outcome of each logged item, and `own` that of each slot under this policy.
        """
        return self.log.requests.total(own) + self.ips(outcome - shown, weights)

    def coverage(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return each request's attention as the weights account for it, and in all.

        The two agree on average if the log can show all that the policy would. Their ratio self-normalises.
        """
        requests, attention = self.log.requests, self.correction.attention(self.log)
        return requests.total(weights * self.in_slots(attention)), requests.total(attention)

    def naive(self, outcome: np.ndarray) -> Floats:
        """Return each request's outcome as an offline metric would score it, with no correction.

        A ranking earns each logged response in full at the top, and less by examination further down, or by
        1/k at position k where that is unknown. It is scaled so that the logged ranking earns what it did.
        A policy's probabilities give the mean outcome of the logged items, weighted by them alone.
        """
        log = self.log
        if self.probability is not None:
            return log.requests.total(outcome * self.probability) / (self.probability.mean() or np.nan)
        if self.fillers is None:
            return log.requests.total(outcome)
        is_placement = self.correction.kind == "placement"
        discount = (Correction.assuming(ASSUMED_BIAS, log) if is_placement else self.correction).attention(
            log
        )
        scale = outcome.sum() / ((discount @ outcome) or np.nan)
        return scale * log.requests.total(
            discount * np.where(self.fillers == UNSEEN, 0, outcome[self.fillers])
        )
