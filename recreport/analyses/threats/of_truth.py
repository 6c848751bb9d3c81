"""Faults in the truth, and in how it was kept apart from training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from recreport.analyses.threats.rechecking import recheck
from recreport.analyses.threats.stating import EXPOSURE, as_percent, threat_to
from recreport.analyses.threats.uneven_truth import thinned, uneven_steps
from recreport.evidence.foresight import clairvoyant_systems
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_within
from recreport.evidence.observations import Observations
from recreport.evidence.periods import periods_of
from recreport.evidence.trials import Trial
from recreport.inputs.corpus import is_in_train
from recreport.results import Threat
from recreport.support.seeds import generator

# Below these shares a fault is only counted in the audit.
_LEAST_LEAKED = 0.001


def _leak(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    trials = evidence.trials
    share = sum(trial.truth.audit["truth_in_train"] for trial in trials) / _relevant_pairs(trials)
    if share < _LEAST_LEAKED:
        return
    finding = f"{as_percent(share)} of the relevant test pairs are also in the training set"
    threat = threat_to(observations, "leaked-truth", finding, "Take those pairs out of one of the two.")
    kept = [
        ~is_in_train(one.truth, one.train) if one.train else np.ones(len(one.truth.item), bool)
        for one in trials
    ]
    clean = score_within(trials, kept, evidence.metrics, observations.paired)
    yield replace(threat, rechecked=recheck(evidence, observations, clean))


def _relevant_pairs(trials: Sequence[Trial]) -> int:
    return sum(len(trial.truth.item) for trial in trials)


def _trained_on_test(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    found = dict.fromkeys(name for trial in evidence.trials for name in clairvoyant_systems(trial))
    if systems := [name for name in found if name not in evidence.study.trained_systems]:
        finding = f"the lists of {' and '.join(systems[:3])} open with test items suspiciously often"
        remedy = (
            "Check that no test row was in training. "
            "An oracle, or a task of replays, needs `accept: {leaked-truth: REASON}`."
        )
        yield threat_to(observations, "leaked-truth", finding, remedy, systems)


def _logged_clicks(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    if observations.paired and observations.pairs and evidence.trials[0].truth.audit["truth_has_positions"]:
        finding = (
            "the truth is a log of what a ranker showed, and people respond to what is placed first, "
            "which favours that ranker and any like it"
        )
        remedy = (
            "Give the file as the setting `log:` in place of `truth:`, which corrects for what was shown."
        )
        yield threat_to(observations, "logged-clicks", finding, remedy)


def _uneven_truth(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """In an experiment the truth is the outcome, so there a change in its size is a result."""
    trials, periods = evidence.trials, periods_of(observations)
    if not observations.paired or not (steps := uneven_steps(trials, periods)):
        return
    worst = max(steps, key=lambda step: step.shortfall)
    finding = (
        f"the truth has {as_percent(worst.shortfall)} fewer relevant items for each {observations.unit} "
        f"in period {worst.thinner.name} than in {worst.fuller.name}"
    )
    threat = threat_to(observations, "uneven-truth", finding, "Check that every period is fully loaded.")
    involved = [one for one in periods if any(one in (step.thinner, step.fuller) for step in steps)]
    kept = thinned(trials, involved, generator(evidence.study.seed, "uneven-truth"))
    rechecked = recheck(evidence, observations, score_within(trials, kept, evidence.metrics, paired=True))
    yield replace(threat, scenarios=[step.label for step in steps], rechecked=rechecked)


def _late_truth(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """What passes for the latest period is not, so nothing is known of how the systems do now."""
    last = evidence.trials[-1]
    if not any(run.counts["periods_without_truth"] for run in last.runs.values()):
        return
    finding = f"the lists go on after {last.scenario.period}, the last period of the truth"
    threat = threat_to(observations, "late-truth", finding, "Add the later truth, or leave those lists out.")
    latest = [period.label for period in periods_of(observations)[1:][-1:]]
    yield replace(threat, scenarios=latest, measures=[*threat.measures, EXPOSURE])


CHECKS = (
    _leak,
    _trained_on_test,
    _logged_clicks,
    _uneven_truth,
    _late_truth,
)
