"""What would randomising buy? The trade-off between disparity and relevance when lists are re-ranked."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data.lists import take_lists
from recreport.evidence.gathering import Evidence
from recreport.exposure.analyses.folds import SystemExposure, each_system, exposure_by_trial, target_for
from recreport.exposure.measures.randomising import DEPTH, DRAWS, Segments, TradeOff
from recreport.exposure.pages.randomising import RandomisingFacts
from recreport.exposure.tallies import browsing_of
from recreport.results import Measure
from recreport.support.seeds import generator

TRANSPOSITIONS = Measure("rank-transpositions", "Rank transpositions")
PLACKETT_LUCE = Measure("plackett-luce", "Plackett–Luce")
POLICIES = (TRANSPOSITIONS, PLACKETT_LUCE)

declare_statistics("trade-off", "ee-auc", "relevance-kept")


@section("randomising", Part.FURTHER_ANALYSES, after="expected-exposure")
def randomising(evidence: Evidence, out: Findings) -> RandomisingFacts | None:
    """Trace relevance against disparity as fixed lists are shuffled more and more (Diaz et al. 2020)."""
    if not evidence.trials or (observations := evidence.observations) is None:
        return None
    parts, start = defaultdict(list), 0
    for systems in exposure_by_trial(evidence):
        for exposure, by_policy in each_system(partial(_trade_offs, trials=len(evidence.trials)), systems):
            for policy, curve in by_policy.items():
                parts[policy, exposure.system].append(curve._replace(request=curve.request + start))
        start += len(systems[0].trial.truth)

    for (policy, system), curves in parts.items():
        curve = TradeOff(*(np.concatenate(columns, axis=-1) for columns in zip(*curves, strict=True)))
        design = observations.design.take(curve.request)
        if design.count_users(len(curve.request)) < evidence.study.min_group_size:
            continue
        disparity = np.maximum.accumulate(curve.disparity.mean(axis=1).clip(0, 1))
        out.curve(policy, "trade-off", disparity, curve.relevance.mean(axis=1), system=system)
        out.add(policy, "ee-auc", stats.mean(curve.area, design), system=system)
        halfway = np.array([np.interp(0.5, disparity, relevance) for relevance in curve.relevance.T])
        out.add(policy, "relevance-kept", stats.ratio(halfway, curve.relevance[-1], design), system=system)
    tried = [policy.name for policy in POLICIES if out.rows("ee-auc", measure=policy.name)]
    if not tried:
        return None
    out.define(POLICIES)
    if not any(policy == PLACKETT_LUCE.name for policy, _ in parts):
        out.skip("Plackett–Luce re-ranking", "a score column in the lists")
    return RandomisingFacts(DEPTH, tried, DRAWS if PLACKETT_LUCE.name in tried else None)


def _trade_offs(exposure: SystemExposure, trials: int) -> dict[str, TradeOff]:
    """Trials share the work: each gives a part of its sample."""
    run, study = exposure.run, exposure.study
    if run.sample is None or run.is_stochastic or exposure.is_repeat:
        return {}
    browsing = replace(browsing_of(study), cascade=False, stop=None, candidates="catalogue")
    sample = take_lists(run.sample, np.arange(0, len(run.sample), trials))
    segments = Segments.of(sample, target_for(exposure.trial, browsing, exposure.depth))
    if not len(segments.request):
        return {}
    drawn = segments.plackett_luce(generator(study.seed, PLACKETT_LUCE.name, exposure.trial.scenario.label))
    return {TRANSPOSITIONS.name: segments.rank_transpositions()} | (
        {PLACKETT_LUCE.name: drawn} if drawn else {}
    )
