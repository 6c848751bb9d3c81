"""The tally that lets exposure be found at another patience or cutoff."""

from collections.abc import Sequence

from recreport.evidence.trials import Trial
from recreport.groups import Grouping
from recreport.metrics.tally import Tally
from recreport.study import Study
from recreport.uncertainty.settings import uncertainty_of
from recreport.uncertainty.with_exposure.bands import rank_bands


def tallies(study: Study, trial: Trial, groupings: Sequence[Grouping]) -> list[Tally]:
    return [rank_bands] if uncertainty_of(study).browsing else []
