"""How deep into the lists to look: the cutoff sweep, and exposure under other attention."""

from dataclasses import replace

import numpy as np

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_trials
from recreport.uncertainty.analyses.bridges import item_bridges
from recreport.uncertainty.analyses.headlines import add_source
from recreport.uncertainty.analyses.variations import (
    Variations,
    summarise_systems,
)
from recreport.uncertainty.pages.browsing import CutoffSweep
from recreport.uncertainty.quantities import Quantity


def longest_list(evidence: Evidence, systems: list[str]) -> int:
    """Return the length of these systems' longest list."""
    return max(int(trial.runs[name].length.max(initial=1)) for trial in evidence.trials for name in systems)


def items_under(evidence: Evidence, systems: list[str], attention: Floats) -> dict[Quantity, Floats]:
    """Return the systems' quantities about items for each line of `attention`, averaged over the trials."""
    parts = (bridge.under_attention(evidence, systems, attention) for bridge in item_bridges())
    return {key: values for part in parts for key, values in part.items()}


def add_cutoffs(evidence: Evidence, out: Findings, wanted: list[int]) -> CutoffSweep | None:
    """Add the primary metric and exposure at each cutoff. Cutoffs past a system's lists count as one."""
    observations, systems, metric = evidence.observed, out.results.study.featured, evidence.metrics[0]
    depth = longest_list(evidence, systems)
    # Beyond the end of one system's lists, another would gain only because more of its items were saved.
    shared_depth = min(longest_list(evidence, [system]) for system in systems)
    if len(cutoffs := sorted({min(cutoff, shared_depth) for cutoff in wanted})) < 2:
        return None
    trials = [replace(one, runs={name: one.runs[name] for name in systems}) for one in evidence.trials]
    tests = []
    outcomes, labels = [], {cutoff: f"cutoff={cutoff}" for cutoff in cutoffs}
    for cutoff, label in labels.items():
        scored = score_trials(trials, [replace(metric, cutoff=cutoff)], observations.paired)
        cut = replace(
            observations, values={(system, metric.name): values for (system, _), values in scored.items()}
        )
        outcomes.append(summarise_systems(evidence, cut.of(observations.primary)))
        common.add_means(out, cut, observations.primary, scenario=label)
        tests += common.add_mean_differences(out, cut, observations.primary, scenario=label)
    out.adjust(tests, "differences by cutoff")
    position = np.arange(depth)
    attention = evidence.study.patience**position * (position < np.array(cutoffs)[:, None])
    values = Variations.of("cutoff", outcomes).values | items_under(evidence, systems, attention)
    add_source(evidence, out, Variations("cutoff", values))
    return CutoffSweep(replace(metric, cutoff=None).label, labels)
