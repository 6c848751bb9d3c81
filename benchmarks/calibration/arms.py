"""Unpaired arms: rare, skewed and heavy-tailed outcomes, in arms from 30 users and at splits up to 99:1."""

from collections.abc import Callable
from functools import partial
from math import exp, inf
from typing import NamedTuple

import numpy as np

from benchmarks.calibration import judging
from benchmarks.calibration.judging import Draw, Sample
from benchmarks.calibration.runner import Cell, Table
from recreport import stats
from recreport.online.totals import linearise
from recreport.support.arrays import Floats

POSITIVE = (0.0, inf)


class Law(NamedTuple):
    """An outcome. `sample(rng, n, ratio)` draws n users, whose true mean is `ratio` times `mean`."""

    name: str
    mean: float
    bounds: stats.Bounds
    sample: Callable[[np.random.Generator, int, float], Floats]


def converts(rate: float) -> Law:
    def sample(rng: np.random.Generator, n: int, ratio: float) -> Floats:
        return (rng.random(n) < rate * ratio) * 1.0

    return Law(f"{100 * rate:g}% convert", rate, stats.UNIT, sample)


def revenue(rate: float, sigma: float, changes: str) -> Law:
    """A share of users buy, and spend a lognormal amount. A change is in their `spend` or in the `buyers`."""

    def sample(rng: np.random.Generator, n: int, ratio: float) -> Floats:
        buys = rng.random(n) < rate * (ratio if changes == "buyers" else 1)
        spent = np.zeros(n)
        spent[buys] = rng.lognormal(3, sigma, buys.sum()) * (ratio if changes == "spend" else 1)
        return spent

    name = f"{100 * rate:g}% spend lognormal(3, {sigma:g}), change in {changes}"
    return Law(name, rate * exp(3 + sigma**2 / 2), POSITIVE, sample)


NORMAL = Law("Normal", 5, stats.UNBOUNDED, lambda rng, n, ratio: rng.normal(5 * ratio, 1, n))
EXPONENTIAL = Law("Exponential", 1, POSITIVE, lambda rng, n, ratio: rng.exponential(ratio, n))
LOGNORMAL = Law("Lognormal(0, 2)", exp(2), POSITIVE, lambda rng, n, ratio: ratio * rng.lognormal(0, 2, n))
PARETO = Law("Pareto(2.2)", 1 / 1.2, POSITIVE, lambda rng, n, ratio: ratio * rng.pareto(2.2, n))
COUNTS = Law("Poisson(0.05)", 0.05, POSITIVE, lambda rng, n, ratio: rng.poisson(0.05 * ratio, n) * 1.0)
SCORES = Law(
    "Scores, 90% zeros",
    0.025,
    stats.UNIT,
    lambda rng, n, ratio: (rng.random(n) < 0.1 * ratio) * rng.random(n) ** 3,
)
BETA = Law("Beta(2, 5)", 2 / 7, stats.UNIT, lambda rng, n, ratio: rng.beta(2 * ratio, 7 - 2 * ratio, n))


def _profit(rng: np.random.Generator, n: int, ratio: float) -> Floats:
    """2% of users bring 20 on average, and 0.2% cost 60."""
    luck = rng.random(n)
    return ratio * rng.exponential(size=n) * (20 * (luck < 0.02) - 60 * (luck > 0.998))


PROFIT = Law("Rare gains and rarer large refunds", 0.28, stats.UNBOUNDED, _profit)


def sample_of(x: Floats, y: Floats, bounds: stats.Bounds, weight: Floats | None = None) -> Sample:
    columns = np.r_[x, np.full(len(y), np.nan)], np.r_[np.full(len(x), np.nan), y]
    return Sample(*columns, stats.Design(weight=weight), bounds, paired=False)


def arms_of(law: Law, candidates: int, baselines: int, baseline_law: Law | None = None) -> Draw:
    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        x, y = law.sample(rng, candidates, ratio), (baseline_law or law).sample(rng, baselines, 1)
        return sample_of(x, y, law.bounds)

    return draw


def click_through(candidates: int, baselines: int, sigma: float, rate: float = 0.05) -> Draw:
    """Users see lognormal(2, `sigma`) impressions. Their own rates are Beta(0.5, 9.5) by default."""

    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        arm = np.repeat([0, 1], [candidates, baselines])
        shown = np.ceil(rng.lognormal(2, sigma, len(arm)))
        shape = 10 * rate * np.where(arm == 0, ratio, 1)
        clicks = rng.binomial(shown.astype(int), rng.beta(shape, 10 - shape)) * 1.0
        rows, weight, *_ = linearise(clicks, shown, arm)
        return sample_of(rows[:candidates], rows[candidates:], stats.UNIT, weight)

    return draw


def heavy_users(candidates: int, baselines: int) -> Draw:
    """Users have lognormal(0, 2) requests each, and a normal level of their own around 0.4."""

    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        users = candidates + baselines
        user = np.repeat(np.arange(users), np.ceil(rng.lognormal(0, 2, users)).astype(int))
        level = rng.normal(np.where(np.arange(users) < candidates, 0.4 * ratio, 0.4), 0.05)
        scores = rng.normal(level[user], 0.05)
        study = sample_of(scores[user < candidates], scores[user >= candidates], stats.UNIT)
        return study._replace(design=stats.Design(user=user))

    return draw


REVENUE, FEWER_BUYERS = revenue(0.02, 1.5, "spend"), revenue(0.02, 1.5, "buyers")

# An outcome, the sizes of the candidate's and the baseline's arms, and the true ratio on the gate's margin.
ERRORS = [
    (converts(0.005), 200, 3800, 1.4),
    (converts(0.005), 200, 3800, 2.0),
    (converts(0.01), 200, 1800, 0.8),
    (converts(0.01), 100, 9900, 3.8),
    (converts(0.01), 500, 500, 2.0),
    (converts(0.05), 30, 2970, 2.0),
    (converts(0.05), 200, 200, 0.5),
    (converts(0.3), 30, 30, 0.7),
    (converts(0.3), 270, 30, 0.7),
    (converts(0.995), 200, 3800, 0.995),
    (REVENUE, 500, 4500, 0.9),
    (REVENUE, 4500, 500, 0.9),
    (FEWER_BUYERS, 4500, 500, 0.9),
    (REVENUE, 2000, 18000, 1.5),
    (REVENUE, 9900, 100, 0.5),
    (REVENUE, 1000, 1000, 0.5),
    (REVENUE, 270, 30, 0.8),
    (revenue(0.1, 2, "spend"), 3000, 1000, 0.7),
    (revenue(0.1, 1, "buyers"), 200, 1800, 2.0),
    (LOGNORMAL, 30, 30, 0.5),
    (LOGNORMAL, 100, 100, 0.5),
    (LOGNORMAL, 1000, 1000, 0.5),
    (LOGNORMAL, 2970, 30, 0.8),
    (LOGNORMAL, 500, 4500, 1.2),
    (PARETO, 50, 950, 1.2),
    (PARETO, 50, 50, 0.5),
    (EXPONENTIAL, 30, 270, 1.2),
    (COUNTS, 100, 1900, 1.5),
    (SCORES, 50, 450, 1.5),
    (SCORES, 100, 100, 0.5),
    (PROFIT, 100, 9900, 0.8),
    (NORMAL, 30, 2970, 0.9),
]
CLICKS = [(200, 1800, 2.0), (1800, 200, 2.0), (30, 2970, 1.0), (500, 500, 2.0), (2000, 18000, 2.0)]
# The same, with a large true ratio.
LARGE_EFFECTS = [
    (converts(0.005), 200, 3800, 6),
    (converts(0.05), 200, 3800, 3),
    (REVENUE, 500, 4500, 5),
    (FEWER_BUYERS, 500, 4500, 5),
    (REVENUE, 2000, 18000, 3),
    (FEWER_BUYERS, 2000, 18000, 3),
    (REVENUE, 2500, 2500, 3),
    (LOGNORMAL, 500, 4500, 3),
    (EXPONENTIAL, 30, 2970, 2),
    (SCORES, 200, 1800, 3),
]
# An outcome, the size of both arms, and a ratio that the t test finds about half of the time or more.
WELL_BEHAVED = [
    (NORMAL, 30, 1.12),
    (NORMAL, 1000, 1.02),
    (BETA, 30, 1.35),
    (BETA, 200, 1.13),
    (EXPONENTIAL, 100, 1.4),
    (converts(0.3), 30, 2),
    (converts(0.1), 200, 1.8),
    (converts(0.05), 200, 2.2),
    (converts(0.02), 5000, 1.35),
    (revenue(0.2, 1, "buyers"), 1000, 1.45),
]


def _name(outcome: str, candidates: int, baselines: int, ratio: float) -> str:
    return f"{outcome}; {candidates:,} against {baselines:,}; ×{ratio:g}"


def tables() -> list[Table]:
    errors = [
        Cell(_name(law.name, *sizes, ratio), partial(judging.errors, arms_of(law, *sizes), law.mean, ratio))
        for law, *sizes, ratio in ERRORS
    ]
    large = [
        Cell(_name(law.name, *sizes, ratio), partial(judging.power, arms_of(law, *sizes), ratio))
        for law, *sizes, ratio in LARGE_EFFECTS
    ]
    # The arms have one mean but different shapes, which a permutation test alone would take for a difference.
    wider = Law("", 5, stats.UNBOUNDED, lambda rng, n, ratio: rng.normal(5 * ratio, 4, n))
    rarer = Law("", 1, POSITIVE, lambda rng, n, ratio: (rng.random(n) < 0.25) * rng.exponential(4 * ratio, n))
    for name, law, other in (
        ("Normal, sd 4 against 1", wider, NORMAL),
        ("A quarter as many spend", rarer, EXPONENTIAL),
    ):
        draw = arms_of(law, 100, 900, other)
        errors.append(Cell(_name(name, 100, 900, 0.9), partial(judging.errors, draw, law.mean, 0.9)))
    for *sizes, sigma in CLICKS:
        name, draw = f"Click-through, lognormal(2, {sigma:g}) impressions", click_through(*sizes, sigma)
        errors.append(Cell(_name(name, *sizes, 0.9), partial(judging.errors, draw, 0.05, 0.9)))
        large.append(Cell(_name(name, *sizes, 3), partial(judging.power, draw, 3)))
    heavy = partial(judging.errors, heavy_users(50, 450), 0.4, 0.9)
    errors.append(Cell(_name("Normal, lognormal(0, 2) requests", 50, 450, 0.9), heavy))
    rare = partial(judging.errors, click_through(200, 3800, 1, rate=0.001), 0.001, 2)
    errors.append(Cell(_name("Click-through of 0.1%, lognormal(2, 1) impressions", 200, 3800, 2), rare))
    well_behaved = [
        Cell(_name(law.name, size, size, ratio), partial(judging.power_lost, arms_of(law, size, size), ratio))
        for law, size, ratio in WELL_BEHAVED
    ]
    return [
        Table("Arms: errors", errors),
        Table("Arms: large effects in hard studies", large),
        Table("Arms: well-behaved studies", well_behaved),
    ]
