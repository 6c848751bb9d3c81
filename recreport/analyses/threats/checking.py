"""Look for faults in a study's lists or scores that could reverse a comparison.

Where a fault can be taken out, the comparisons are made again without it, and a claim stands if it holds
both ways. Where it cannot, no claim that it bears on stands.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.threats import (
    of_candidates,
    of_filters,
    of_lists,
    of_origins,
    of_runs,
    of_scores,
    of_truth,
)
from recreport.analyses.threats.stating import threat_to
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.results import Threat


def add_threats(out: Findings, evidence: Evidence) -> None:
    """Record every threat to the comparisons of the study's own systems."""
    if evidence.observations is None:
        return
    of_trials = (
        *of_truth.CHECKS,
        *of_lists.CHECKS,
        *of_candidates.CHECKS,
        *of_filters.CHECKS,
        *of_origins.CHECKS,
    )
    for check in _identical, *(of_trials if evidence.trials else of_scores.CHECKS), *of_runs.CHECKS:
        for threat in check(evidence, evidence.observations):
            out.threaten(threat)


def _identical(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    for systems in identical_systems(observations):
        others = [observations.of(measure) for measure in observations.measures[1:]]
        others += [{name: run.exposure for name, run in trial.runs.items()} for trial in evidence.trials]
        first = systems[0]
        same = [
            name
            for name in systems
            if all(np.array_equal(one.get(name, []), one.get(first, []), equal_nan=True) for one in others)
        ]
        if len(same) > 1:
            finding = f"{' and '.join(same)} are identical in every result"
            remedy = "Check that one file was not given twice."
            yield replace(
                threat_to(observations, "identical-systems", finding, remedy, same), only_between=True
            )


def identical_systems(observations: Observations) -> list[list[str]]:
    """Sets of systems with the same primary value everywhere, as when one file was given twice."""
    alike: dict[int, list[str]] = {}
    for system, values in observations.of(observations.primary).items():
        if np.nanmax(values, initial=-np.inf) > np.nanmin(values, initial=np.inf):
            alike.setdefault(hash(values.tobytes()), []).append(system)
    return [systems for systems in alike.values() if len(systems) > 1]
