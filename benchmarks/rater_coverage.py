"""How often a user study's nominal 95% intervals hold the truth: the table in docs/user-studies.md.

Run `python benchmarks/rater_coverage.py [SIMULATIONS]`.
"""

import sys

import numpy as np

from recreport import stats
from recreport.stats.agreement import agreement
from recreport.stats.crossed import CORRELATION, crossed_jackknife, spearman
from recreport.support.arrays import Codes, Floats
from recreport.support.seeds import generator

SCALE = (1.0, 5.0)
DESIGNS = [(6, 40, 6), (20, 60, 3), (40, 20, 10)]
"""Raters, items, and raters an item."""


def draw(
    raters: int, items: int, overlap: int, rng: np.random.Generator
) -> tuple[Codes, Codes, Floats, Floats]:
    """Two systems' ratings, and an automatic measure. Raters and items each favour one system a little."""
    item = np.repeat(np.arange(items), overlap)
    rater = np.concatenate([rng.choice(raters, overlap, replace=False) for _ in range(items)])
    by_item = rng.normal(0, 0.6, items) + rng.normal(0, 0.4, (2, items))
    by_rater = rng.normal(0, 0.4, raters) + rng.normal(0, 0.25, (2, raters))
    felt = by_item[:, item] + by_rater[:, rater] + rng.normal(0, 0.6, (2, len(item))) + [[3.4], [3.1]]
    return rater, item, np.rint(felt).clip(*SCALE), (by_item[0] + rng.normal(size=items))[item]


def estimates(raters: int, items: int, overlap: int, rng: np.random.Generator) -> dict[str, stats.Estimate]:
    rater, item, (x, y), automatic = draw(raters, items, overlap, rng)
    design, level = stats.Design(0.95, rater, item), (x - 1).astype(int)

    def coefficients(keep: Codes) -> list[float]:
        found = agreement(item[keep], rater[keep], level[keep], 5)
        return [found.quadratic_kappa, found.fleiss_kappa, found.ordinal_alpha]

    kappa, fleiss, alpha = crossed_jackknife(coefficients, len(x), design, rng, CORRELATION)
    return {
        "Mean, as if ratings were independent": stats.mean(x, stats.Design(), SCALE),
        "Mean": stats.mean(x, design, SCALE),
        "Paired difference": stats.mean_difference(x - y, design, SCALE),
        "Quadratic kappa": kappa,
        "Fleiss's kappa": fleiss,
        "Ordinal alpha": alpha,
        "Correlation with a measure": spearman(automatic, x, design, rng, np.zeros(len(x), int)),
    }


def main(simulations: int) -> None:
    truth = estimates(1500, 60_000, 2, generator(0, "population"))
    held: dict[str, list[str]] = {name: [] for name in truth}
    for design in DESIGNS:
        rng = generator(0, *design)
        runs = [estimates(*design, rng) for _ in range(simulations)]
        for name, true in truth.items():
            held[name].append(
                f"{np.mean([run[name].low <= true.value <= run[name].high for run in runs]):.1%}"
            )
    for name, shares in held.items():
        print("|", " | ".join([name, *shares]), "|")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
