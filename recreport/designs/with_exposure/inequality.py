"""How unequal each setting's exposure is, for the tuning section."""

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.evidence.gathering import Evidence
from recreport.exposure.analyses.folds import SystemExposure
from recreport.metrics import gini


def add_inequality(out: Findings, run: Evidence, system: str, setting: str) -> float:
    """Add the Gini index of one setting's exposure, with a jackknife interval over users, and return it."""
    exposure = SystemExposure(run.study, run.trials[0], setting, with_folds=True).exposure()
    ginis = np.array([gini(row) for row in exposure])
    estimate = stats.jackknife(ginis[0], ginis[1:], len(run.observed), run.observed.design, stats.UNIT)
    return out.add("exposure", "validation-gini", estimate, system=system, scenario=setting).value
