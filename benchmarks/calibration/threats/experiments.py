"""Checks of an online experiment's arms."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from recreport.online.snapshots import is_running_total
from recreport.pages.sample_ratio import ALARM
from recreport.stats.allocation import extremes_of_one_arm, keeps_clusters_whole, same_mix, steady_split
from recreport.stats.outages import silent_parts
from recreport.stats.units import log_amounts, parts_in_other_units, unit_factor


def has_units(
    rng: Generator, arms: tuple[int, int], rate: float, sd: float = 1, gain: float = 1, unit: float = 1
) -> bool:
    """`gain` multiplies both the share who pay and what they pay."""
    new = unit * gain * rng.lognormal(3, sd, rng.binomial(arms[0], rate * gain))
    x, y = log_amounts(new), log_amounts(rng.lognormal(3, sd, rng.binomial(arms[1], rate)))
    return bool(unit_factor(x, y) or unit_factor(y, x))


def days_have_units(rng: Generator, orders: int, share: float = 0.5, sd: float = 2, unit: float = 1) -> bool:
    """One arm's amounts are multiplied by `unit` on the first of 50 days."""
    day, is_new = rng.integers(0, 50, orders), rng.random(orders) < share
    paid = rng.lognormal(3, sd, orders) * np.where(is_new & (day == 0), unit, 1)
    return any(parts_in_other_units(paid, day, own).any() for own in (is_new, ~is_new))


def split_changes(rng: Generator, users: int, early: float, late: float, burst: float = 1) -> bool:
    """Users enter over 14 days, and with a `burst` above 1 mostly on the first."""
    day = np.floor(14 * rng.random(users) ** burst)
    return steady_split(rng.random(users) < np.where(day < 7, early, late), day) < ALARM


def mix_differs(rng: Generator, arms: tuple[int, int], values: int, tilt: float = 1) -> bool:
    """The values' sizes are skewed, and by `tilt` more so in the second arm."""
    arm = np.repeat([0, 1], arms)
    return same_mix((values * rng.random(len(arm)) ** (3 * tilt**arm)).astype(int), arm) < ALARM


def has_outage(
    rng: Generator, arms: tuple[int, int], rate: float, decay: float = 1, sd: float = 0, lost: int = 0
) -> bool:
    """The first arm's rate falls by `decay` a day. `sd` varies the days' sizes and effects."""
    sizes = rng.poisson(np.outer(arms, rng.lognormal(0, sd, 14)))
    rates = rate * np.array([decay ** np.arange(14) * rng.lognormal(0, sd / 5, 14), np.ones(14)])
    rates[0, 14 - lost :] = 0
    counts = rng.binomial(sizes, rates.clip(max=1))
    return any(silent_parts(counts[::way], sizes[::way], ALARM / 2, is_ordered=True).any() for way in (1, -1))


def is_clustered(rng: Generator, users: int, values: int, share: float, by_cluster: bool = False) -> bool:
    """Users have one of some values, whose sizes are skewed."""
    cluster = (values * rng.random(users) ** 2).astype(int)
    arm = (rng.permutation(values) < share * values)[cluster] if by_cluster else rng.random(users) < share
    return keeps_clusters_whole(cluster, arm.astype(int))


def has_extremes(
    rng: Generator,
    users: int = 2000,
    share: float = 0.5,
    tail: float = 0,
    gain: float = 1,
    bots: int = 0,
    times: float = 15,
    in_both: bool = False,
    rate: float = 0,
) -> bool:
    """Rows are log-normal or have a Pareto `tail`, and bots `times` the median. A `rate` counts clicks."""
    is_new = rng.permutation(users) < share * users
    rows = 5 * (1 + rng.pareto(tail, users)) if tail else rng.lognormal(2, 0.7, users)
    rows[np.flatnonzero(is_new | in_both)[:bots]] = times * np.median(rows) * rng.lognormal(0, 0.2, bots)
    rows *= np.where(is_new, gain, 1)
    return bool(
        extremes_of_one_arm(rng.poisson(rate * rows) if rate else np.ceil(rows), 1 * is_new, ALARM).any()
    )


def looks_cumulative(
    rng: Generator,
    users: int,
    days: int,
    rate: float,
    growth: float = 1,
    kind: str = "daily",
) -> bool:
    values = (rng.random((users, days)) < rate) * rng.lognormal(3, 1.5, (users, days))
    values *= growth ** np.arange(days)
    so_far = values.cumsum(axis=1)
    shown = {"cumulative": so_far, "subscription": 9.99 * (so_far > 0)}.get(kind, values)
    user, day = np.nonzero(so_far == values if kind == "until a purchase" else np.ones_like(values))
    return is_running_total(user, day.astype(float), shown[user, day])


def tables() -> list[Table]:
    return [
        table(
            "different-scales: money",
            has_units,
            sound("Arms of 30", arms=(30, 30), rate=0.3, sd=2),
            sound("1% pay; 500 against 9,500", arms=(500, 9500), rate=0.01, sd=2),
            sound("Three times as many pay three times as much", arms=(300, 300), rate=0.03, sd=2, gain=3),
            faulty("Cents; 5% of 1,000 pay", arms=(1000, 1000), rate=0.05, unit=100),
            faulty("Cents; 1% pay, heavy-tailed", arms=(1000, 1000), rate=0.01, sd=2, unit=100),
            sound("50 days of 15 heavy-tailed orders", check=days_have_units, orders=750),
            sound("50 days of 100, a canary of 5%", check=days_have_units, orders=5000, share=0.05),
            faulty("Cents on one day of 30 orders", check=days_have_units, orders=1500, sd=1, unit=100),
        ),
        table(
            "changing-split",
            split_changes,
            sound("60 users", users=60, early=0.5, late=0.5),
            sound("5,000 users", users=5000, early=0.5, late=0.5),
            sound("A canary of 1%", users=5000, early=0.01, late=0.01),
            sound("10%, most on the first day", users=1000, early=0.1, late=0.1, burst=8),
            faulty("From 10% to 50% of 1,000", users=1000, early=0.1, late=0.5),
            faulty("From 45% to 55% of 5,000", users=5000, early=0.45, late=0.55),
        ),
        table(
            "uneven-assignment: an experiment’s mix of users",
            mix_differs,
            sound("Arms of 30", arms=(30, 30), values=3),
            sound("A canary of 1%, in 50 countries", arms=(50, 5000), values=50),
            sound("Arms of 2,000, in 50 countries", arms=(2000, 2000), values=50),
            faulty("79% against 89% of 1,000 on one device", arms=(1000, 1000), values=2, tilt=2),
        ),
        table(
            "lost-data",
            has_outage,
            sound("15 users a day", arms=(15, 15), rate=0.3),
            sound("A canary of 1%", arms=(50, 5000), rate=0.05),
            sound("Rare purchases", arms=(1000, 1000), rate=0.003),
            sound("Heavy-tailed days", arms=(200, 200), rate=0.1, sd=2),
            sound("One arm fades by a third a day", arms=(500, 500), rate=0.2, decay=0.67),
            sound("A small arm fades by a third a day", arms=(100, 100), rate=0.1, decay=0.67),
            sound("A tiny arm fades by a third a day", arms=(50, 50), rate=0.1, decay=0.67),
            faulty("Five days of 10 buyers an arm", arms=(100, 100), rate=0.1, lost=5),
            faulty("A day of 50 buyers an arm", arms=(500, 500), rate=0.1, lost=1),
            faulty("Three days of 20 buyers an arm", arms=(200, 200), rate=0.1, lost=3),
        ),
        table(
            "assigned-in-clusters",
            is_clustered,
            sound("30 users in 20 cities", users=30, values=20, share=0.5),
            sound("60 users, few of whom share a value", users=60, values=200, share=0.5),
            sound("A canary of 1%, in households", users=1000, values=1000, share=0.01),
            sound("A canary of 5%, in 8 cities", users=200, values=8, share=0.05),
            faulty("8 cities", users=2000, values=8, share=0.5, by_cluster=True),
            faulty("A tenth of 40 stores", users=2000, values=40, share=0.1, by_cluster=True),
            faulty("Households", users=500, values=400, share=0.5, by_cluster=True),
        ),
        table(
            "extreme-users",
            has_extremes,
            sound("60 users", users=60),
            sound("A tail as heavy as Zipf’s", tail=1),
            sound("The same, with 95% in one arm", tail=1, share=0.95),
            sound("The same, with a canary of 1%", tail=1, share=0.01),
            sound("Everyone is 30% more active in one arm", users=20_000, gain=1.3),
            sound("40 power users, assigned at random", bots=40, in_both=True),
            lookalike("6 of them", bots=6, times=50, in_both=True),
            sound("Everyone is twice as active in one arm", users=20_000, gain=2),
            sound("Rare clicks rise by 30%", users=20_000, gain=1.3, rate=0.05),
            faulty("25 bots at 15 times the median", bots=25),
            faulty("6 bots at 100 times", bots=6, times=100),
        ),
        table(
            "Running totals",
            looks_cumulative,
            sound("30 users on 2 days", users=30, days=2, rate=0.9),
            sound("Rare purchases", users=500, days=14, rate=0.005),
            sound("Spending doubles each day", users=30, days=3, rate=1, growth=2),
            sound("Rows end at a purchase", users=500, days=7, rate=0.1, kind="until a purchase"),
            sound("A subscription", users=500, days=7, rate=0.1, kind="subscription"),
            faulty("Totals of 100 users", users=100, days=7, rate=0.1, kind="cumulative"),
            faulty("Totals of rare purchases", users=500, days=14, rate=0.005, kind="cumulative"),
        ),
    ]
