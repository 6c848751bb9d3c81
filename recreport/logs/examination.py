"""Estimate how often each position is looked at, from clicks on like items in unlike positions.

In the position-based model, a click's chance is the position's examination times the item's appeal. Clicks
fall down a ranked list for both reasons, so only impressions of equal expected appeal are compared: those
of one request that was shuffled, or those of one item to one user. Given the clicks in such a stratum, their
positions are multinomial, and the conditional Poisson likelihood needs no model of appeal.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from recreport import stats
from recreport.data import Codes, Floats
from recreport.logs.impressions import Impressions
from recreport.stats.design import compact
from recreport.support.arrays import distinct_values

LEAST_CLICKS = 20
"""How many clicks in comparable impressions each of the free positions needs."""
FREE_POSITIONS = 10
"""These each get a value of their own. Further down, examination follows a power law."""
_MOST_STEPS = 50
_STANDARD_ERRORS = 3

Basis = Literal["randomised", "repeated"]


@dataclass(frozen=True, eq=False)
class Strata:
    """The impressions that say something of examination, in sets of equal expected appeal."""

    basis: Basis
    rows: Codes
    stratum: Codes
    position: Codes
    click: Floats

    @classmethod
    def of(cls, log: Impressions) -> Self | None:
        """Return the log's strata that have a click and more than one position, or None."""
        if log.clicks is None or log.depth < 2:
            return None
        requests, click = log.requests, log.outcomes[log.clicks]
        basis: Basis
        if log.is_randomised is not None and log.is_randomised.any():
            basis, rows = "randomised", np.flatnonzero(log.is_randomised)
            stratum = requests.spread(np.arange(len(requests)))[rows]
        else:
            pair = requests.spread(requests.user.astype(np.int64) * len(log.item_ids)) + log.item
            if not len(clicked := distinct_values(pair[click > 0])):
                return None
            stratum = np.searchsorted(clicked, pair)
            basis, rows = "repeated", np.flatnonzero(clicked.take(stratum, mode="clip") == pair)
            stratum = stratum[rows]
        position = log.position[rows].astype(np.intp)
        some_position = np.zeros(stratum.max() + 1, np.intp)
        some_position[stratum] = position
        varies = np.bincount(stratum, position != some_position[stratum]) > 0
        kept = (varies & (np.bincount(stratum, click[rows]) > 0))[stratum]
        if not kept.any():
            return None
        strata = cls(basis, rows[kept], compact(stratum[kept]), position[kept], 1.0 * click[rows[kept]])
        # A score that follows one item's moves shows that its appeal changed, and that the ranker knew.
        if basis == "repeated" and any(strata.follows_position(own) for own in log.columns.values()):
            return None
        return strata

    def follows_position(self, column: np.ndarray) -> bool:
        """Return whether a column of the log clearly rises or falls with position within the strata."""
        sizes = np.bincount(self.stratum)
        position = self.position - (np.bincount(self.stratum, self.position) / sizes)[self.stratum]
        # Measuring from one of a stratum's own values keeps a constant column at exactly zero.
        some_value = np.zeros(len(sizes))
        some_value[self.stratum] = column[self.rows]
        products = np.bincount(self.stratum, position * (column[self.rows] - some_value[self.stratum]))
        return bool(abs(products.sum()) > _STANDARD_ERRORS * np.sqrt(products @ products))

    def shares(self, examination: Floats) -> Floats:
        """Return each impression's expected share of its stratum's clicks."""
        own = examination[self.position]
        return own / np.bincount(self.stratum, own)[self.stratum]


@dataclass(frozen=True, eq=False)
class ExaminationFit:
    """A model in which the logarithm of examination is `terms @ coefficients`."""

    strata: Strata
    terms: Floats
    """A row for each position."""
    coefficients: Floats
    information: Floats

    @classmethod
    def of(cls, strata: Strata, terms: Floats) -> Self | None:
        """Return the maximum of the conditional likelihood by Newton's method, or None if it has none."""
        from scipy.sparse import csr_array

        clicks = np.bincount(strata.stratum, strata.click)
        observed = np.bincount(strata.position, strata.click, len(terms))
        coefficients = np.zeros(terms.shape[1])
        for _ in range(_MOST_STEPS):
            shares = csr_array(
                (strata.shares(np.exp(terms @ coefficients)), (strata.stratum, strata.position)),
                (len(clicks), len(terms)),
            )
            expected, centres = shares.T @ clicks, shares @ terms
            information = (terms.T * expected) @ terms - (centres.T * clicks) @ centres
            # Positions that no stratum links to the top leave a direction with next to no information.
            if np.linalg.eigvalsh(information)[0] < 1:
                return None
            step = np.linalg.solve(information, terms.T @ (observed - expected))
            if np.abs(step).max() < 1e-9:
                return cls(strata, terms, coefficients, information)
            coefficients = coefficients + step / max(1.0, np.abs(terms @ step).max())
        return None

    @property
    def examination(self) -> Floats:
        """For each position, relative to the top one."""
        return np.exp(self.terms @ self.coefficients)

    def influence(self, gradient: Floats, log: Impressions) -> Floats:
        """Return how far each request moves a quantity through this fit. The parts sum to zero.

        `gradient` is the quantity's derivative by the logarithm of each position's examination.
        """
        strata, shares = self.strata, self.strata.shares(self.examination)
        effect = (self.terms @ np.linalg.solve(self.information, self.terms.T @ gradient))[strata.position]
        effect -= np.bincount(strata.stratum, shares * effect)[strata.stratum]
        residual = strata.click - shares * np.bincount(strata.stratum, strata.click)[strata.stratum]
        request = np.searchsorted(log.requests.offsets, strata.rows, "right") - 1
        return np.bincount(request, residual * effect, len(log.requests))

    def log_examination(self, position: int, log: Impressions, design: stats.Design) -> stats.Statistic:
        """Return the logarithm of one position's examination, with its error between users."""
        influence = self.influence(np.arange(len(self.terms)) == position, log)
        value = float(self.terms[position] @ self.coefficients)
        return stats.Statistic(value, stats.sampling_error(influence, design), len(log.requests))


def fit_examination(log: Impressions, strata: Strata | None) -> ExaminationFit | None:
    """Return each position's examination, or None where too few clicks can be compared."""
    free = min(log.depth, FREE_POSITIONS)
    if strata is None or np.bincount(strata.position, strata.click, free)[:free].min() < LEAST_CLICKS:
        return None
    rank = np.arange(1, log.depth + 1)
    terms = [np.minimum(rank, free) == own for own in range(2, free + 1)]
    if log.depth > free:
        terms.append(np.log(np.maximum(rank, free) / free))
    return ExaminationFit.of(strata, np.column_stack(terms).astype(float))


def fit_patience(log: Impressions, strata: Strata | None) -> tuple[float, float] | None:
    """Return the shapes of a Beta law with the mean and variance of patience's posterior, or None.

    Position k is looked at with the chance patience^(k − 1). The prior is uniform, and the likelihood is the
    normal approximation with the error between users.
    """
    if strata is None or strata.click.sum() < LEAST_CLICKS:
        return None
    if (fit := ExaminationFit.of(strata, np.arange(log.depth, dtype=float)[:, None])) is None:
        return None
    slope = fit.log_examination(1, log, stats.Design(user=log.requests.user))
    if not (error := slope.error.standard_error) > 0:
        return None
    grid = np.linspace(min(slope.value, 0) - 8 * error, min(slope.value + 8 * error, 0), 2001)[:-1]
    log_density = grid - ((grid - slope.value) / error) ** 2 / 2
    density, patience = np.exp(log_density - log_density.max()), np.exp(grid)
    mean = np.average(patience, weights=density)
    size = mean * (1 - mean) / np.average((patience - mean) ** 2, weights=density) - 1
    return float(mean * size), float((1 - mean) * size)
