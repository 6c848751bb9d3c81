"""A sampler for smooth posteriors of a few parameters, with its convergence check."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from recreport.support.arrays import Floats

LogDensity = Callable[[Floats], Floats]
"""From a row of parameters for each point to a value for each point."""

CHAINS = 4
MOST_R_HAT = 1.01
LEAST_EFFECTIVE = 1000
_PROPOSAL_DF = 6
_STEPS_IN_A_ROUND = 500
_ROUNDS = 12


@dataclass(frozen=True)
class Chains:
    draws: Floats
    """By chain, step and parameter."""
    r_hat: float
    effective: float

    @property
    def converged(self) -> bool:
        return self.r_hat < MOST_R_HAT and self.effective >= LEAST_EFFECTIVE


def sample(log_density: LogDensity, start: Floats, rng: np.random.Generator, least_rounds: int = 1) -> Chains:
    """Metropolis–Hastings with independent Student proposals, run until it converges or its budget ends.

    Proposals do not depend on the chain, so each round's densities are computed at once. The proposal
    starts as the normal approximation at the mode, and a warm-up round moves it to the posterior's moments.
    """
    centre, root = _normal_approximation(log_density, start)

    def propose() -> tuple[Floats, Floats]:
        size = CHAINS * _STEPS_IN_A_ROUND
        unit = rng.standard_normal((size, len(start))) / np.sqrt(
            rng.chisquare(_PROPOSAL_DF, (size, 1)) / _PROPOSAL_DF
        )
        points = centre + unit @ root.T
        proposal = -(_PROPOSAL_DF + len(start)) / 2 * np.log1p(np.square(unit).sum(axis=1) / _PROPOSAL_DF)
        return points, np.nan_to_num(log_density(points) - proposal, nan=-1e300, neginf=-1e300)

    points, log_weight = propose()
    weight = special.softmax(log_weight)
    if 1 / np.square(weight).sum() > 10 * len(start):
        centre, root = weight @ points, np.linalg.cholesky(np.cov(points.T, aweights=weight))

    rounds = []
    for done in range(1, _ROUNDS + 1):
        points, log_weight = propose()
        rounds.append(np.column_stack([points, log_weight, np.log(rng.random(len(points)))]))
        steps = np.concatenate(rounds).reshape(-1, CHAINS, len(start) + 2).swapaxes(0, 1)
        draws = np.array([chain[_visited(chain[:, -2], chain[:, -1]), :-2] for chain in steps])[:, 20:]
        chains = Chains(draws, *diagnose(draws))
        if chains.converged and done >= least_rounds:
            break
    return chains


def _visited(log_weight: Floats, log_uniform: Floats) -> list[int]:
    """The proposal at which a chain stands after each step."""
    weights, at, path = log_weight.tolist(), 0, []
    for step, threshold in enumerate(log_uniform.tolist()):
        at = step if weights[step] - weights[at] > threshold else at
        path.append(at)
    return path


def _normal_approximation(log_density: LogDensity, start: Floats) -> tuple[Floats, Floats]:
    """The posterior's mode and a root of its covariance there (Laplace's approximation)."""
    from scipy.optimize import minimize

    size, step = len(start), 1e-3
    unit = np.eye(size) * step
    corners = np.array([a * unit[:, None] + b * unit[None] for a, b in product((1, -1), repeat=2)])

    def cost(points: Floats) -> Floats:
        return -np.nan_to_num(log_density(points), nan=-1e100, neginf=-1e100)

    # The density is computed for many points at once, so each derivative takes one call.
    def gradient(point: Floats) -> Floats:
        ahead, behind = cost(point + np.r_[unit, -unit]).reshape(2, size)
        return (ahead - behind) / (2 * step)

    def hessian(point: Floats) -> Floats:
        both, first, second, neither = cost(point + corners.reshape(-1, size)).reshape(4, size, size)
        return (both + neither - first - second) / (4 * step**2)

    mode = minimize(
        lambda point: cost(point[None])[0], start, jac=gradient, hess=hessian, method="trust-exact", tol=1e-2
    ).x
    curvature, axes = np.linalg.eigh(hessian(mode))
    return mode, axes / np.sqrt(np.maximum(np.abs(curvature), 1e-2))


def diagnose(draws: Floats) -> tuple[float, float]:
    """Return the worst split R-hat and the least effective sample size over the parameters.

    `draws` are by chain, step and parameter. ArviZ computes both, as in Vehtari et al. (2021).
    """
    from arviz_stats.base import array_stats

    if not np.ptp(draws, axis=1).any(axis=0).all():
        return np.inf, 0.0
    r_hat = array_stats.rhat(draws, chain_axis=0, draw_axis=1, method="split")
    effective = array_stats.ess(draws, chain_axis=0, draw_axis=1, method="mean")
    return float(r_hat.max()), float(effective.min())
