"""How deep into the lists to look: the cutoff sweep, and exposure under other attention."""

from dataclasses import replace

import numpy as np

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_trials
from recreport.metrics import gini
from recreport.uncertainty.analyses.claims import add_source
from recreport.uncertainty.analyses.scenarios import (
    Key,
    Scenarios,
    gini_key,
    moves_exposure,
    summarise_systems,
)
from recreport.uncertainty.relabelling import exposure_under


def longest_list(evidence: Evidence, systems: list[str]) -> int:
    return max(int(trial.runs[name].length.max(initial=1)) for trial in evidence.trials for name in systems)


def gini_under(evidence: Evidence, systems: list[str], attention: Floats) -> dict[Key, Floats]:
    """Each system's Gini for each line of `attention`, averaged over the trials."""

    def ginis(system: str) -> Floats:
        runs = (trial.runs[system] for trial in evidence.trials)
        exposures = (exposure_under(run, attention, evidence.study.patience) for run in runs)
        return np.mean([[gini(line) for line in exposure] for exposure in exposures], axis=0)

    return {gini_key(system): ginis(system) for system in systems if moves_exposure(evidence)}


def add_cutoffs(evidence: Evidence, out: Findings, wanted: list[int]) -> None:
    """The primary metric and exposure at each cutoff. Cutoffs past the longest list count as one."""
    found, systems, metric = evidence.found, out.results.study.featured, evidence.metrics[0]
    depth = longest_list(evidence, systems)
    if len(cutoffs := sorted({min(cutoff, depth) for cutoff in wanted})) < 2:
        return
    trials = [replace(one, runs={name: one.runs[name] for name in systems}) for one in evidence.trials]
    outcomes = []
    for cutoff in cutoffs:
        scored = score_trials(trials, [replace(metric, cutoff=cutoff)], found.paired)
        cut = replace(found, values={(system, metric.name): values for (system, _), values in scored.items()})
        outcomes.append(summarise_systems(evidence, cut.of(found.primary)))
        common.add_means(out, cut, found.primary, scenario=f"cutoff={cutoff}")
        common.add_mean_differences(out, cut, found.primary, scenario=f"cutoff={cutoff}")
    position = np.arange(depth)
    attention = evidence.study.patience**position * (position < np.array(cutoffs)[:, None])
    values = Scenarios.of("cutoff", outcomes).values | gini_under(evidence, systems, attention)
    add_source(evidence, out, Scenarios("cutoff", values))
    out.facts["swept"] = replace(metric, cutoff=None).label
    out.facts["cutoffs"] = [f"cutoff={cutoff}" for cutoff in cutoffs]
