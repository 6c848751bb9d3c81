"""The check for an arm whose counts or amounts are all even."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from benchmarks.calibration.threats.experiment_logs import analysed, has_threat


def seems_doubled(
    rng: Generator,
    users: int = 600,
    share: float = 0.5,
    rate: float = 0.15,
    skew: float = 0.5,
    days: int = 1,
    gain: float = 1,
    slots: tuple[int, int] = (1, 1),
    prices: tuple[float, float] | None = None,
    doubled: str = "",
) -> bool:
    """A user has the same row on each of `days`. Each arm has its `slots` on a page, and maybe one price."""
    is_new = rng.permutation(users) < share * users
    shown = np.ceil(rng.lognormal(2, skew, users)).astype(int) * np.take(slots, 1 * is_new)
    clicks = rng.binomial(shown, rate * np.where(is_new, gain, 1))
    price = np.take(prices, 1 * is_new) if prices else rng.lognormal(3, 2 * skew, users)
    columns = {"impressions": shown, "clicks": clicks, "revenue": (clicks * price).round(2)}
    columns = {name: own * (1 + is_new * (name == doubled)) for name, own in columns.items()}
    columns["impressions"] = np.maximum(columns["impressions"], columns["clicks"])
    user = np.repeat(np.arange(users), days)
    rows = {name: own[user] for name, own in columns.items()} | {"user": user}
    return has_threat(analysed(rows, is_new[user], share), "doubled-counts")


def tables() -> list[Table]:
    return [
        table(
            "doubled-counts",
            seems_doubled,
            sound("20 users", users=20),
            sound("A canary of 2%", share=0.02),
            sound("Rare clicks", rate=0.002),
            sound("Heavy tails", skew=2),
            sound("30 users repeat their rows", users=30, days=20),
            sound("Clicks truly double", gain=2),
            sound("Pages of 5 slots against 10", slots=(5, 10)),
            sound("One price of 9.99 against 19.98", prices=(9.99, 19.98)),
            lookalike("Pages of 1 slot against 2", slots=(1, 2)),
            *(faulty(f"Doubled {name}", doubled=name) for name in ("clicks", "impressions", "revenue")),
        )
    ]
