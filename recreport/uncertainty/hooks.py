"""Uncertainty's part in gathering evidence."""

from collections.abc import Sequence

from recreport.evidence.trials import Trial
from recreport.groups import Grouping
from recreport.metrics.tally import Tally
from recreport.study import Study
from recreport.uncertainty.feasibility import check_uncertainty
from recreport.uncertainty.relabelling import rank_bands
from recreport.uncertainty.settings import UncertaintyStudy

check = check_uncertainty


def tallies(study: Study, trial: Trial, groupings: Sequence[Grouping]) -> list[Tally]:
    return [rank_bands] if UncertaintyStudy.of(study).uncertainty.browsing else []
