"""How often nominal 95% intervals hold the truth, and how wide they are: the tables in docs/statistics.md.

Run `python benchmarks/interval_coverage.py [SIMULATIONS]`.
"""

import sys
from collections.abc import Callable

import numpy as np

from recreport import stats
from recreport.stats import unpaired
from recreport.support.arrays import Floats
from recreport.support.seeds import generator

POPULATION = 400_000
PLAIN = stats.Design()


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


STATISTICS: dict[str, Callable[[Floats, Floats, stats.Bounds], stats.Estimate]] = {
    "Mean": lambda x, y, bounds: stats.mean(x, PLAIN, bounds),
    "Median": lambda x, y, bounds: stats.median(x, PLAIN, bounds),
    "p90": lambda x, y, bounds: stats.quantiles(x, [0.9], PLAIN, bounds)[0],
    "SD": lambda x, y, bounds: stats.sd(x, PLAIN, bounds),
    "IQR": lambda x, y, bounds: stats.iqr(x, PLAIN, bounds),
    "Mean diff.": lambda x, y, bounds: stats.mean_difference(x - y, PLAIN, bounds),
    "Median diff.": lambda x, y, bounds: stats.median_difference(x - y, PLAIN, bounds),
    "Diff. of medians": lambda x, y, bounds: stats.difference_of_medians(x, y, PLAIN, bounds),
    "URisk": lambda x, y, bounds: stats.risk(x - y, PLAIN, 1, bounds).urisk,
}


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def covered(estimates: list[stats.Estimate], truth: float) -> str:
    return f"{100 * np.mean([one.low - 1e-12 <= truth <= one.high + 1e-12 for one in estimates]):.1f}"


def independent_users(simulations: int) -> None:
    row("Scores", "n", *STATISTICS, "Width of mean", "Width of diff.")
    row(*["---"] * (len(STATISTICS) + 4))
    for name, (x, y, bounds) in populations().items():
        truths = {statistic: of(x, y, bounds).value for statistic, of in STATISTICS.items()}
        for n in (200, 1500):
            samples = generator(0, name, n).integers(POPULATION, size=(simulations, n))
            found = {
                key: [of(x[rows], y[rows], bounds) for rows in samples] for key, of in STATISTICS.items()
            }
            widths = [
                np.mean([one.high - one.low for one in found[key]]) / (2 * 1.96 * values.std() / n**0.5)
                for key, values in (("Mean", x), ("Mean diff.", x - y))
            ]
            row(name, n, *(covered(found[key], truths[key]) for key in found), *(f"{w:.2f}" for w in widths))


def repeated_splits(simulations: int) -> None:
    """200 of 800 users in each repetition. The spread of repetitions is in units of one's standard error."""
    row("Repetitions", "Their spread", "Mean", "Median", "Mean diff.", "Gap")
    row(*["---"] * 6)
    for repetitions in (2, 3, 10, 50):
        for spread in (0, 1, 4):
            rng = generator(0, "repetitions", repetitions, spread)
            repetition = np.repeat(np.arange(repetitions), 200)
            found = []
            for _ in range(simulations):
                user = rng.random((repetitions, 800)).argsort(axis=1)[:, :200].ravel()
                shifts = rng.normal(size=(repetitions, 2)) * spread * 0.1
                x = rng.normal(size=800)[user] + rng.normal(size=len(user)) + shifts[repetition, user % 2]
                design = stats.Design(user=user, repetition=repetition)
                estimators = (stats.mean, stats.median, stats.mean_difference)
                found.append([*(of(x, design) for of in estimators), stats.gaps(x, user % 2, 2, design)[0]])
            row(repetitions, spread, *(covered(list(column), 0) for column in zip(*found, strict=True)))


def groups_alike(simulations: int) -> None:
    """1,500 users in 15 groups of 10 to 500 that do not differ."""
    sizes = [10, 10, 15, 15, 20, 30, 40, 50, 60, 80, 100, 120, 150, 300, 500]
    codes = np.repeat(np.arange(len(sizes)), sizes)
    row("Scores", "Any gap, Holm", "Any change in a gap, Holm", "Worst group covered", "Utility covered")
    row(*["---"] * 5)
    for name, (x, y, bounds) in populations().items():
        samples = generator(0, name, "groups").integers(POPULATION, size=(simulations, len(codes)))
        alarms = [
            np.mean(
                [
                    stats.adjust([gap.p for gap in stats.gaps(v[rows], codes, 15, PLAIN)], "holm").min()
                    < 0.05
                    for rows in samples
                ]
            )
            for v in (x, x - y)
        ]
        worst = [stats.worst_group(x[rows], codes, 15, PLAIN, bounds)[1] for rows in samples]
        utility = [stats.group_utility(x[rows], codes, 15, PLAIN, bounds) for rows in samples]
        row(
            name,
            *(f"{100 * rate:.1f}" for rate in alarms),
            covered(worst, x.mean()),
            covered(utility, x.mean()),
        )


def two_arms(simulations: int) -> None:
    """200 users in each arm. The distances resample, so this table takes a quarter of the simulations."""
    rng = generator(0, "arms")

    def compare(x: Floats, y: Floats, bounds: stats.Bounds) -> list[stats.Estimate]:
        a, b = unpaired.Arm(x, PLAIN), unpaired.Arm(y, PLAIN)
        return [
            unpaired.mean_difference(a, b, bounds),
            *unpaired.quantile_differences(a, b, [0.5, 0.9], bounds),
            unpaired.superiority(a, b),
            unpaired.wasserstein(a, b, rng, bounds),
            unpaired.jensen_shannon(a, b, rng),
        ]

    row(
        "Scores",
        "Mean diff.",
        "Diff. of medians",
        "p90 diff.",
        "Superiority",
        "Wasserstein",
        "Jensen–Shannon",
    )
    row(*["---"] * 7)
    for name, (x, y, bounds) in populations().items():
        found = [compare(rng.choice(x, 200), rng.choice(y, 200), bounds) for _ in range(simulations // 4)]
        columns = zip(zip(*found, strict=True), compare(x, y, bounds), strict=True)
        row(name, *(covered(list(column), truth.value) for column, truth in columns))


if __name__ == "__main__":
    for table in (independent_users, repeated_splits, groups_alike, two_arms):
        table(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
        print()
