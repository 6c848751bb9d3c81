"""Ranking metrics alone, with none of the statistics and none of their import time."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recreport.data import Codes, Floats, Scenario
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
        means, request = [], self._requests()
        for key, values in self.values.items():
            known = ~np.isnan(values)
            mean = float(values[known].mean()) if known.any() else np.nan
            means.append(Mean(*key, mean, int(np.count_nonzero(np.bincount(request[known])))))
        return means

    def _requests(self) -> Codes:
        """Number each value's request. Further seeds score the same requests again."""
        starts: dict[Scenario, int] = {}
        parts, count = [], 0
        for trial in self.trials:
            start = starts.setdefault(replace(trial.scenario, seed=""), count)
            parts.append(np.arange(start, start + len(trial.truth)))
            count = max(count, start + len(trial.truth))
        return np.concatenate(parts)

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
