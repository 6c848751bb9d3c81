"""Gaps between groups and changes in them, absolute and relative."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.calibration import arms, judging
from benchmarks.calibration.arms import Law
from benchmarks.calibration.runner import (
    CANNOT_TELL,
    COVERAGE,
    FALSE_CLEAR,
    POWER,
    Cell,
    Outcome,
    Rate,
    Table,
)
from recreport import stats
from recreport.stats import unpaired
from recreport.support.arrays import Codes, Floats

FALSE_CHANGE = Rate("False change", at_most=7)
FALSE_RELATIVE_CHANGE = Rate("False relative change", at_most=7)

Rows = tuple[Floats, Codes, stats.Design]
"""Values, their groups and their design. Group 0 is the one that is judged."""
DrawRows = Callable[[np.random.Generator, float], Rows]
"""Draws rows in which group 0's true mean is the rest's times a given ratio."""


def users_of(law: Law, inside: int, outside: int) -> DrawRows:
    """One row for each user. The rest are in two groups."""
    codes = np.r_[np.zeros(inside, int), 1 + np.arange(outside) % 2]

    def draw(rng: np.random.Generator, ratio: float) -> Rows:
        return np.r_[law.sample(rng, inside, ratio), law.sample(rng, outside, 1)], codes, stats.Design()

    return draw


def heavy_users(inside: int, outside: int) -> DrawRows:
    def draw(rng: np.random.Generator, ratio: float) -> Rows:
        users = inside + outside
        user = np.repeat(np.arange(users), np.ceil(rng.lognormal(0, 2, users)).astype(int))
        level = rng.normal(np.where(np.arange(users) < inside, 0.4 * ratio, 0.4), 0.05)
        return rng.normal(level[user], 0.05), (user >= inside) * 1, stats.Design(user=user)

    return draw


def seeds(rng: np.random.Generator, ratio: float) -> Rows:
    """Each of five seeds moves each of two groups of 200 users by an amount of its own."""
    seed, user = np.indices((5, 400)).reshape(2, -1)
    codes = user % 2
    level = np.where(codes, 0.4, 0.4 * ratio) + rng.normal(0, 0.01, (5, 2))[seed, codes]
    return rng.normal(level, 0.05), codes, stats.Design(user=user, seed=seed)


def judge_gap(draw: DrawRows, mean: float, ratio: float, rng: np.random.Generator) -> Outcome:
    """Judge groups that are alike, and groups whose true means are in this `ratio`."""
    values, codes, design = draw(rng, 1)
    null = stats.gaps(values, codes, 3, design)[0]
    values, codes, design = draw(rng, ratio)
    # As with imported scores, amounts over 1 that are never negative have no upper bound.
    bounds = (0, np.inf) if values.min() >= 0 and values.max() > 1 else stats.UNBOUNDED
    gap, relative = (
        stats.gaps(values, codes, 3, design, bounds)[0],
        stats.relative_gaps(values, codes, 3, design)[0],
    )
    return {
        FALSE_CLEAR: judging.sign_found(null) != 0,
        judging.PASS_ABOVE: gap.low >= (ratio - 1) * mean,
        judging.PASS_BELOW: gap.high <= (ratio - 1) * mean,
        COVERAGE: judging.covers(gap, (ratio - 1) * mean),
        judging.RELATIVE_COVERAGE: judging.covers(relative, ratio - 1),
        POWER: judging.sign_found(gap) == np.sign(ratio - 1),
        CANNOT_TELL: null.caveat is not None,
    }


def judge_change(law: Law, inside: int, outside: int, paired: bool, rng: np.random.Generator) -> Outcome:
    """Group 0 stands 50% higher than the rest. The candidate is the same, 45% higher for all, or uneven."""
    codes, design = np.repeat([0, 1], [inside, outside]), stats.Design()

    def scores(in_group: float, in_rest: float) -> Floats:
        return np.r_[law.sample(rng, inside, 1.5 * in_group), law.sample(rng, outside, in_rest)]

    y, same, proportional, uneven = scores(1, 1), scores(1, 1), scores(1.45, 1.45), scores(2, 1)
    if paired:
        change = stats.gaps(stats.differences(same, y), codes, 2, design)[0]
    else:
        change = unpaired.gap_changes(same, y, codes, 2, design)[0]
    relative, doubled = (
        stats.relative_gap_changes(x, y, codes, 2, design, paired=paired)[0] for x in (proportional, uneven)
    )
    return {
        FALSE_CHANGE: judging.sign_found(change) != 0,
        FALSE_RELATIVE_CHANGE: judging.sign_found(relative) != 0,
        judging.RELATIVE_COVERAGE: judging.covers(doubled, 1.0),
        POWER: judging.sign_found(doubled) > 0,
        CANNOT_TELL: relative.caveat is not None,
    }


# An outcome, the sizes of the group and of the rest, and their true ratio.
GAPS = [
    (arms.NORMAL, 30, 30, 1.12),
    (arms.converts(0.01), 200, 1800, 4),
    (arms.converts(0.1), 30, 2970, 0.5),
    (arms.SCORES, 100, 1400, 3),
    (arms.EXPONENTIAL, 30, 970, 2),
    (arms.EXPONENTIAL, 100, 900, 0.6),
    (arms.REVENUE, 500, 4500, 3),
    (arms.REVENUE, 4500, 500, 0.5),
    (arms.LOGNORMAL, 200, 1800, 2),
]
CHANGES = [
    (arms.BETA, 30, 570),
    (arms.converts(0.05), 200, 1800),
    (arms.SCORES, 100, 1400),
    (arms.REVENUE, 1000, 4000),
]


def tables() -> list[Table]:
    studies = [
        (f"{law.name}; {inside:,} and {outside:,}", users_of(law, inside, outside), law.mean, ratio)
        for law, inside, outside, ratio in GAPS
    ]
    studies += [
        ("Lognormal(0, 2) requests; 30 and 30 users", heavy_users(30, 30), 0.4, 1.5),
        ("Lognormal(0, 2) requests; 50 and 450 users", heavy_users(50, 450), 0.4, 1.3),
        ("5 seeds that move each group", seeds, 0.4, 1.08),
    ]
    gaps = [
        Cell(f"{name}; ×{ratio:g}", partial(judge_gap, draw, mean, ratio))
        for name, draw, mean, ratio in studies
    ]
    changes = [
        Cell(
            f"{law.name}; {inside:,} and {outside:,}; {'paired' if paired else 'arms'}",
            partial(judge_change, law, inside, outside, paired),
        )
        for law, inside, outside in CHANGES
        for paired in (True, False)
    ]
    return [Table("Gaps", gaps), Table("Changes in a gap", changes)]
