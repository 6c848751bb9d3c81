"""Ranking metrics alone, with none of the statistics and none of their import time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recreport.data import Floats
from recreport.errors import UserError
from recreport.evidence.auditing import audit_notes, reading_lines
from recreport.evidence.exporting import per_user_table
from recreport.evidence.measuring import load_metrics, score_trials
from recreport.evidence.reduction import reduce_trials
from recreport.evidence.trials import RunFiles, Trial, read_trials
from recreport.study import Study
from recreport.support.tasks import workers


class Mean(NamedTuple):
    system: str
    metric: str
    value: float
    n: int


@dataclass(frozen=True)
class ScoredTrials:
    trials: list[Trial]
    values: dict[tuple[str, str], Floats]

    def means(self) -> list[Mean]:
        known = {key: values[~np.isnan(values)] for key, values in self.values.items()}
        return [Mean(*key, float(v.mean()) if len(v) else np.nan, len(v)) for key, v in known.items()]

    def per_user(self) -> pa.Table:
        truths = {trial.scenario: trial.truth for trial in self.trials}
        return per_user_table(self.trials[0].corpus.user_ids, truths, self.values)

    @property
    def notes(self) -> list[str]:
        """How each input was read, and what was counted in it."""
        first = self.trials[0]
        return [*reading_lines(first.corpus.readings, first.readings), *audit_notes(self.trials)]


def score_study(study: Study) -> ScoredTrials:
    if study.datasets:
        raise UserError(
            "Scoring takes one data set at a time. For several, use `recreport.evaluate` or a report."
        )
    metrics, files = load_metrics(study), RunFiles()
    trials = read_trials(study, None, files)
    with workers(study.scheduler, at_most=1) as pool:
        reduce_trials(study, trials, files, pool)
    return ScoredTrials(trials, score_trials(trials, metrics, study.paired))
