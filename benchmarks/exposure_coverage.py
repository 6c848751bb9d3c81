"""How often the intervals of catalogue-wide exposure statistics hold the truth: tables in docs/exposure.md.

Run `python benchmarks/exposure_coverage.py [SIMULATIONS]`. Simulated lists go through the report's analyses.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Codes, Corpus, Floats, Lists, Scenario, Truth
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.evidence.trials import Trial
from recreport.exposure.analyses.health import add_catalogue_statistics
from recreport.exposure.analyses.items import exposure
from recreport.exposure.analyses.providers import providers
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import provider_tallies
from recreport.metrics import reduce_run
from recreport.results import Measure, Results
from recreport.support.seeds import generator

LENGTH = 10
SKEWS = {"Base": 1.5, "Twin": 1.5, "Flatter": 1.0}
"""Each system draws items by a Zipf law with this power, so Twin is just as good as Base."""
STATISTICS = {
    "Gini": [("exposure", "gini")],
    "Top tenth": [("exposure", "top-tenth-share")],
    "Divergences": [("exposure", f"{kind}-to-ideal") for kind in ("l2", "kl", "js")],
    "Coverage": [("exposure", "coverage@10")],
    "Providers' Gini and divergences": [
        ("provider-exposure", name) for name in ("gini", "l2-to-ideal", "kl-to-ideal", "js-to-ideal")
    ],
    "Never shown": [("provider-exposure", "never-shown")],
    "Gaining, losing": [("provider-exposure", name) for name in ("gaining", "losing")],
}


@dataclass(frozen=True)
class Setting:
    users: int
    items: int
    paired: bool = True
    splits: int = 1
    seeds: int = 1
    tested: float = 1
    """The share of all users that each split tests."""
    spread: float = 0
    """The standard deviation of a system's skew between splits, which all of a split's users share."""


def _drawn(lots: Floats, items: int, skew: float) -> Codes:
    """A row of distinct items for each row of lots: one from each of as many interleaved strata."""
    count = lots.shape[1]
    chances = np.cumsum(np.arange(1, items // count + 1.0) ** -skew)
    return np.searchsorted(chances, lots * chances[-1]) * count + np.arange(count)


def simulated_rows(setting: Setting, rng: np.random.Generator) -> Results:
    """One study. A user keeps half of their luck across systems, and most of it across trials."""
    users, items = setting.users, setting.items
    study = ExposureStudy.model_validate(
        {"truth": "t", "items": "i", "systems": dict.fromkeys(SKEWS, "s"), "providers": "maker"}
    ).model_copy(update={"paired": setting.paired})
    everyone = round(users / setting.tested)
    makers = pa.table({"maker": generator(0, "makers").integers(items // 10, size=items).astype(str)})
    corpus = Corpus(
        pa.array(range(everyone)), pa.array(range(items)), items, False, {}, item_attributes=makers
    )

    def redrawn(lots: Floats, chance: float) -> Floats:
        return np.where(rng.random(lots.shape) < chance, rng.random(lots.shape), lots)

    taste = rng.random((everyone, LENGTH))
    own = {system: redrawn(taste, 0.5) for system in SKEWS}
    arm = rng.integers(len(SKEWS), size=everyone)
    trials, served = [], defaultdict(list)
    for split in range(setting.splits):
        user = np.sort(rng.permutation(everyone)[:users])
        liked = np.sort(_drawn(redrawn(taste[user, :5], 0.5), items, 1))
        truth = Truth(user, np.arange(users + 1) * 5, liked.ravel(), np.ones(liked.size))
        tallies = provider_tallies(study, corpus, truth, None, {})
        skews = {system: rng.normal(skew, setting.spread) for system, skew in SKEWS.items()}
        for seed in range(setting.seeds):
            trials.append(Trial(Scenario(repetition=f"{split}", seed=f"{seed}"), corpus, truth, None, {}))
            for index, (system, skew) in enumerate(skews.items()):
                served[system].append(setting.paired | (arm[user] == index))
                request = np.flatnonzero(served[system][-1])
                shown = _drawn(redrawn(own[system][user[request]], 0.2), items, skew)
                lists = Lists(request, np.arange(len(request) + 1) * LENGTH, shown.ravel())
                trials[-1].runs[system] = reduce_run(
                    [lists], corpus, truth, patience=study.patience, hits_only=True, tallies=tallies
                )
    design = stats.Design(user=np.concatenate([trial.truth.user for trial in trials]))
    values = {(system, "m"): np.where(np.concatenate(rows), 0, np.nan) for system, rows in served.items()}
    found = Observations("user", [Measure("m", "M")], list(SKEWS), values, design, "Base", setting.paired)
    evidence, out = Evidence(study, None, found, trials=trials), Findings("exposure", study, Results())
    exposure(evidence, out)
    providers(evidence, out)
    add_catalogue_statistics(evidence, out, has_train=False)
    return out.results


def coverage(setting: Setting, simulations: int) -> dict[tuple[str, str, str], float]:
    """By measure, statistic and system. The truth is the studies' mean, or 0 for Twin's differences."""
    rng, found = generator(0, "exposure coverage", repr(setting)), defaultdict(list)
    for _ in range(simulations):
        for row in simulated_rows(setting, rng).rows.all():
            if not np.isnan(row.low):
                found[row.measure, row.statistic, row.system].append((row.value, row.low, row.high))
    covered = {}
    for (measure, statistic, system), rows in found.items():
        value, low, high = np.transpose(rows)
        truth = 0 if system == "Twin" and statistic.endswith("-difference") else value.mean()
        covered[measure, statistic, system] = float(np.mean((low - 1e-12 <= truth) & (truth <= high + 1e-12)))
    return covered


SETTINGS = {
    "30 users, 200 items": Setting(30, 200),
    "200 users, 2,000 items": Setting(200, 2000),
    "3,000 users, 500 items": Setting(3000, 500),
    "Arms of about 100 users": Setting(300, 500, paired=False),
    "3 seeds": Setting(200, 500, seeds=3),
    "3 splits of 30 of 120 users": Setting(30, 200, splits=3, tested=0.25),
    "5 splits that differ": Setting(1000, 500, splits=5, spread=0.1),
    "2 splits that differ × 3 seeds": Setting(1000, 500, splits=2, seeds=3, spread=0.1),
}
KINDS = {
    "Value": ("", ["Base", "Flatter"]),
    "Difference": ("-difference", ["Flatter"]),
    "No difference": ("-difference", ["Twin"]),
}


def main(simulations: int) -> None:
    """A cell is the lowest rate among its statistics. Repeated studies take a quarter of the simulations."""
    print("| Setting | Of |", " | ".join(STATISTICS), "|\n" + "|---" * (len(STATISTICS) + 2) + "|")
    for name, setting in SETTINGS.items():
        covered = coverage(setting, simulations // (4 if setting.splits * setting.seeds > 1 else 1))
        for kind, (suffix, systems) in KINDS.items():
            cells = []
            for members in STATISTICS.values():
                keys = [(measure, stat + suffix, system) for measure, stat in members for system in systems]
                rates = [covered[key] for key in keys if key in covered]
                cells.append(f"{100 * min(rates):.1f}" if rates else "")
            print(f"| {name if kind == 'Value' else ''} | {kind} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
