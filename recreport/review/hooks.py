"""Monitoring's part in the one pass over each run."""

from collections.abc import Sequence

from recreport.evidence.trials import Trial
from recreport.groups import Grouping
from recreport.metrics.tally import Tally
from recreport.review.turnover import has_turnover, top_items
from recreport.study import Study


def tallies(study: Study, trial: Trial, groupings: Sequence[Grouping]) -> list[Tally]:
    return [top_items] if has_turnover(trial.scenario) else []
