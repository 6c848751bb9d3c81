"""How often the intervals of quantiles, spreads, distances and groups hold the truth, on kinds of scores."""

from collections.abc import Callable, Mapping
from functools import cache, partial

import numpy as np

from benchmarks.calibration import arms, judging, paired
from benchmarks.calibration.runner import CANNOT_TELL, COVERAGE, Cell, Outcome, Rate, Table
from recreport import stats
from recreport.stats import unpaired
from recreport.support.arrays import Floats
from recreport.support.seeds import generator

POPULATION = 400_000
PLAIN = stats.Design()


@cache
def populations() -> dict[str, tuple[Floats, Floats, stats.Bounds]]:
    """A candidate's and a baseline's correlated scores, for a large population to draw samples from."""
    rng = generator(0, "populations")
    ease = rng.normal(size=(POPULATION, 1))
    luck = rng.normal(size=(POPULATION, 5))

    def ranks(typical: float) -> Floats:
        return np.ceil(typical * np.exp(ease + luck + rng.normal(size=luck.shape)))

    def rbp(rank: Floats) -> Floats:
        return np.minimum(1, (0.2 * 0.8 ** (rank - 1) * (rank <= 100)).sum(axis=1))

    def hits(rate: float) -> Floats:
        chance = luck[:, 0] + rng.normal(size=POPULATION)
        return (chance > np.quantile(chance, 1 - rate)).astype(float)

    def spend(scale: float) -> Floats:
        return hits(0.2) * scale * np.exp(ease[:, 0] * 0.7 + 0.7 * rng.normal(size=POPULATION))

    near, far = (ranks(60), ranks(70)), (ranks(3000), ranks(4000))
    scores = {
        "RBP": [rbp(rank) for rank in near],
        "RBP, 85% zeros": [rbp(rank) for rank in far],
        "RR@100, 85% zeros": [np.where(rank.min(1) <= 100, 1 / rank.min(1), 0) for rank in far],
        "Precision@10": [(rank <= 10).sum(axis=1) / 10 for rank in near],
        "Hits, 50% and 45%": [hits(0.5), hits(0.45)],
        "Hits, 5% and 3%": [hits(0.05), hits(0.03)],
        "Hits, 1% and 0.5%": [hits(0.01), hits(0.005)],
        "Hits, 0.2% and 0.1%": [hits(0.002), hits(0.001)],
        "Graded hits, 1%": [hits(rate) * rng.random(POPULATION) for rate in (0.01, 0.005)],
        "Bell-shaped": [1 / (1 + np.exp(-0.3 * (luck[:, 0] + rng.normal(size=POPULATION)))) for _ in "xy"],
    }
    return {name: (x, y, stats.UNIT) for name, (x, y) in scores.items()} | {
        "Unbounded, 80% zeros": (spend(1.1), spend(1), (0, np.inf))
    }


Estimates = dict[str, stats.Estimate]
Estimator = Callable[[Floats, Floats, stats.Bounds], Estimates]


def of_pairs(x: Floats, y: Floats, bounds: stats.Bounds) -> Estimates:
    return {
        "Mean": stats.mean(x, PLAIN, bounds),
        "Median": stats.median(x, PLAIN, bounds),
        "p90": stats.quantiles(x, [0.9], PLAIN, bounds)[0],
        "SD": stats.sd(x, PLAIN, bounds),
        "IQR": stats.iqr(x, PLAIN, bounds),
        "Mean diff.": stats.mean_contrast(x, y, PLAIN, bounds, paired=True).interval(PLAIN.alpha),
        "Median diff.": stats.median_difference(x - y, PLAIN, bounds),
        "Diff. of medians": stats.difference_of_medians(x, y, PLAIN, bounds),
        "URisk": stats.risk(x - y, PLAIN, 1, bounds).urisk,
    }


def of_arms(x: Floats, y: Floats, bounds: stats.Bounds) -> Estimates:
    a, b, rng = unpaired.Arm(x, PLAIN), unpaired.Arm(y, PLAIN), generator(0, "distances")
    medians, p90 = unpaired.quantile_differences(a, b, [0.5, 0.9], bounds)
    return {
        "Mean diff.": unpaired.mean_difference(a, b, bounds),
        "Diff. of medians": medians,
        "p90 diff.": p90,
        "Superiority": unpaired.superiority(a, b),
        "Wasserstein": unpaired.wasserstein(a, b, rng, bounds),
        "Jensen–Shannon": unpaired.jensen_shannon(a, b, rng),
    }


@cache
def true_values(estimator: Estimator, scores: str) -> dict[str, float]:
    return {name: estimate.value for name, estimate in estimator(*populations()[scores]).items()}


def _covered(estimates: Estimates, truths: Mapping[str, float]) -> dict[Rate, float]:
    return {Rate(name, at_least=92): judging.covers(one, truths[name]) for name, one in estimates.items()}


def same_users(scores: str, users: int, rng: np.random.Generator) -> Outcome:
    x, y, bounds = populations()[scores]
    rows = rng.integers(POPULATION, size=users)
    return _covered(of_pairs(x[rows], y[rows], bounds), true_values(of_pairs, scores))


def two_arms(scores: str, rng: np.random.Generator) -> Outcome:
    x, y, bounds = populations()[scores]
    return _covered(of_arms(rng.choice(x, 200), rng.choice(y, 200), bounds), true_values(of_arms, scores))


def repeated_splits(repetitions: int, spread: float, rng: np.random.Generator) -> Outcome:
    """200 of 800 users in each repetition. The spread of repetitions is in units of one's standard error."""
    repetition = np.repeat(np.arange(repetitions), 200)
    user = rng.random((repetitions, 800)).argsort(axis=1)[:, :200].ravel()
    shifts = rng.normal(size=(repetitions, 2)) * spread * 0.1
    x = rng.normal(size=800)[user] + rng.normal(size=len(user)) + shifts[repetition, user % 2]
    design = stats.Design(user=user, repetition=repetition)
    estimates = {
        "Mean": stats.mean(x, design),
        "Median": stats.median(x, design),
        "Mean diff.": stats.mean_difference(x, design),
        "Gap": stats.gaps(x, user % 2, 2, design)[0],
    }
    return _covered(estimates, dict.fromkeys(estimates, 0.0))


GROUP_SIZES = [10, 10, 15, 15, 20, 30, 40, 50, 60, 80, 100, 120, 150, 300, 500]


def groups_alike(scores: str, rng: np.random.Generator) -> Outcome:
    """1,500 users in 15 groups that do not differ."""
    x, y, bounds = populations()[scores]
    by_group = np.repeat(np.arange(len(GROUP_SIZES)), GROUP_SIZES), len(GROUP_SIZES), PLAIN
    rows = rng.integers(POPULATION, size=sum(GROUP_SIZES))
    alarms: dict[Rate, float] = {}
    for name, values in ("Any false gap", x[rows]), ("Any false change", x[rows] - y[rows]):
        adjusted = stats.adjust([gap.p for gap in stats.gaps(values, *by_group)], "holm")
        alarms[Rate(name, at_most=7)] = (adjusted < judging.ALPHA).any()
    estimates = {
        "Worst group covered": stats.worst_group(x[rows], *by_group, bounds)[1],
        "Utility covered": stats.group_utility(x[rows], *by_group, bounds),
    }
    return alarms | _covered(estimates, dict.fromkeys(estimates, true_values(of_pairs, scores)["Mean"]))


def one_mean(draw: judging.Draw, truth: float, rng: np.random.Generator) -> Outcome:
    """The interval of the candidate's mean in a study of another family."""
    study = draw(rng, 1)
    mean = stats.mean(study.x, study.design, study.bounds)
    return {COVERAGE: judging.covers(mean, truth), CANNOT_TELL: mean.caveat is not None}


def _hard_means() -> list[Cell]:
    laws = [(arms.EXPONENTIAL, 30), (arms.PARETO, 100), (arms.LOGNORMAL, 30), (arms.LOGNORMAL, 500)]
    laws += [(arms.REVENUE, 500), (arms.REVENUE, 5000)]
    studies = [(f"{law.name}; {users:,} users", arms.arms_of(law, users, 1), law.mean) for law, users in laws]
    studies.append(
        ("Click-through, lognormal(2, 2) impressions; 200 users", arms.click_through(200, 2, 2), 0.05)
    )
    studies += [(*study, 0.4) for study in (paired.FEW_HEAVY, paired.SEEDS)]
    return [Cell(name, partial(one_mean, draw, truth)) for name, draw, truth in studies]


def tables() -> list[Table]:
    kinds = list(populations())
    pairs = [Cell(f"{kind}; {n:,}", partial(same_users, kind, n)) for kind in kinds for n in (200, 1500)]
    splits = [
        Cell(f"{count} repetitions with spread {spread}", partial(repeated_splits, count, spread))
        for count in (2, 3, 10, 50)
        for spread in (0, 4)
    ]
    return [
        Table("Coverage: means of hard outcomes", _hard_means()),
        Table("Coverage: paired scores, by number of users", pairs),
        Table("Coverage: arms of 200 users", [Cell(kind, partial(two_arms, kind)) for kind in kinds]),
        Table("Coverage: repeated splits of 200 among 800 users", splits),
        Table("1,500 users in 15 equal groups", [Cell(kind, partial(groups_alike, kind)) for kind in kinds]),
    ]
