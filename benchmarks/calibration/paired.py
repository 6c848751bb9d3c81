"""Two systems on the same users: rare hits, rare large losses, heavy users, seeds and repetitions."""

from functools import partial
from math import exp, inf

import numpy as np

from benchmarks.calibration import judging
from benchmarks.calibration.judging import Draw, Sample
from benchmarks.calibration.runner import COVERAGE, FALSE_PASS, Cell, Outcome, Table
from recreport import stats

PLAIN = stats.Design()


def normal(users: int, noise: float = 0.05) -> Draw:
    """Scores around 0.4, whose differences have the standard deviation `noise`."""

    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        y = rng.uniform(0.25, 0.55, users)
        return Sample(y + rng.normal(0.4 * (ratio - 1), noise, users), y, PLAIN, stats.UNIT, paired=True)

    return draw


def hits(users: int, rate: float, graded: bool = False) -> Draw:
    """Hits that the systems share half of the time. Graded ones have a mean size of a quarter."""

    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        luck, other = rng.random((2, users))
        x, y = np.where(rng.random(users) < 0.5, luck, other) < rate * ratio, luck < rate
        sizes = rng.random((2, users)) ** 3 if graded else np.ones((2, users))
        return Sample(x * sizes[0], y * sizes[1], PLAIN, stats.UNIT, paired=True)

    return draw


def revenue(users: int) -> Draw:
    """A tenth of the users spend lognormal(3, 1.5) under each system."""

    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        x, y = (rng.random((2, users)) < 0.1) * rng.lognormal(3, 1.5, (2, users))
        return Sample(ratio * x, y, PLAIN, (0, inf), paired=True)

    return draw


def skewed(users: int) -> Draw:
    """Differences are exponential, with their long tail on the side of losses."""

    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        y = rng.normal(10, 2, users)
        return Sample(y + 10 * (ratio - 1) + 1 - rng.exponential(1, users), y, PLAIN, (0, inf), paired=True)

    return draw


def requests(users: int, sigma: float, user_sd: float = 0.05) -> Draw:
    """Users have lognormal(0, `sigma`) requests each, and a gain of their own with the spread `user_sd`."""

    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        user = np.repeat(np.arange(users), np.ceil(rng.lognormal(0, sigma, users)).astype(int))
        y = rng.uniform(0.3, 0.5, users)[user] + rng.normal(0, 0.03, len(user))
        x = y + rng.normal(0.4 * (ratio - 1), user_sd, users)[user] + rng.normal(0, 0.05, len(user))
        return Sample(x, y, stats.Design(user=user), stats.UNIT, paired=True)

    return draw


def runs(users: int, repetitions: int, seeds: int, sds: tuple[float, float, float]) -> Draw:
    """Every user is in every run. `sds` are the spreads of the gain by repetition, by seed and by run."""
    repetition, seed, user = np.indices((repetitions, seeds, users)).reshape(3, -1)
    design = stats.Design(user=user, repetition=repetition, seed=seed)

    def draw(rng: np.random.Generator, ratio: float) -> Sample:
        y = rng.uniform(0.25, 0.55, users)[user]
        gain = rng.normal(0.4 * (ratio - 1), 0.05, len(user))
        for codes, sd in zip((repetition, seed, repetition * seeds + seed), sds, strict=True):
            gain += rng.normal(0, sd, codes.max() + 1)[codes]
        return Sample(y + gain, y, design, stats.UNIT, paired=True)

    return draw


def rare_losses(users: int, share: float, loss: float, noise: float, rng: np.random.Generator) -> Outcome:
    """Most users gain about 0.005 and a few lose much. The gate's margin is the true mean loss."""
    y = rng.uniform(loss, loss + 0.1, users)
    x = y + np.where(rng.random(users) < share, -loss, 0.005 + rng.normal(0, noise, users))
    difference = Sample(x, y, PLAIN, stats.UNIT, paired=True).difference()
    truth = (1 - share) * 0.005 - share * loss
    return {FALSE_PASS: difference.low >= truth, COVERAGE: judging.covers(difference, truth)}


FEW_HEAVY = "30 users with lognormal(0, 2) requests", requests(30, 2)
MANY_HEAVY = "500 users with lognormal(0, 2) requests", requests(500, 2)
SEEDS = "1,000 users, 5 seeds with sd 0.01", runs(1000, 1, 5, (0, 0.01, 0))
BOTH = "200 users, 5 repetitions × 3 seeds, each run with sd 0.01", runs(200, 5, 3, (0, 0, 0.01))

# A study, the baseline's true mean, and the true ratio on the gate's margin.
ERRORS = [
    ("Normal, 30 users", normal(30), 0.4, 0.95),
    ("Hits of 1%, 200 users", hits(200, 0.01), 0.01, 0.5),
    ("Hits of 1%, 1,500 users", hits(1500, 0.01), 0.01, 0.5),
    ("Hits of 10%, 30 users", hits(30, 0.1), 0.1, 0.5),
    ("Hits of 5%, 200 users", hits(200, 0.05), 0.05, 2),
    ("Graded hits of 5%, 200 users", hits(200, 0.05, graded=True), 0.0125, 0.5),
    ("Revenue, 100 users", revenue(100), 0.1 * exp(4.125), 0.8),
    ("Revenue, 2,000 users", revenue(2000), 0.1 * exp(4.125), 0.8),
    ("Revenue, 200 users", revenue(200), 0.1 * exp(4.125), 0.5),
    ("Exponential losses, 30 users", skewed(30), 10, 0.98),
    ("Exponential losses, 200 users", skewed(200), 10, 0.98),
    (*FEW_HEAVY, 0.4, 0.95),
    ("30 users with lognormal(0, 1) requests", requests(30, 1), 0.4, 0.95),
    ("100 users with lognormal(0, 2.5) requests", requests(100, 2.5), 0.4, 0.95),
    (*MANY_HEAVY, 0.4, 0.95),
    (*SEEDS, 0.4, 0.95),
    ("200 users, 2 seeds with sd 0.01", runs(200, 1, 2, (0, 0.01, 0)), 0.4, 0.95),
    ("200 users, 5 repetitions × 3 seeds, each seed with sd 0.01", runs(200, 5, 3, (0, 0.01, 0)), 0.4, 0.95),
    ("200 users, 3 repetitions × 5 seeds, all with sd 0.01", runs(200, 3, 5, (0.01, 0.01, 0.01)), 0.4, 0.95),
    (*BOTH, 0.4, 0.95),
]
# The number of users, the share who lose, their loss, and the spread of the others' gains.
RARE_LOSSES = [
    (100, 0.02, 0.495, 0),
    (100, 0.02, 0.495, 0.003),
    (100, 0.02, 0.495, 0.02),
    (30, 0.05, 0.3, 0),
    (200, 0.01, 0.85, 0),
    (500, 0.02, 0.495, 0),
    (1000, 0.005, 0.495, 0.001),
]
LARGE_EFFECTS = [
    ("Hits of 1%, 500 users", hits(500, 0.01), 4),
    ("Graded hits of 5%, 500 users", hits(500, 0.05, graded=True), 3),
    ("Revenue, 500 users", revenue(500), 4),
    (*FEW_HEAVY, 1.3),
    (*MANY_HEAVY, 1.1),
    (*SEEDS, 1.05),
    (*BOTH, 1.05),
]
WELL_BEHAVED = [
    ("Normal, 30 users", normal(30), 1.05),
    ("Normal with sd 0.02, 30 users", normal(30, 0.02), 1.02),
    ("Normal, 100 users", normal(100), 1.03),
    ("Normal, 1,500 users", normal(1500), 1.007),
    ("Hits of 30%, 30 users", hits(30, 0.3), 1.8),
    ("Hits of 10%, 200 users", hits(200, 0.1), 1.6),
    ("Graded hits of 50%, 50 users", hits(50, 0.5, graded=True), 1.9),
    ("Graded hits of 30%, 200 users", hits(200, 0.3, graded=True), 1.6),
]


def tables() -> list[Table]:
    errors = [
        Cell(f"{name}; ×{ratio:g}", partial(judging.errors, draw, mean, ratio))
        for name, draw, mean, ratio in ERRORS
    ]
    losses = [
        Cell(
            f"{users:,} users; {100 * share:g}% lose {loss:g}; the rest gain 0.005 with sd {noise:g}",
            partial(rare_losses, users, share, loss, noise),
        )
        for users, share, loss, noise in RARE_LOSSES
    ]
    large, well_behaved = (
        [Cell(f"{name}; ×{ratio:g}", partial(judge, draw, ratio)) for name, draw, ratio in studies]
        for judge, studies in ((judging.power, LARGE_EFFECTS), (judging.power_lost, WELL_BEHAVED))
    )
    return [
        Table("Paired: errors", errors),
        Table("Paired: rare large losses", losses),
        Table("Paired: large effects in hard studies", large),
        Table("Paired: well-behaved studies", well_behaved),
    ]
