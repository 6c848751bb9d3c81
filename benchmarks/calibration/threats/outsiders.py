"""The check for a minority that sits in one arm, against columns that are effects of the arm."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, sound, table
from benchmarks.calibration.threats.experiment_logs import analysed, has_threat


def has_outsiders(
    rng: Generator,
    users: int = 2000,
    share: float = 0.5,
    spend: float = 0.5,
    uptake: tuple[float, float] = (0.05, 0.05),
    testers: int = 0,
    mark: tuple[str, str] = ("cohort", "c7"),
) -> bool:
    """Each arm's users buy a plan at its rate of `uptake`. The `testers` join the new arm, and all buy."""
    is_tester = np.arange(users + testers) >= users
    is_new = (rng.random(len(is_tester)) < share) | is_tester
    buys = (rng.random(len(is_new)) < np.take(uptake, 1 * is_new)) | is_tester
    columns = {
        "user": np.arange(len(is_new)),
        "revenue": buys * rng.lognormal(3, spend, len(is_new)),
        "plan": np.where(buys, "pro", "free"),
        "country": rng.zipf(1.5, len(is_new)).clip(max=40).astype(str),
        "cohort": rng.choice(["c1", "c2", "c3"], len(is_new)),
    }
    columns[mark[0]] = np.where(is_tester, mark[1], columns[mark[0]])
    return has_threat(analysed(columns, is_new, share), "uneven-assignment")


def has_staff(
    rng: Generator, users: int = 2000, share: float = 0.5, known: tuple[float, float] = (1, 1), staff: int = 0
) -> bool:
    """Each arm knows the addresses of some of its users. The `staff` take places in the new arm, and buy."""
    is_new = rng.random(users) < share
    is_staff = is_new & (is_new.cumsum() <= staff)
    domain = np.where(is_staff, 0, rng.zipf(1.5, users))
    has_mail = rng.random(users) < np.take(known, 1 * is_new)
    columns = {
        "user": [f"{kind}-{at}" for at, kind in enumerate(rng.choice(["web", "app"], users, p=[0.97, 0.03]))],
        "revenue": ((rng.random(users) < 0.05) | is_staff) * rng.lognormal(3, 2, users),
        "email": [f"u{at}@d{domain[at]}.example" if has_mail[at] else None for at in range(users)],
    }
    return has_threat(analysed(columns, is_new, share), "uneven-assignment")


def tables() -> list[Table]:
    return [
        table(
            "uneven-assignment: a minority in one arm",
            has_outsiders,
            sound("60 users", users=60),
            sound("A canary of 2%", share=0.02),
            sound("Rare, heavy-tailed purchases", uptake=(0.005, 0.005), spend=2),
            sound("The arm doubles the uptake of a plan", uptake=(0.05, 0.1)),
            sound("It raises that fivefold, in a tenth of the users", uptake=(0.03, 0.15), share=0.1),
            sound("Only one arm offers the plan", uptake=(0, 0.1)),
            faulty("8 testers are called qa", testers=8, mark=("cohort", "qa")),
            faulty("20 have a country of their own", testers=20, mark=("country", "zz")),
            faulty("120 have a label that says nothing", testers=120),
            faulty("40 have a label that says nothing", testers=40),
        ),
        table(
            "uneven-assignment: an e-mail domain in one arm",
            has_staff,
            sound("60 users", users=60),
            sound("A canary of 2%", share=0.02),
            sound("The arm gets ten times as many addresses", known=(0.03, 0.3)),
            sound("Only one arm asks for them", known=(0, 0.3)),
            faulty("30 are staff", staff=30),
        ),
    ]
