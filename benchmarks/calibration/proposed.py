"""A proposed method against the strongest of five baselines, and systems compared over data sets."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.calibration.judging import covers
from benchmarks.calibration.runner import COVERAGE, FALSE_CLEAR, Cell, Outcome, Rate, Table
from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.paper import add_against_strongest
from recreport.evidence.observations import Observations
from recreport.results import Measure, Results, Verdict
from recreport.stats import benchmarking
from recreport.study import Study

CALLED_BETTER, CALLED_WORSE = Rate("Called better", at_most=4), Rate("Called worse", at_most=4)
RANK_COVERAGE, MEAN_COVERAGE = Rate("Rank covered", at_least=92), Rate("Geometric mean covered", at_least=92)
_USERS, _LEVEL, _SEED_SD = 300, 0.25, 0.02
_HITS = Measure("hit", "Hit")


def _study(rng: np.random.Generator, shortfalls: Sequence[float], seeds: Sequence[int]) -> Outcome:
    """The first baseline's true mean is the proposed method's. `seeds` are its and theirs."""
    runs, ease = max(seeds), rng.beta(2, 6, _USERS)
    values = {}
    for system, shortfall in {"Ours": 0.0, **{f"B{at}": one for at, one in enumerate(shortfalls)}}.items():
        luck = rng.normal(1, _SEED_SD / _LEVEL * (runs > 1), (runs, 1))
        hits = (rng.random((runs, _USERS)) < ease * (1 - shortfall) * luck).astype(float)
        hits[seeds[system != "Ours"] :] = np.nan
        values[system, _HITS.name] = hits.ravel()
    design = stats.Design(user=np.tile(np.arange(_USERS), runs), seed=np.arange(runs).repeat(_USERS))
    systems = [system for system, _ in values]
    observations = Observations("user", [_HITS], systems, values, design, "B0", proposed="Ours")
    out = Findings("proposed", Study.model_construct(), Results(statistics=["*"]))
    out.define([_HITS])
    out.adjust(common.add_mean_differences(out, observations, _HITS))
    add_against_strongest(out, observations, _HITS)
    (claim,) = out.claims("strongest-difference")
    return {
        CALLED_BETTER: claim.verdict is Verdict.BETTER,
        CALLED_WORSE: claim.verdict is Verdict.WORSE,
        COVERAGE: claim.estimate.low <= 0 <= claim.estimate.high,
    }


def _over_datasets(rng: np.random.Generator, datasets: int) -> Outcome:
    """Six equal systems, on data sets whose levels differ tenfold."""
    values = 0.05 * np.exp(rng.normal(0, 0.8, (datasets, 1)) + rng.normal(0, 0.2, (datasets, 6)))
    pairs = [(a, b) for a in range(6) for b in range(a)]
    p = [benchmarking.signed_rank_comparison(values[:, a], values[:, b]).p for a, b in pairs]
    return {
        FALSE_CLEAR: stats.adjust(p, "holm").min() < 0.05,
        RANK_COVERAGE: covers(benchmarking.mean_ranks(values, stats.Design())[0], 3.5),
        MEAN_COVERAGE: covers(benchmarking.geometric_mean(values[:, 0], stats.Design()), 0.05),
    }


def tables() -> list[Table]:
    fields = {"four far behind": (0, 0.5, 0.5, 0.5, 0.5), "four close behind": (0, 0.05, 0.05, 0.1, 0.1)}
    fields["all five equal"] = (0, 0, 0, 0, 0)
    runs = {"One run": (1, 1), "5 seeds each": (5, 5), "5 seeds against 3": (5, 3)}
    studies = [
        Cell(f"{name}, {field}", partial(_study, shortfalls=shortfalls, seeds=seeds))
        for name, seeds in runs.items()
        for field, shortfalls in fields.items()
    ]
    over = [Cell(f"{count} data sets", partial(_over_datasets, datasets=count)) for count in (3, 10, 30)]
    return [Table("A proposed method that equals the best baseline", studies), Table("Over data sets", over)]
