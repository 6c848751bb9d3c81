"""How often a dominant person's value is rounded up, and how often that changes a verdict."""

from functools import partial

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Cell, Outcome, Rate, Table
from recreport import stats
from recreport.evidence.dominance import rounding_factors
from recreport.evidence.observations import Observations
from recreport.results import Measure

ROUNDED, MADE_CLEAR, LOST = Rate("Rounded"), Rate("Made clear", at_most=0.5), Rate("No longer clear")
REVENUE = Measure("revenue", "Revenue", (0, np.inf))


def simulate(
    arms: tuple[int, int], rate: float, sd: float, gain: float, whale: float, rng: Generator
) -> Outcome:
    """Users are in four groups. One in the second arm pays `whale` more."""
    is_new = np.repeat([False, True], arms)
    paid = (rng.random(len(is_new)) < rate) * rng.lognormal(3, sd, len(is_new)) * gain**is_new
    paid[-1] += whale
    old, new = np.where(is_new, np.nan, paid), np.where(is_new, paid, np.nan)
    design, values = stats.Design(0.95), {("A", "revenue"): old, ("B", "revenue"): new}
    observations = Observations("user", [REVENUE], ["A", "B"], values, design, "A", paired=False)
    factors = rounding_factors(observations, REVENUE, [rng.integers(4, size=len(paid))], 10)
    if factors is None:
        return dict.fromkeys([ROUNDED, MADE_CLEAR, LOST], False)
    before, after = (
        stats.mean_contrast(new * by, old * by, design, REVENUE.bounds, paired=False).interval(0.05)
        for by in (1, factors)
    )
    was_clear, is_clear = (one.low > 0 or one.high < 0 for one in (before, after))
    return {ROUNDED: True, MADE_CLEAR: is_clear and not was_clear, LOST: was_clear and not is_clear}


def tables() -> list[Table]:
    studies = {
        "Light tails, 200 users an arm": ((200, 200), 1, 0.5, 1.1, 0),
        "5% pay, 5,000 users an arm": ((5000, 5000), 0.05, 1, 1.3, 0),
        "2% pay, arms of 5,000 and 500": ((5000, 500), 0.02, 1, 1, 0),
        "Heavy tails, 1,000 users an arm": ((1000, 1000), 1, 2, 1, 0),
        "Heavy tails and a gain": ((1000, 1000), 1, 2, 1.5, 0),
        "One user pays 500 times the usual": ((1000, 1000), 1, 1, 1, 10_000),
        "The same, in an arm that gains": ((1000, 1000), 1, 1, 1.1, 10_000),
    }
    cells = [Cell(name, partial(simulate, *options)) for name, options in studies.items()]
    return [Table("Rounding up a dominant value", cells)]
