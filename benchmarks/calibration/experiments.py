"""A/B tests as teams run them: daily looks, covariates, ratios and caps; and one period's own mean."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.calibration.days import RATE, Launch
from benchmarks.calibration.runner import COVERAGE, FALSE_CLEAR, POWER, Cell, Outcome, Rate, Table
from recreport import stats
from recreport.online.covariates import Covariate
from recreport.online.evidence import observe
from recreport.online.logs import Log
from recreport.online.settings import DEFAULT_PLANNED_USERS
from recreport.study import Study
from recreport.support.arrays import Codes, Floats

DAYS = 14
EVER_CLEAR = Rate("False claim at any look", at_most=5)
EVER_CLEAR_IF_FIXED = Rate("The same without `sequential`")
LIFT_COVERED, MEAN_COVERED = Rate("Lift covered", at_least=92), Rate("Mean covered", at_least=92)

_STUDY = Study.model_construct()


def _log(arm: Codes, values: Floats, **settings: Any) -> Log:
    user = np.arange(len(arm))
    return Log(
        ["A", "B"], arm, {"amount": values}, {}, user, None, False, None, {}, Counter(), [], **settings
    )


def _columns(log: Log) -> tuple[Floats, Floats, stats.Design, stats.Bounds]:
    pooled = observe(log, "A", _STUDY).pooled
    values = pooled.of(pooled.primary)
    return values["B"], values["A"], pooled.design_of(pooled.primary), pooled.primary.bounds


def _is_clear(log: Log) -> bool:
    interval = stats.mean_contrast(*_columns(log), paired=False).interval(0.05)
    return interval.low > 0 or interval.high < 0


def daily_looks(
    rng: np.random.Generator, daily: int, share: float, rate: float, spends: bool, returns: bool
) -> Outcome:
    """An A/A test. `share` of the users are in B, and with `returns` their totals grow every day."""
    users = daily * DAYS
    arm, first_day = (rng.random(users) < share).astype(np.int64), np.arange(users) // daily
    amounts = (rng.random((DAYS, users)) < rate) * (rng.lognormal(3, 1.5, (DAYS, users)) if spends else 1.0)
    day = np.arange(DAYS)[:, None]
    totals = np.cumsum(amounts * (day >= first_day if returns else day == first_day), axis=0)
    looks = [(arm[first_day <= today], totals[today, first_day <= today]) for today in range(DAYS)]
    # The sequential interval holds the fixed one, so only a look that is clear by that can be clear by it.
    clear = [look for look in looks if _is_clear(_log(*look))]
    is_ever_clear = any(_is_clear(_log(*look, planned_users=DEFAULT_PLANNED_USERS)) for look in clear)
    return {EVER_CLEAR: is_ever_clear, EVER_CLEAR_IF_FIXED: bool(clear)}


def adjusted(rng: np.random.Generator, users: int, share: float, rate: float, kind: str) -> Outcome:
    """Each user has a taste for ordering and a size of order, before and during. Then B spends 50% more."""
    arm = (rng.random(users) < share).astype(np.int64)
    taste, size = rng.gamma(1, rate, users), rng.lognormal(0, 1, users)
    orders, earlier_orders = rng.poisson(taste, (2, users)).astype(np.float64)
    spend, earlier = (count * size * rng.gamma(8, 1 / 8, users) for count in (orders, earlier_orders))
    is_ratio, settings = "ratio" in kind, dict[str, dict]()
    if is_ratio:
        settings["denominators"] = {"amount": orders}
    if "covariate" in kind:
        settings["covariates"] = {
            "amount": Covariate("", earlier, earlier_orders if is_ratio else np.ones(users))
        }
    if "cap" in kind:
        return {FALSE_CLEAR: _is_clear(_log(arm, spend, caps={"amount": "95%"}, **settings))}
    x, y, design, bounds = _columns(_log(arm, spend * (1 + arm / 2), **settings))
    lift, mean = stats.relative_difference(x, y, design, bounds, paired=False), stats.mean(y, design, bounds)
    return {
        FALSE_CLEAR: _is_clear(_log(arm, spend, **settings)),
        LIFT_COVERED: lift.low <= 0.5 <= lift.high,
        MEAN_COVERED: mean.low <= np.exp(0.5) * (1 if is_ratio else rate) <= mean.high,
        POWER: lift.low > 0,
    }


def period_mean(rng: np.random.Generator, days: int, autocorrelation: float) -> Outcome:
    rates = Launch(days, 0, autocorrelation).daily_rates(rng, 0, 0)
    day = np.repeat(np.arange(days), 300)
    values = (rng.random(len(day)) < rates[day]).astype(np.float64)
    mean = stats.mean(values, stats.Design(repetition=day, is_over_time=True), stats.UNIT)
    return {COVERAGE: mean.low <= RATE <= mean.high}


def tables() -> list[Table]:
    looks = {
        "300 users a day; 10% convert": (300, 0.5, 0.1, False, False),
        "300 a day who keep returning and clicking": (300, 0.5, 0.3, False, True),
        "500 a day, split 90 to 10; 2% spend a skewed amount": (500, 0.1, 0.02, True, False),
    }
    adjustments = {
        "Covariate; 2,000 users": (2000, 0.5, 5, "covariate"),
        "Covariate; 60 users": (60, 0.5, 5, "covariate"),
        "Covariate; 3,000 split 90 to 10; 5% buy": (3000, 0.1, 0.05, "covariate"),
        "Ratio; 3,000 split 90 to 10; 17% buy": (3000, 0.1, 0.2, "ratio"),
        "Ratio and covariate; the same": (3000, 0.1, 0.2, "ratio and covariate"),
        "Cap at 95% and covariate; the same": (3000, 0.1, 0.2, "cap and covariate"),
    }
    periods = {f"{days} days; AR(1) {r}": (days, r) for days, r in ((7, 0.5), (14, 0.8), (28, 0.8))}
    return [
        Table(title, [Cell(name, partial(_run, simulate, given)) for name, given in cells.items()])
        for title, simulate, cells in (
            (f"A/A tests looked at on {DAYS} days", daily_looks, looks),
            ("Covariates, ratios and caps", adjusted, adjustments),
            ("One period's mean", period_mean, periods),
        )
    ]


def _run(simulate: Callable[..., Outcome], arguments: tuple, rng: np.random.Generator) -> Outcome:
    return simulate(rng, *arguments)
