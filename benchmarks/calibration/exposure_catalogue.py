"""Statistics of the whole catalogue. The truth is the value to expect from as many users as a study has.

Novelty is the exception. Like a ranking metric, it is a mean over users that a given training set defines.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from benchmarks.calibration.exposure_studies import Catalogue, analysed
from benchmarks.calibration.runner import Cell, Outcome, Rate, Table
from recreport.analyses.findings import Findings
from recreport.evidence.gathering import Evidence
from recreport.exposure.analyses.health import add_catalogue_statistics, catalogue_health
from recreport.exposure.analyses.items import exposure
from recreport.exposure.analyses.providers import providers
from recreport.results import Row
from recreport.support.seeds import generator

FALSE_EVEN = Rate("False “more even”", at_most=7)
FALSE_SHIFT = Rate("False gain or loss", at_most=7)
SHIFT_FOUND = Rate("Shift found")
DIFFERENCES = Rate("Differences", at_least=92)
_DIVERGENCES = [f"{kind}-to-ideal" for kind in ("l2", "kl", "js")]
_COLUMNS = {
    "Gini": [("exposure", "gini")],
    "Top tenth": [("exposure", "top-tenth-share")],
    "Divergences": [("exposure", name) for name in _DIVERGENCES],
    "Coverage": [("exposure", "coverage@10")],
    "Entropy": [("exposure", "entropy")],
    "Providers": [("provider-exposure", name) for name in ("gini", *_DIVERGENCES)],
    "Never shown": [("provider-exposure", "never-shown")],
    "Novelty": [("novelty@10", "mean")],
    **{tier.title(): [("exposure", f"{tier}-share")] for tier in ("head", "torso", "tail")},
}
_RATES = {key: Rate(label, at_least=92) for label, keys in _COLUMNS.items() for key in keys}
CONCENTRATION = (exposure, providers, partial(add_catalogue_statistics, has_train=False))


@dataclass(frozen=True)
class Intervals:
    """A cell's `simulate`, which gives the share of each column's intervals that hold the truth."""

    studies: Catalogue
    analyses: tuple[Callable[[Evidence, Findings], object], ...] = CONCENTRATION
    pilots: int = 200
    """The number of further studies whose mean stands for the truth."""

    @cached_property
    def truths(self) -> dict[tuple[str, str, str], float]:
        rng, values = generator(0, "exposure truths"), defaultdict(list)
        for _ in range(self.pilots):
            for row in analysed(self.studies.draw(rng), *self.analyses).results.rows.all():
                values[row.measure, row.statistic, row.system].append(row.value)
        return {key: float(np.mean(each)) for key, each in values.items()}

    def __call__(self, rng: np.random.Generator) -> Outcome:
        evidence, truths = self.studies.draw(rng), self.truths
        out, held = analysed(evidence, *self.analyses), defaultdict(list)
        if (train := evidence.trials[0].train) is not None:
            truths = truths | {("novelty@10", "mean", "Base"): self.studies.novelty(train)}
        for row in out.results.rows.all():
            statistic = row.statistic.removesuffix("-difference")
            if row.has_interval and (rate := _RATES.get((row.measure, statistic))):
                held[rate if statistic == row.statistic else DIFFERENCES].append(_covers(row, truths))
        outcome = {rate: float(np.mean(held[rate])) for rate in [*_RATES.values(), DIFFERENCES] if held[rate]}
        # Arms that chance made too unequal are not compared, and so find nothing.
        if "Twin" in self.studies.systems:
            outcome[FALSE_EVEN] = bool(out.clear("gini-difference", measure="exposure", system="Twin"))
            outcome[FALSE_SHIFT] = bool(out.clear("shifted", system="Twin"))
            outcome[SHIFT_FOUND] = bool(out.clear("shifted", system="Flatter"))
        return outcome


def _covers(row: Row, truths: dict[tuple[str, str, str], float]) -> bool:
    is_null = row.system == "Twin" and row.versus
    truth = 0 if is_null else truths[row.measure, row.statistic, row.system]
    return not (row.low > truth + 1e-12 or row.high < truth - 1e-12)


def tiers(users: int, items: int, history: int, fixed_top: bool = False, pilots: int = 400) -> Intervals:
    """One system's catalogue health, with the training set redrawn in each study."""
    studies = Catalogue(users, items, ("Base",), history=history, fixed_top=fixed_top)
    return Intervals(studies, (catalogue_health,), pilots)


def tables() -> list[Table]:
    concentration = {
        "30 users, 200 items": Catalogue(30, 200),
        "200 users, 2,000 items": Catalogue(200, 2000),
        "3,000 users, 500 items": Catalogue(3000, 500),
        "Arms of about 100 users": Catalogue(300, 500, paired=False),
        "3 seeds": Catalogue(200, 200, seeds=3),
        "4 seeds against 3": Catalogue(200, 200, seeds=4, lacking_seeds=1),
        "3 splits of 30 of 120 users": Catalogue(30, 200, splits=3, tested=0.25),
        "5 splits that differ": Catalogue(500, 200, splits=5, spread=0.1),
        "2 splits that differ × 3 seeds": Catalogue(500, 200, splits=2, seeds=3, spread=0.1),
    }
    popularity = {
        "30 users, 200 items, 10 each in training": tiers(30, 200, 10),
        "30 users, 1,000 items, 20 each": tiers(30, 1000, 20),
        "300 users, 500 items, 20 each": tiers(300, 500, 20),
        "1,000 users, 200 items, 10 each": tiers(1000, 200, 10),
        "300 users who all get the most popular items": tiers(300, 100, 5, fixed_top=True),
    }
    return [
        Table("Concentration", [Cell(name, Intervals(studies)) for name, studies in concentration.items()]),
        Table("Tiers of popularity", [Cell(name, simulate) for name, simulate in popularity.items()]),
    ]
