"""Lists that are missing, cut short or out of order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport.analyses.threats.cut_lists import (
    cut_alike,
    cut_depths,
    looks_past,
    partial_cut_depths,
    thinned_depths,
)
from recreport.analyses.threats.rechecking import read_again, recheck, recheck_without
from recreport.analyses.threats.stating import EXPECTED_EXPOSURE, EXPOSURE, as_percent, item_shares, threat_to
from recreport.evidence.auditing import count_without_list
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_trials
from recreport.evidence.observations import Observations
from recreport.evidence.periods import periods_of
from recreport.inputs.runs.ties import Ties
from recreport.results import Threat

# Below these shares a fault is only counted in the audit.
_LEAST_WITHOUT_LIST, _LEAST_UNSERVED, _LEAST_REPEATED, _LEAST_TIED = 0.005, 0.05, 0.005, 0.25
_LEAST_TO_SKEW_EXPOSURE = 0.1
"""Fewer lists reach fewer items, so a system that lacks this share of them looks less even."""


def _missing_lists(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    if not observations.paired:
        return
    missing = {
        system: np.concatenate([trial.runs[system].draws == 0 for trial in evidence.trials])
        for system in observations.systems
    }
    latest = [period.rows for period in periods_of(observations)[-1:]]

    def reaches(rows: NDArray[np.bool_], least: float) -> bool:
        return any(np.mean(part) >= least for part in (rows, *(rows[own] for own in latest)))

    unserved = np.logical_and.reduce(list(missing.values()))
    shares = {system: float(np.mean(rows & ~unserved)) for system, rows in missing.items()}
    lacking = [system for system, rows in missing.items() if reaches(rows & ~unserved, _LEAST_WITHOUT_LIST)]
    # Those whom no system serves cannot reverse a difference, but can shrink a loss until a gate passes.
    is_diluted = reaches(unserved, _LEAST_UNSERVED)
    if not (lacking or is_diluted):
        return
    worst = max(lacking or shares, key=shares.__getitem__)
    without, among = count_without_list(evidence.trials, worst)
    who = f"{worst} has no list" if lacking or len(missing) == 1 else "no system has a list"
    pooled = " over all periods" * (len({trial.scenario.period for trial in evidence.trials}) > 1)
    finding = f"{who} for {as_percent(without / among)} of {observations.unit}s{pooled}, who score 0"
    remedy = f"Give every system a list for every {observations.unit}"
    remedy += "." if lacking else ", or cut the truth to those who were meant to get one."
    threat = threat_to(observations, "missing-lists", finding, remedy, () if is_diluted else lacking)
    if lacking:
        threat.measures.extend(EXPECTED_EXPOSURE)
    if shares[worst] >= _LEAST_TO_SKEW_EXPOSURE:
        threat.measures.append(EXPOSURE)
    yield replace(threat, rechecked=recheck_without(evidence, observations, missing))


def _cut_lists(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    cuts = sorted(
        (depth, system, whose)
        for trial in evidence.trials
        for whose, depths in (("the", cut_depths(trial)), ("many", partial_cut_depths(trial)))
        for system, depth in depths.items()
    )
    if not cuts:
        return
    depth, shallowest, whose = cuts[0]
    if not (deeper := [metric for metric in evidence.metrics if looks_past(metric, depth)]):
        return
    systems = sorted({system for at, system, _ in cuts if any(looks_past(metric, at) for metric in deeper)})
    finding = f"{whose} lists of {shallowest} stop at rank {depth}, and another system’s go on"
    remedy = f"Export all lists to the same depth, or use metrics cut at {depth}."
    threat = threat_to(observations, "cut-lists", finding, remedy, systems)
    alike = score_trials([cut_alike(trial) for trial in evidence.trials], deeper, observations.paired)
    rechecked = recheck(evidence, observations, observations.values | alike)
    measures = [*(metric.name for metric in deeper), *EXPECTED_EXPOSURE]
    yield replace(threat, measures=measures, rechecked=rechecked)


def _skipped_ranks(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """There is no recheck: cutting the others short would keep their best rows, which these may have lost."""
    depths = {system: depth for trial in evidence.trials for system, depth in thinned_depths(trial).items()}
    for system, depth in depths.items():
        if deeper := [metric.name for metric in evidence.metrics if looks_past(metric, depth)]:
            finding = f"many lists of {system} skip ranks, so rows were removed after ranking"
            remedy = "Export every row, or filter all systems alike before their lists are cut."
            yield replace(threat_to(observations, "cut-lists", finding, remedy, [system]), measures=deeper)


def _repeated_items(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A repeat pushes later items down, which is unfair if a join made it and the system did not."""
    shares = item_shares(evidence.trials, "repeats")
    if not observations.pairs or shares[worst := max(shares, key=shares.__getitem__)] < _LEAST_REPEATED:
        return
    systems = [system for system, share in shares.items() if share >= _LEAST_REPEATED]
    finding = f"{as_percent(shares[worst])} of the items that {worst} lists stand earlier in the same list"
    threat = threat_to(observations, "repeated-items", finding, "Export each item once in a list.", systems)
    yield replace(
        threat, rechecked=read_again(evidence, observations, systems, evidence.study, drop_repeats=True)
    )


def _tied_scores(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Where rounded or saturated scores are all that orders a file, item ids stand in for the lost order."""
    study, trials = evidence.study, evidence.trials
    if study.ties or not observations.pairs:
        return
    shares, sorted_by_id = item_shares(trials, "tied_positions"), item_shares(trials, "ties_sorted_by_id")
    systems = [
        system
        for system, share in shares.items()
        if share >= _LEAST_TIED
        and system not in study.trained_systems
        and (
            sorted_by_id[system] >= _LEAST_TIED
            or any(trial.runs[system].counts["ordered_by_score"] for trial in trials)
        )
    ]
    if not systems:
        return
    worst = max(systems, key=shares.__getitem__)
    finding = f"{as_percent(shares[worst])} of the items that {worst} lists have tied scores and no rank"
    remedy = "Export ranks, or scores at full precision. If the ties are the system’s own, set ties: random."
    threat = threat_to(observations, "tied-scores", finding, remedy, systems)
    yield replace(threat, rechecked=read_again(evidence, observations, systems, study, ties=Ties("best")))


CHECKS = (
    _missing_lists,
    _cut_lists,
    _skipped_ranks,
    _repeated_items,
    _tied_scores,
)
