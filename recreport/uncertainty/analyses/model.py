"""The model's own uncertainty: each score's standard deviation, carried into the rankings."""

import numpy as np

from recreport.analyses.findings import Findings
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import Trial
from recreport.support.progress import Ticker
from recreport.support.seeds import generator
from recreport.uncertainty.analyses.bridges import item_bridges
from recreport.uncertainty.analyses.rescoring import lists_of, score
from recreport.uncertainty.analyses.variations import (
    Variations,
    observe,
    summarise_systems,
)
from recreport.uncertainty.feasibility import has_score_sd
from recreport.uncertainty.relabelling import NoisyHead
from recreport.uncertainty.settings import uncertainty_of


def noisy_systems(evidence: Evidence, out: Findings) -> list[str]:
    """Return the featured systems whose lists give their scores' standard deviations."""
    return [name for name in out.results.study.featured if has_score_sd(evidence.trials[0].sources[name])]


def model_noise(evidence: Evidence, out: Findings) -> Variations | None:
    """Redraw the scores and rerank. A system whose lists have no standard deviations stays as it is."""
    study, trials = out.study, evidence.trials
    if (asked := uncertainty_of(study).model) is None:
        return None
    plain, ticker = observe(evidence), Ticker()
    outcomes = [
        {key: value for key, value in plain.items() if not key.versus}
        for _ in range(uncertainty_of(study).draws)
    ]
    for system in noisy_systems(evidence, out):
        heads = [_head(evidence, trial, system, asked.depth) for trial in trials]
        for draw, outcome in enumerate(outcomes):
            rng = generator(study.seed, "model", system, draw)
            runs, exposures = zip(*(head.draw(rng) for head in heads), strict=True)
            values = score(evidence, zip(runs, (trial.truth for trial in trials), strict=True))
            outcome |= summarise_systems(evidence, {system: values})
            for bridge in item_bridges():
                outcome |= bridge.of_reranked(evidence, system, exposures)
            ticker.say(f"redrew the scores of {system} ({draw + 1} of {len(outcomes)})")
    return Variations.of("model", outcomes, sampled=True)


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
