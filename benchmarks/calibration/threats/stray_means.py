"""Checks for a baseline's row that was copied, zeroed or mistyped."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from recreport.errors import UserError
from recreport.evidence.copied_means import refuse_copied_systems
from recreport.evidence.stray_means import refuse_stray_means


def has_stray_row(
    rng: Generator,
    users: int = 5000,
    rate: float = 0.1,
    spread: float = 0.1,
    with_hits: bool = True,
    fault: str = "",
) -> bool:
    """A is the best baseline if there is a fault, and D is the proposed method."""
    rates = rate * rng.lognormal(0, spread, (4, 3))
    rates[0] *= 1.4 if fault else 1
    hits = rng.binomial(users, rates.clip(0, 0.9)) / users
    ndcg = hits * rng.uniform(0.5, 0.6, hits.shape)
    means = np.stack([ndcg, hits if with_hits else ndcg * 0.8], axis=1)
    if fault == "copy":
        means[0] = means[1]
    elif fault == "zero":
        means[0, :, 0] = 0
    elif fault == "digit":
        means[0, 0, 0] /= 10
    values = {
        (name, str(at)): column.round(4)
        for name, own in zip("ABCD", means, strict=True)
        for at, column in enumerate(own)
    }
    try:
        refuse_copied_systems(values, ["D"])
        refuse_stray_means(list("abc"), values, ["D"])
    except UserError:
        return True
    return False


def tables() -> list[Table]:
    return [
        table(
            "A baseline's means copied, zeroed or mistyped",
            has_stray_row,
            sound("Close rivals", spread=0.01),
            sound("Systems differ widely between data sets", spread=1),
            sound("30 users", users=30, rate=0.05),
            sound("Rare hits, 500 users", users=500, rate=0.01),
            lookalike("30 users and no hit rate", users=30, rate=0.05, with_hits=False),
            faulty("A copied row", fault="copy"),
            faulty("Zeros for a failed run", fault="zero"),
            faulty("A slipped digit", fault="digit"),
        )
    ]
