"""The Gaussian system × request model, solved by quadrature.

A score is μ + system + request + noise. System effects are normal with a spread τ, which has a Rayleigh
prior. Request effects cancel from every difference between systems, so the data enter only through the
mean differences and their errors, whatever the number of rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from recreport.stats.comparer import Estimate
from recreport.stats.error import Error, t_quantile
from recreport.support.arrays import Floats

_STEPS = np.sinh(np.linspace(-1, 1, 4001) * np.arcsinh(200))
"""Distances from an estimate, in standard errors: close together near it, and reaching far into the tails."""
_SPREADS = np.geomspace(1e-6, 8, 240)


@dataclass(frozen=True)
class Posterior:
    """A distribution as points of its CDF."""

    x: Floats
    cdf: Floats

    @classmethod
    def of_density(cls, x: Floats, density: Floats) -> Self:
        mass = np.r_[0, np.cumsum(np.diff(x) * (density[1:] + density[:-1]))]
        return cls(x, mass / mass[-1])

    @classmethod
    def of_draws(cls, draws: Floats) -> Self:
        return cls(np.sort(draws), (np.arange(len(draws)) + 0.5) / len(draws))

    def estimate(self, alpha: float, n: int) -> Estimate:
        """The median and the central credible interval."""
        value, low, high = np.interp([0.5, alpha / 2, 1 - alpha / 2], self.cdf, self.x)
        return Estimate(float(value), float(low), float(high), n)

    def between(self, low: float, high: float) -> float:
        """Never quite 0 or 1, a certainty that only rounding or too few draws could give."""
        least = max(1e-16, self.cdf[0])
        return float(np.clip(np.diff(np.interp([low, high], self.x, self.cdf))[0], least, 1 - least))

    def density(self, points: int = 80) -> tuple[Floats, Floats]:
        """Smoothed over a tenth of the range shown, which hides a sampler's noise."""
        first, last = np.interp([0.001, 0.999], self.cdf, self.x)
        x, reach = np.linspace(first, last, points), (last - first) / 20
        return x, (np.interp(x + reach, self.x, self.cdf) - np.interp(x - reach, self.x, self.cdf)) / (
            2 * reach
        )


def standard_error(error: Error, alpha: float) -> float:
    """The one that gives the error's margin, so that it allows for repetitions too."""
    return error.margin(alpha) / t_quantile(error.df, alpha)


def pair_posterior(difference: float, se: float, df: float, scale: float) -> Posterior:
    """The difference between two system effects, when the model is fitted to those two alone.

    A log-uniform prior on the pair's residual spread makes the likelihood Student's. τ's Rayleigh prior,
    with its mode at `scale`, makes the difference's prior a Laplace distribution.
    """
    x = difference + se * _STEPS
    log = -(df + 1) / 2 * np.log1p(_STEPS**2 / df) - np.abs(x) / (scale * 2**0.5)
    return Posterior.of_density(x, np.exp(log - log.max()))


def pooled_posteriors(
    means: Floats, covariance: Floats, pairs: list[tuple[int, int]], scale: float
) -> list[Posterior]:
    """Differences between system effects, when all systems share τ and so shrink towards each other.

    `covariance` is that of the `means`, taken as known. Given τ the posterior is normal.
    """
    count = len(means)
    contrasts = np.linalg.qr(np.eye(count)[:, 1:] - 1 / count)[0]
    noise, axes = np.linalg.eigh(contrasts.T @ covariance @ contrasts)
    noise, axes = np.maximum(noise, 0), contrasts @ axes
    seen, spread = means @ axes, np.square(scale * _SPREADS)[:, None]
    total = spread + noise
    # The grid is even in log τ, which adds a factor of τ to the prior.
    log = 2 * np.log(_SPREADS) - _SPREADS**2 / 2 - (np.log(total) + seen**2 / total).sum(axis=1) / 2
    weight = special.softmax(log)
    likely = weight > 1e-9
    weight, kept = weight[likely], (spread / total)[likely]

    def posterior(direction: Floats) -> Posterior:
        centre, sd = (kept * seen) @ direction, np.sqrt((kept * noise) @ direction**2)
        x = np.linspace((centre - 6 * sd).min(), (centre + 6 * sd).max(), 501)
        return Posterior(x, special.ndtr((x[:, None] - centre) / sd) @ weight / weight.sum())

    return [posterior(axes[first] - axes[second]) for first, second in pairs]
