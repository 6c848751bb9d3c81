"""Exposure's part in the one pass over each run."""

from collections.abc import Sequence

from recreport.evidence.trials import Trial
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import main_groupings, provider_tallies
from recreport.groups import Grouping
from recreport.metrics.tally import Tally
from recreport.study import Study


def tallies(study: Study, trial: Trial, groupings: Sequence[Grouping]) -> list[Tally]:
    groups = {grouping.name: grouping.codes for grouping in main_groupings(study, groupings)}
    return provider_tallies(study, trial.corpus, trial.truth, trial.train, groups)


def owns_measure(study: Study, name: str) -> bool:
    if study.systems and (study.train or study.data):
        top = ExposureStudy.of(study).exposure.top
        if name in (f"popularity@{top}", f"novelty@{top}"):
            return True
    return name == "exposure" or (bool(study.systems) and name in ("ee-l", "ee-d", "ee-r"))
