"""Checks that need an experiment's rows, with their users and times."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from benchmarks.calibration.runner import FALSE_CLEAR, Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.results import Results
from recreport.study import make_study
from recreport.support.cache import Cache

DAYS, START = 14, 1_777_593_600


def analysed(columns: dict[str, Any], is_new: np.ndarray, share: float = 0.5) -> Results:
    log = pa.table(columns | {"arm": np.where(is_new, "new", "control")})
    online = {"log": log, "duplicates": "keep", "allocation": {"control": 1 - share, "new": share}}
    return analyse(gather(make_study({"online": online, "min-group-size": 1}), Cache.locate()), ["online"])


def has_threat(results: Results, name: str) -> bool:
    return any(threat.name == name for threat in results.threats)


def has_dip(
    rng: Generator,
    users: int = 1500,
    share: float = 0.5,
    rate: float = 0.15,
    skew: float = 0.5,
    spend: float = 0,
    gain: float = 1,
    on_ios: float = 1,
    on_days: float = 1,
    novelty: float = 1,
    rows_kept: float = 1,
) -> bool:
    """Users differ in appetite, and by `skew` in activity. `spend` is the sd of their log amounts, if any.

    The new arm's rate is multiplied by `gain`, by `on_ios` on one of three devices, by `on_days` on two days,
    and at first by `novelty`. On those two days it keeps `rows_kept` of its rows.
    """
    user = np.repeat(np.arange(users), np.ceil(rng.lognormal(2.3 - skew**2 / 2, skew, users)).astype(int))
    is_new, device = (rng.permutation(users) < share * users)[user], rng.integers(3, size=users)[user]
    day = rng.integers(DAYS, size=len(user))
    is_hit = day // 2 == 3
    effect = gain * np.where(device, 1, on_ios) * np.where(is_hit, on_days, 1) * novelty ** (0.7**day)
    click = rng.random(len(user)) < rate * rng.gamma(2, 0.5, users)[user] * np.where(is_new, effect, 1)
    outcome = {"revenue": click * rng.lognormal(3, spend, users)[user]} if spend else {"click": 1 * click}
    columns = {"user": user, "timestamp": START + 86400 * day, "device": device, **outcome}
    kept = ~(is_new & is_hit) | (rng.random(len(user)) < rows_kept)
    results = analysed({name: own[kept] for name, own in columns.items()}, is_new[kept], share)
    return has_threat(results, "lost-data")


def windows_differ(
    rng: Generator,
    users: int = 600,
    share: float = 0.5,
    stay: tuple[float, float] = (10, 10),
    window: int = DAYS,
    is_stated: bool = False,
) -> bool:
    """Users enter over two weeks, and each arm's `stay` so many days. The control's `window` may be short."""
    is_new, entry = rng.permutation(users) < share * users, rng.integers(DAYS, size=users)
    length = np.minimum(np.where(is_new, DAYS, window), 20 - entry)
    user = np.repeat(np.arange(users), 1 if is_stated else rng.geometric(0.15, users))
    since = rng.exponential(np.take(stay, 1 * is_new[user])).astype(int) * (np.diff(user, prepend=-1) == 0)
    columns = {
        "user": user,
        "assigned_at": START + 86400 * entry[user],
        "revenue": rng.lognormal(3, 1, len(user)) * (rng.random(len(user)) < 0.3),
    }
    columns |= {"window_days": length} if is_stated else {"timestamp": START + 86400 * (entry[user] + since)}
    kept = since < length[user]
    results = analysed({name: own[kept] for name, own in columns.items()}, is_new[user][kept], share)
    return has_threat(results, "uneven-windows")


def delays_end(
    rng: Generator,
    users: int = 4000,
    share: float = 0.5,
    rate: float = 0.2,
    slower: float = 1,
    skew: float = 0,
    step: int = 1,
    window: float = np.inf,
) -> bool:
    """Users convert after about a day, times `slower` in the new arm. The control's `window` is in days."""
    is_new, entry = rng.permutation(users) < share * users, START + rng.integers(DAYS * 86400, size=users)
    days = rng.exponential(1, users) * rng.lognormal(0, skew, users) * np.where(is_new, slower, 1)
    converts = (rng.random(users) < rate) & (days < np.where(is_new, 90, min(window, 90)))
    times = pa.array((entry + days * 86400).astype(int) // step * step, mask=~converts)
    columns = {"user": np.arange(users), "assigned_at": entry // step * step, "converted_at": times}
    return has_threat(analysed(columns | {"conversion": 1 * converts}, is_new, share), "uneven-windows")


def switchback(
    rng: Generator, unit: str, users: int = 300, hours: int = 12, gain: float = 1, sd: float = 0.3
) -> Results:
    """Each `unit` gets an arm at random. Windows of `hours` differ by `sd` in their log rate."""
    session = np.repeat(np.arange(4 * users), rng.integers(1, 6, 4 * users))
    user = (users * rng.random(4 * users) ** 2).astype(int)[session]
    time = rng.integers(DAYS * 86400, size=4 * users)[session]
    window, windows = time // (3600 * hours), DAYS * 24 // hours
    owner = {"user": user, "session": session, "row": np.arange(len(user))}.get(unit, window)
    is_new = rng.permutation(int(owner.max()) + 1)[owner] % 2 == 1
    chance = 0.2 * rng.lognormal(0, sd, windows)[window] * np.where(is_new, gain, 1)
    columns = {"user": user, "session_id": session, "click": 1 * (rng.random(len(user)) < chance)}
    return analysed(
        columns | {"timestamp": START + time} | ({"window": window} if hours < 24 else {}), is_new
    )


def seems_switched(rng: Generator, **options: Any) -> bool:
    return has_threat(switchback(rng, **options), "assigned-in-clusters")


def is_clear(rng: Generator, **options: Any) -> bool:
    claims = switchback(rng, "window", **options).claims()
    return any(claim.is_clear for claim in claims if claim.estimate.statistic == "mean-difference")


def pasts_differ(
    rng: Generator,
    users: int = 2000,
    share: float = 0.5,
    rate: float = 0.5,
    spend: float = 1,
    bias: float = 1,
) -> bool:
    """The new arm doubles revenue, and its users had spent `bias` times as much before."""
    is_new = rng.random(users) < share
    past = (rng.random(users) < rate) * rng.lognormal(3, spend, users) * np.where(is_new, bias, 1)
    columns = {"user": np.arange(users), "revenue": (past + rng.random(users)) * (1 + is_new)}
    return has_threat(analysed(columns | {"pre_revenue": past}, is_new, share), "unbalanced-covariate")


def tables() -> list[Table]:
    return [
        table(
            "unbalanced-covariate: a column from before",
            pasts_differ,
            sound("60 users", users=60),
            sound("A canary of 2%", share=0.02),
            sound("Rare buyers", rate=0.01),
            sound("Heavy-tailed revenue, a tenth in one arm", spend=2.5, share=0.1),
            faulty("One arm had spent half as much again", bias=1.5),
            faulty("One arm had spent twice as much", bias=2),
        ),
        table(
            "lost-data: part of a day or a platform",
            has_dip,
            sound("60 users", users=60),
            sound("A canary of 2%", users=2500, share=0.02),
            sound("Rare clicks", rate=0.004),
            sound("A few users have most rows", users=600, skew=1.8),
            sound("Heavy-tailed revenue, a tenth in one arm", spend=2, share=0.1),
            sound("Clicks are halved everywhere", gain=0.5),
            sound("A gain of 40% on one device alone", on_ios=1.4),
            sound("A gain of 60% that wears off", novelty=1.6),
            lookalike("Clicks truly triple on one device alone", on_ios=3),
            faulty("One device loses 80% of its clicks", on_ios=0.2),
            faulty("One device of 5,000 users loses 60%", users=5000, on_ios=0.4),
            faulty("Two days lose 80% of their clicks", users=3000, on_days=0.2),
            faulty("Two days lose 70% of their rows", rows_kept=0.3),
        ),
        table(
            "uneven-windows",
            windows_differ,
            sound("60 users", users=60),
            sound("A canary of 2%", users=2000, share=0.02),
            sound("One arm keeps users half as long again", users=2000, stay=(2, 3)),
            sound("A column gives each user’s window", is_stated=True),
            faulty("It gives 7 days against 14", is_stated=True, window=7),
            faulty("Rows stop 7 days after entry, against 14", window=7, users=1000),
        ),
        table(
            "uneven-windows: times of conversions",
            delays_end,
            sound("60 users", users=60),
            sound("A canary of 2%", share=0.02),
            sound("Rare conversions", rate=0.005),
            sound("Heavy-tailed delays", skew=2),
            sound("One arm takes three times as long", slower=3),
            sound("The same, in whole days", slower=3, step=86400),
            sound("Twice as long, 20,000 users", slower=2, users=20_000),
            faulty("One arm counts only the first day", window=1),
            faulty("The same, in whole days", window=1, step=86400),
        ),
        table(
            "assigned-in-clusters: switchbacks",
            seems_switched,
            sound("Users are assigned", unit="user"),
            sound("The same, 12 users", unit="user", users=12, hours=1),
            sound("Sessions are assigned", unit="session"),
            sound("The same, in hours that few share", unit="session", users=30, hours=1),
            sound("Impressions are assigned", unit="row", hours=24),
            faulty("Half days are assigned", unit="window"),
            faulty("Days are assigned, with only a timestamp", unit="window", hours=24),
        ),
        table(
            "A switchback’s verdict is clear",
            is_clear,
            (FALSE_CLEAR, "No effect, half days", {}),
            (FALSE_CLEAR, "No effect, windows of two hours", {"hours": 2, "sd": 0.6}),
            (FALSE_CLEAR, "No effect, days", {"hours": 24}),
            faulty("Clicks double, windows of two hours", gain=2, hours=2),
        ),
    ]
