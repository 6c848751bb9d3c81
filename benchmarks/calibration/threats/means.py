"""Checks of tables that hold only a mean for each run."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from recreport.errors import UserError
from recreport.evidence.copied_runs import refuse_copied_runs
from recreport.evidence.single_scores import are_single_scores
from recreport.evidence.swapped_metrics import mirrored_system
from recreport.inputs.derived import is_average
from recreport.inputs.mixed_settings import split_by
from recreport.inputs.training_runs import soaring_run

SYSTEMS, SEEDS = 4, 5


def has_copied_runs(
    rng: Generator,
    users: int = 2000,
    rate: float = 0.3,
    noise: float = 0.3,
    digits: int = 4,
    datasets: int = 3,
    metric: str = "ndcg",
    collapses: bool = False,
    copies: int = 0,
    copiers: int = 1,
    with_hits: bool = False,
) -> bool:
    """A seed draws each user's rank afresh with the chance `noise`. The first system has nothing random."""

    def gains(seeds: int) -> np.ndarray:
        shape = SYSTEMS, seeds, datasets, users
        hits = rng.random(shape) < rate
        return hits / np.log2(1 + rng.integers(1, 11, shape)) if metric == "ndcg" else hits

    is_fresh = rng.random((SYSTEMS, SEEDS, datasets, users)) < noise
    is_fresh[0] = False
    scores = np.where(is_fresh, gains(SEEDS), gains(1))
    values = {}
    top = scores * (scores > 0.38)
    more = {"hit@10": scores > 0, "ndcg@5": top, "hit@5": top > 0} if with_hits else {}
    for name, own in {metric: scores, **more}.items():
        means = own.mean(axis=-1)
        if collapses:
            means[1:, -1] *= 0.8
        means[1 : 1 + copiers, 1 : 1 + copies] = means[1 : 1 + copiers, :1]
        values |= {(str(at), name): runs.round(digits).ravel() for at, runs in enumerate(means)}
    try:
        refuse_copied_runs(list("abc")[:datasets], list("12345"), values)
    except UserError:
        return True
    return False


def has_mirrored_means(
    rng: Generator,
    users: int = 2000,
    rate: float = 0.15,
    spread: float = 0.7,
    tilt: float = 0.0,
    swapped: bool = False,
) -> bool:
    """Each relevant item is found with a chance that `tilt` ties to its user's activity."""
    relevant = np.ceil(rng.lognormal(0.5, spread, users)).astype(int)
    chance = rate * rng.uniform(0.7, 1.3, (SYSTEMS, 1)) * relevant ** rng.normal(0, tilt, (SYSTEMS, 1))
    hits = np.minimum(rng.binomial(relevant, np.minimum(chance, 1)), 10)
    discount = 1 / np.log2(np.arange(2, 12))
    is_hit = rng.random((SYSTEMS, users, 10)).argsort(axis=-1) < hits[..., None]
    ndcg = is_hit @ discount / discount.cumsum()[np.minimum(relevant, 10) - 1]
    means = np.array([ndcg.mean(axis=1), (hits / relevant).mean(axis=1)])
    if swapped:
        means[:, 0] = means[::-1, 0]
    return mirrored_system(*means) is not None


def has_mixed_settings(
    rng: Generator,
    runs: int = 10,
    share: float = 0.5,
    spread: float = 0.01,
    tails: float = 100,
    digits: int = 4,
    collapses: float = 0.0,
    loss: float = 0.0,
) -> bool:
    """Twelve systems and data sets, and a column such as `gpu` that costs the first of them `loss`."""
    setting = (rng.random((12, runs)) < share).astype(int)
    score = 0.2 * np.exp(spread * rng.standard_t(tails, setting.shape))
    score *= np.where(rng.random(setting.shape) < collapses, 0.7, 1)
    if loss:
        setting[0] = np.arange(runs) % 2 if share else np.arange(runs) == 0
        score[0] *= 1 - loss * setting[0]
    return bool(split_by(setting.ravel(), score.round(digits).ravel(), np.repeat(np.arange(12), runs)))


def has_soaring_run(
    rng: Generator,
    runs: int = SEEDS,
    tasks: int = 12,
    spread: float = 0.01,
    tails: float = 100,
    uneven: float = 0.0,
    hits: int = 0,
    digits: int = 4,
    collapses: float = 0.0,
    factor: float = 1.0,
) -> bool:
    """Seeds matter more to some tasks by `uneven`. With `hits`, a score is a count among 500 users."""
    spreads = spread * rng.lognormal(0, uneven, (tasks, 1))
    score = 0.2 * np.exp(spreads * rng.standard_t(tails, (tasks, runs)))
    score = rng.poisson(hits, score.shape) / 500 if hits else score
    score *= np.where(rng.random(score.shape) < collapses, 0.7, 1)
    score[0, 0] *= factor
    return bool(soaring_run(score.round(digits).ravel(), np.repeat(np.arange(tasks), runs)))


def has_average(
    rng: Generator,
    systems: int = SYSTEMS,
    level: float = 0.1,
    spread: float = 0.7,
    digits: int = 4,
    averaged: bool = False,
) -> bool:
    """Three data sets whose levels differ by `spread`, with methods that keep their order on them."""
    means = level * rng.lognormal(0, spread, (3, 1)) * rng.lognormal(0, 0.2, systems)
    means *= rng.lognormal(0, 0.03, means.shape)
    if averaged:
        means[-1] = means[:-1].mean(axis=0)
    return is_average(means[-1].round(digits), means[:-1].round(digits))


def has_single_scores(
    rng: Generator,
    metric: str = "ndcg@10",
    users: int = 500,
    datasets: int = 4,
    systems: int = SYSTEMS,
    rate: float = 0.15,
    spread: float = 0.7,
    digits: int = 4,
    failures: float = 0.0,
) -> bool:
    """Means over `users`, some of which are `failures` and written as 0. One user gives no mean."""
    relevant = np.ceil(rng.lognormal(spread, spread, (datasets, users))).astype(int)
    chance = rate * rng.lognormal(0, 0.5, (datasets, 1)) * rng.uniform(0.7, 1.3, (systems, 1, 1))
    hits = np.minimum(rng.binomial(relevant, np.minimum(chance, 1)), 10)
    is_hit = rng.random((*hits.shape, 10)).argsort(axis=-1) < hits[..., None]
    discount = 1 / np.log2(np.arange(2, 12))
    scores = {
        "ndcg@10": is_hit @ discount / discount.cumsum()[np.minimum(relevant, 10) - 1],
        "recall@10": hits / relevant,
        "precision@10": hits / 10,
        "hit@10": hits > 0,
        "rr@10": (hits > 0) / (1 + is_hit.argmax(axis=-1)),
    }
    means = scores[metric].mean(axis=-1).round(digits)
    return are_single_scores(means * (rng.random(means.shape) >= failures), metric)


def tables() -> list[Table]:
    metrics = "ndcg@10", "recall@10", "precision@10", "hit@10", "rr@10"
    return [
        table(
            "Single people taken for data sets",
            has_single_scores,
            *(
                sound(f"{one}, {at} digits", metric=one, digits=at, users=200)
                for one in metrics
                for at in (2, 4)
            ),
            sound("Rare hits, three digits", rate=0.005, digits=3),
            sound("Hit rates of 50 users", metric="hit@10", users=50),
            sound("Thirty data sets, two digits", metric="recall@10", datasets=30, users=100, digits=2),
            sound("One run in twenty is written as 0", failures=0.05, users=200),
            lookalike("Hit rates of 20 users", metric="hit@10", users=20),
            *(faulty(f"{one}, four people", metric=one, users=1, rate=0.3) for one in metrics),
            faulty("Three people, two systems", users=1, rate=0.3, datasets=3, systems=2),
        ),
        table(
            "An average taken for a data set",
            has_average,
            sound("Four digits"),
            sound("Two methods, three digits", systems=2, digits=3),
            sound("Two digits", digits=2),
            sound("Data sets alike", spread=0.05),
            sound("Rare hits", level=0.005),
            faulty("Four digits", averaged=True),
            faulty("Three digits", averaged=True, digits=3),
        ),
        table(
            "Runs of two settings taken for seeds",
            has_mixed_settings,
            sound("Ten runs"),
            sound("Four runs", runs=4, spread=0.05),
            sound("Lopsided", runs=20, share=0.1, spread=0.05),
            sound("Heavy tails", tails=2, spread=0.03),
            sound("Two digits", digits=2, spread=0.02),
            sound("One run in twenty collapses", collapses=0.05),
            lookalike("Three of five runs collapse", runs=5, collapses=0.6),
            faulty("A loss of 5%", loss=0.05),
            faulty("A loss of 15%, three runs each", runs=6, loss=0.15),
            faulty("One run of six, a loss of 10%", runs=6, share=0, loss=0.1),
            faulty("One run of four, a loss of 20%", runs=4, share=0, loss=0.2),
        ),
        table(
            "One run far above its system's other seeds",
            has_soaring_run,
            sound("Five runs"),
            sound("Three noisy runs, two systems", runs=3, tasks=2, spread=0.15),
            sound("Four noisy runs, one system", runs=4, tasks=1, spread=0.1),
            sound("Some systems are far less stable", runs=3, spread=0.02, uneven=0.7),
            sound("Heavy tails", tails=3, spread=0.02),
            sound("Rare hits", runs=3, hits=5),
            sound("Two digits", digits=2, spread=0.02),
            sound("One run in twenty collapses", collapses=0.05),
            lookalike("One of three runs collapses", runs=3, collapses=0.3),
            faulty("0.32 typed for 0.23", factor=1.39),
            faulty("Doubled, three noisy runs", runs=3, spread=0.03, factor=2),
        ),
        table(
            "A run copied under another seed",
            has_copied_runs,
            sound("Four digits"),
            sound("Three digits, one data set", digits=3, datasets=1),
            sound("Hit rates of 97 users, all digits", users=97, metric="hit", digits=16),
            sound("Hit rates of 943 users, six digits", users=943, metric="hit", digits=6, datasets=1),
            sound("Rare hits, 50 users", users=50, rate=0.03, digits=16),
            sound("One seed is far worse", noise=0.02, collapses=True),
            sound("Seeds hardly matter", noise=0.001, digits=16),
            sound("One data set, four digits", datasets=1),
            sound("Four metrics, one data set", datasets=1, with_hits=True),
            sound("Four metrics, three digits, 300 users", users=300, digits=3, datasets=1, with_hits=True),
            sound("Four metrics, rare hits", rate=0.03, noise=0.05, datasets=1, with_hits=True),
            sound("Four metrics, sound runs of 10,000 users", users=10_000, datasets=1, with_hits=True),
            lookalike("A seed moves one user in 300", users=300, noise=0.003, digits=16),
            faulty("Four digits, three data sets", copies=1),
            faulty("All digits, one data set", copies=1, digits=16, datasets=1),
            faulty("Four digits, one data set", copies=1, datasets=1),
            faulty("Four metrics, four digits, one data set", copies=1, datasets=1, with_hits=True),
            faulty("Four metrics, 10,000 users", users=10_000, copies=1, datasets=1, with_hits=True),
            faulty("Three systems, four digits, one data set", copies=1, datasets=1, copiers=3),
            faulty("Two copies, four digits, one data set", copies=2, datasets=1),
        ),
        table(
            "One system's metrics under each other's headings",
            has_mirrored_means,
            sound("2,000 users"),
            sound("50 users", users=50),
            sound("Rare hits, 200 users", users=200, rate=0.02),
            sound("Heavy-tailed activity", users=500, spread=1.5),
            sound("Systems favour light or heavy users", tilt=0.15),
            lookalike("Systems serve quite different users", tilt=0.5, spread=1.5),
            faulty("2,000 users", swapped=True),
        ),
    ]
