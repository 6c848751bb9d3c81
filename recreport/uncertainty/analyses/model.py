"""The model's own uncertainty: each score's standard deviation, carried into the rankings."""

import numpy as np

from recreport.analyses.findings import Findings
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import Trial
from recreport.metrics import gini
from recreport.support.progress import Ticker
from recreport.support.seeds import generator
from recreport.uncertainty.analyses.rescoring import lists_of, score
from recreport.uncertainty.analyses.scenarios import (
    Scenarios,
    gini_key,
    moves_exposure,
    observe,
    summarise_systems,
)
from recreport.uncertainty.feasibility import has_score_sd
from recreport.uncertainty.relabelling import NoisyHead


def model_noise(evidence: Evidence, out: Findings) -> Scenarios | None:
    """A system whose lists have no standard deviations stays as it is."""
    study, trials = out.study, evidence.trials
    if (asked := study.uncertainty.model) is None:
        return None
    plain, ticker = observe(evidence), Ticker()
    outcomes = [
        {key: value for key, value in plain.items() if not key.versus} for _ in range(study.uncertainty.draws)
    ]
    noisy = [system for system in out.results.study.featured if has_score_sd(trials[0].sources[system])]
    for system in noisy:
        heads = [_head(evidence, trial, system, asked.depth) for trial in trials]
        for draw, outcome in enumerate(outcomes):
            rng = generator(study.seed, "model", system, draw)
            runs, exposures = zip(*(head.draw(rng) for head in heads), strict=True)
            values = score(evidence, zip(runs, (trial.truth for trial in trials), strict=True))
            outcome |= summarise_systems(evidence, {system: values})
            ginis = [gini(exposure) if moves_exposure(evidence) else np.nan for exposure in exposures]
            outcome[gini_key(system)] = float(np.mean(ginis))
            ticker.say(f"redrew the scores of {system} ({draw + 1} of {len(outcomes)})")
    out.facts["model"] = {"systems": noisy, "depth": asked.depth}
    return Scenarios.of("model", outcomes, sampled=True)


def _head(evidence: Evidence, trial: Trial, system: str, depth: int) -> NoisyHead:
    noisy = NoisyHead(*lists_of(evidence, trial, system, depth, scores=True), evidence.study.patience)
    label, sd = trial.sources[system].label, noisy.head.score_sd
    if sd is None or not (np.isfinite(sd) & (sd >= 0)).all():
        raise UserError(f"{label}: each score needs a standard deviation of 0 or more for uncertainty.model.")
    if not noisy.follows_scores:
        raise UserError(
            f"{label}: the ranks do not follow the scores, so uncertainty.model cannot rerank them."
        )
    return noisy
