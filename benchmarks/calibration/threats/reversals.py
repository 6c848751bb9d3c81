"""The check for an effect that turns round during an experiment."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, sound, table
from benchmarks.calibration.threats.experiment_logs import DAYS, START, analysed, has_threat


def reverses(
    rng: Generator,
    users: int = 1500,
    share: float = 0.5,
    rate: float = 0.15,
    skew: float = 0.5,
    spend: float = 0,
    gains: tuple[float, float] = (1, 1),
    turn: int = DAYS // 2,
    is_staggered: bool = False,
    day_sd: float = 0,
) -> bool:
    """The new arm's rate is multiplied by the first of `gains` before the day `turn`, and then by the second.

    If entry `is_staggered`, days count from each user's own. `spend` is the sd of log amounts, if any.
    """
    user = np.repeat(np.arange(users), np.ceil(rng.lognormal(2.3 - skew**2 / 2, skew, users)).astype(int))
    is_new, since = (rng.permutation(users) < share * users)[user], rng.integers(DAYS, size=len(user))
    day = since + is_staggered * rng.integers(8 * DAYS, size=users)[user]
    chance = rate * rng.gamma(2, 0.5, users)[user] * rng.lognormal(0, day_sd, 9 * DAYS)[day]
    click = rng.random(len(user)) < chance * np.where(is_new, np.where(since < turn, *gains), 1)
    outcome = {"revenue": click * rng.lognormal(3, spend, users)[user]} if spend else {"click": 1 * click}
    columns = {"user": user, "timestamp": START + 86400 * day, **outcome}
    return has_threat(analysed(columns, is_new, share), "reversing-effect")


def tables() -> list[Table]:
    return [
        table(
            "reversing-effect",
            reverses,
            sound("60 users", users=60),
            sound("A canary of 2%", users=2500, share=0.02),
            sound("Rare clicks", rate=0.004),
            sound("A few users have most rows", users=600, skew=1.8),
            sound("Heavy-tailed revenue, a tenth in one arm", spend=2, share=0.1),
            sound("Days differ widely", day_sd=0.7),
            sound("A steady gain of 5%", gains=(1.05, 1.05)),
            sound("A gain of 60% ends and leaves no loss", gains=(1.6, 1)),
            faulty("A gain of 80% becomes a loss of 25%", gains=(1.8, 0.75)),
            faulty("A gain of 40% becomes a loss of 35% in the last four days", gains=(1.4, 0.65), turn=10),
            faulty("It turns a week after each user’s entry", gains=(1.8, 0.7), is_staggered=True),
        )
    ]
