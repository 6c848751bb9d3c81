"""The Gini index of exposure as a finding. `analyses.bridges.ItemBridge` describes each function."""

from collections.abc import Sequence

import numpy as np

from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.exposure.analyses.folds import SystemExposure
from recreport.exposure.outside import is_mostly_outside_catalogue
from recreport.exposure.settings import ExposureStudy
from recreport.metrics import gini
from recreport.uncertainty.quantities import Outcome, Quantity
from recreport.uncertainty.with_exposure.analyses.attributes import EXPOSURE, draw_attributes
from recreport.uncertainty.with_exposure.bands import exposure_under

under_attributes = draw_attributes


def observe(evidence: Evidence) -> Outcome:
    def mean_gini(system: str) -> float:
        runs = (SystemExposure(evidence.study, trial, system, with_folds=False) for trial in evidence.trials)
        ginis = [gini(run.exposure()[0]) for run in runs if not run.is_repeat]
        return float(np.mean(ginis)) if ginis else np.nan

    return {_gini_of(system): mean_gini(system) for trial in evidence.trials[:1] for system in trial.runs}


def under_attention(evidence: Evidence, systems: list[str], attention: Floats) -> dict[Quantity, Floats]:
    def ginis(system: str) -> Floats:
        runs = (trial.runs[system] for trial in evidence.trials if system not in trial.slot.repeated)
        exposures = (exposure_under(run, attention, evidence.study.patience) for run in runs)
        return np.mean([[gini(line) for line in exposure] for exposure in exposures], axis=0)

    return {_gini_of(system): ginis(system) for system in systems if _follows_from_ranks(evidence)}


def of_reranked(evidence: Evidence, system: str, exposures: Sequence[Floats]) -> Outcome:
    if not _follows_from_ranks(evidence):
        return {_gini_of(system): np.nan}
    return {_gini_of(system): float(np.mean([gini(exposure) for exposure in exposures]))}


def supports_findings(out: Findings) -> bool:
    return not is_mostly_outside_catalogue(out)


def _gini_of(system: str) -> Quantity:
    return Quantity(EXPOSURE, "gini", system)


def _follows_from_ranks(evidence: Evidence) -> bool:
    """Only then can other ranks or other attention be carried into exposure."""
    return ExposureStudy.of(evidence.study).exposure.model == "geometric"
