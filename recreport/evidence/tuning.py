"""Train a study's systems, each at the setting of its grid that wins on the split's own validation rows."""

from typing import TYPE_CHECKING

import numpy as np

from recreport.data import Floats
from recreport.evidence.directions import directed
from recreport.evidence.measuring import load_metrics, measure_of, score_trials
from recreport.evidence.reduction import reduce_trials
from recreport.evidence.trials import RunFiles, read_trials
from recreport.study import Study
from recreport.support.cache import Cache
from recreport.support.tasks import HERE

if TYPE_CHECKING:
    from recreport.training.preparing import Prepared


def prepare_if_needed(study: Study, cache: Cache) -> "Prepared | None":
    """Split the study's `data`, tune and train its systems, and return the files. None if it has no data."""
    if study.data is None:
        return None
    from recreport.training.preparing import prepare

    return prepare(study, cache, study.scheduler, _best_setting)


def _best_setting(grid: Study, trained: "Prepared", aim: str) -> str:
    """The label of the grid's setting that is best on the primary metric."""
    files, (metric,) = RunFiles(), load_metrics(grid)
    trials = read_trials(grid, trained, files)
    reduce_trials(grid, trials, files, HERE)
    sign = directed(measure_of(metric), grid).sign
    gains = {label: sign * values for (label, _), values in score_trials(trials, [metric], True).items()}
    return best_by(aim, gains)


def best_by(aim: str, gains: dict[str, Floats]) -> str:
    """Return the label whose users gain most by `aim`. Ties go to the better mean, and then to the first."""

    def merit(label: str) -> tuple[float, float]:
        own = gains[label][~np.isnan(gains[label])]
        return _lower_half_mean(own) if aim == "worse-half" else own.mean(), own.mean()

    return max(gains, key=merit)


def _lower_half_mean(gains: Floats) -> float:
    """With an odd number of values, the median counts half."""
    return np.sort(np.repeat(gains, 2))[: len(gains)].mean()
