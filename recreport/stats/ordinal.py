"""A hierarchical ordered-logit model of two treatments on the same units.

Each unit gives several ordered outcomes under each treatment. The log-odds of an outcome at or above a
level are that level's intercept + treatment + unit + their interaction; two levels make this a logistic
model. Unit and interaction effects are integrated out, and units with the same counts are counted once,
so the cost hardly grows with their number.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from recreport.stats.sampling import Chains, sample
from recreport.support.arrays import Codes, Floats

INTERCEPT_SD = 5.0
SPREAD_MODE = 1.0
"""Of the Rayleigh priors on the spreads of treatment, unit and interaction effects, in log-odds."""
_ATTENUATION = 0.346
"""Averaging over normal effects of variance v divides log-odds by about √(1 + this × v)."""
_CHEAP_PAIRS = 500
_CELLS_AT_ONCE = 2**17


def _normal_nodes(count: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    kept = weights > 1e-7
    return nodes[kept], weights[kept] / weights[kept].sum()


_UNIT, _UNIT_WEIGHT = _normal_nodes(40)
_INTERACTION, _INTERACTION_WEIGHT = _normal_nodes(7)


@dataclass(frozen=True)
class OrdinalModel:
    """A point holds the treatments' difference, the unit and interaction spreads, and the intercepts."""

    patterns: list[Floats]
    """For each treatment, its distinct rows of counts by level."""
    pairs: Codes
    """The distinct pairs of patterns."""
    units: Floats
    """How many units have each pair."""

    @classmethod
    def of(cls, first: Codes, second: Codes) -> Self:
        """From each unit's count of outcomes at each level, under each treatment."""
        patterns, codes = [], []
        for counts in (first, second):
            keys = np.ravel_multi_index(tuple(counts.T), tuple(counts.max(axis=0) + 1))
            _, example, code = np.unique(keys, return_index=True, return_inverse=True)
            patterns.append(counts[example].astype(np.float64))
            codes.append(code)
        pairs, units = np.unique(codes[0] * len(patterns[1]) + codes[1], return_counts=True)
        return cls(patterns, np.array(np.divmod(pairs, len(patterns[1]))), units.astype(np.float64))

    def fit(self, rng: np.random.Generator) -> Chains:
        totals = 0.5 + sum(self.units @ rows[at] for rows, at in zip(self.patterns, self.pairs, strict=True))
        intercepts = special.logit(1 - np.cumsum(totals)[:-1] / np.sum(totals))
        start = np.r_[0, 0.8, 0.6, intercepts[0], np.log(-np.diff(intercepts))]

        def log_density(free: Floats) -> Floats:
            points, log_jacobian = _from_free(free)
            with np.errstate(all="ignore"):
                return np.where(
                    (free[:, 1:3] > 0).all(axis=1), self.log_density(points) + log_jacobian, -np.inf
                )

        chains = sample(log_density, start, rng, least_rounds=5 if len(self.units) < _CHEAP_PAIRS else 1)
        points = _from_free(chains.draws.reshape(-1, len(start)))[0]
        return replace(chains, draws=points.reshape(chains.draws.shape))

    def log_density(self, points: Floats) -> Floats:
        first, second = map(len, self.patterns)
        cells = first * max(second, len(_UNIT) * len(_INTERACTION))
        blocks = np.array_split(points, min(len(points), 1 + len(points) * cells // _CELLS_AT_ONCE))
        spreads = points[:, 1:3] / SPREAD_MODE
        prior = (
            -np.abs(points[:, 0]) / (SPREAD_MODE * 2**0.5)
            + (np.log(spreads) - spreads**2 / 2).sum(axis=1)
            - np.square(points[:, 3:] / INTERCEPT_SD).sum(axis=1) / 2
        )
        return prior + np.concatenate([self._log_likelihood(block) for block in blocks])

    def _log_likelihood(self, points: Floats) -> Floats:
        given_unit = []
        for side, rows in zip((0.5, -0.5), self.patterns, strict=True):
            chances = -np.diff(_at_or_above(points, side), axis=0, prepend=1, append=0)
            logs = np.log(np.maximum(chances, 1e-300)).reshape(len(chances), -1)
            each = np.exp(np.maximum(rows @ logs, -300)).reshape(-1, len(_INTERACTION)) @ _INTERACTION_WEIGHT
            given_unit.append(each.reshape(len(rows), len(points), -1))
        joint = (given_unit[0] * _UNIT_WEIGHT).transpose(1, 0, 2) @ given_unit[1].transpose(1, 2, 0)
        return np.log(joint[:, self.pairs[0], self.pairs[1]]) @ self.units


def _from_free(free: Floats) -> tuple[Floats, Floats]:
    """Points and log Jacobians, from coordinates in which the posterior is nearly normal.

    These are the spreads' square roots, and effects as they are seen after averaging over units, with the
    intercepts as the first one and the logs of the drops to each next one.
    """
    spreads = np.square(free[:, 1:3])
    stretch = np.sqrt(1 + _ATTENUATION * np.square(spreads).sum(axis=1, keepdims=True))
    intercepts = np.cumsum(np.column_stack([free[:, 3], -np.exp(free[:, 4:])]), axis=1)
    log_jacobian = np.log(spreads).sum(axis=1) / 2 + free[:, 4:].sum(axis=1)
    points = np.hstack([free[:, :1] * stretch, spreads, intercepts * stretch])
    return points, log_jacobian + (free.shape[1] - 2) * np.log(stretch[:, 0])


def mean_gains(points: Floats, gains: Floats) -> tuple[Floats, Floats]:
    """Each treatment's expected gain on an outcome of a new unit, at each point. `gains` are by level."""
    first, second = (
        np.diff(gains) @ (_at_or_above(points, side) @ _INTERACTION_WEIGHT @ _UNIT_WEIGHT) + gains[0]
        for side in (0.5, -0.5)
    )
    return first, second


def _at_or_above(points: Floats, side: float) -> Floats:
    """Chances by level (from the second), point, unit node and interaction node."""
    difference, unit, interaction = points[:, :3].T[:, :, None, None]
    shift = side * difference + unit * _UNIT[:, None] + interaction * _INTERACTION
    return special.expit(points[:, 3:].T[:, :, None, None] + shift)
