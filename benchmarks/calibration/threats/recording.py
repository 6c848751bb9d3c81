"""The checks for an arm whose values are capped, cut, without refunds or all 0, or whose ids lie apart."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from benchmarks.calibration.threats.experiment_logs import analysed, has_threat


def seems_recorded_apart(
    rng: Generator,
    users: int = 1500,
    share: float = 0.5,
    rate: float = 0.4,
    skew: float = 0.5,
    days: int = 1,
    gain: float = 1,
    refunds: float = 0,
    prices: int = 0,
    cap: float = np.inf,
    fault: str = "",
) -> bool:
    """A user has the same row on each of `days`. With `prices`, the control's are round and the rest not."""
    is_new = rng.permutation(users) < share * users
    paid = (rng.lognormal(3, skew, users) * np.where(is_new, gain, 1)).round(2)
    if prices:
        paid = rng.integers(5, 5 + prices, users) + 4.99 * is_new
    paid = np.minimum(paid, cap) * (rng.random(users) < rate) * np.where(rng.random(users) < refunds, -1, 1)
    spoilt = {"capped": np.minimum(paid, 30), "cut": np.trunc(paid), "gross": np.maximum(paid, 0)}
    revenue, user = np.where(is_new, spoilt.get(fault, paid), paid), np.repeat(np.arange(users), days)
    return has_threat(
        analysed({"user": user, "revenue": revenue[user]}, is_new[user], share), "different-scales"
    )


def seems_unsound(
    rng: Generator, users: int = 1000, share: float = 0.5, rate: float = 0.2, gain: float = 1, ids: str = ""
) -> bool:
    """Users were `counted` after the split, `sampled` from such a count, or split by `ranges` of real ids."""
    is_new = (np.arange(users) if ids else rng.permutation(users)) < share * users
    steps = rng.geometric({"counted": 1, "sampled": 0.2}.get(ids, 0.01), users)
    user = steps.cumsum() + (0 if ids in ("counted", "sampled") else rng.integers(10**6))
    converted = 1.0 * (rng.random(users) < np.where(is_new, rate, rate / gain))
    found = analysed({"user": user, "conversion": converted}, is_new, share)
    return has_threat(found, "uneven-assignment") or has_threat(found, "lost-data")


def tables() -> list[Table]:
    return [
        table(
            "different-scales: one arm’s values are stored by another rule",
            seems_recorded_apart,
            sound("30 users", users=30),
            sound("A canary of 2%, with refunds", share=0.02, refunds=0.05),
            sound("Rare buyers, with refunds", rate=0.02, refunds=0.2),
            sound("Heavy tails", skew=2),
            sound("200 users repeat their rows", users=200, days=20, gain=2, refunds=0.03),
            sound("All arms have one cap", cap=30, gain=1.3),
            sound("Round prices against dearer ones in .99", prices=40),
            lookalike("One arm’s orders truly have a limit", fault="capped"),
            faulty("One arm is capped", fault="capped"),
            faulty("One arm’s decimals are cut off", fault="cut"),
            faulty("One arm lacks refunds, which are a tenth", fault="gross", refunds=0.1),
        ),
        table(
            "Arms that hold ranges of ids, and a baseline that is always 0",
            seems_unsound,
            sound("80 users", users=80),
            sound("A canary of 2%", share=0.02),
            sound("A control of 2%, with rare buyers", share=0.98, rate=0.02),
            sound("Rare buyers are five times as many", rate=0.04, gain=5),
            sound("Users were numbered after the split", ids="counted"),
            sound("The same, and a fifth of them are kept", ids="sampled"),
            lookalike("The control truly offers nothing to buy", gain=np.inf),
            faulty("The control’s conversions were not logged", gain=np.inf),
            faulty("Older ids are in one arm", ids="ranges"),
        ),
    ]
