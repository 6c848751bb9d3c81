"""This feature's checks of a study. Its bridges add hooks that only it calls:

- `item_groupings(study, trial)`, which gives an `ItemGrouping` for each way to divide the catalogue.
- `found_slices(evidence, results)`, which gives the rows of each confirmed slice by its label.
- `explanation_texts(evidence, users)`, which gives these users' explanations by system, user and item.
"""

from collections.abc import Sequence

from recreport.causes.settings import CausesStudy
from recreport.errors import UserError, nearest
from recreport.evidence.trials import Trial
from recreport.study import Study


def check(study: Study, trials: Sequence[Trial]) -> None:
    for system in CausesStudy.of(study).retrieved if trials else ():
        if system not in (systems := list(trials[0].sources)):
            raise UserError(f"'retrieved' names '{system}', which is no system. {nearest(system, systems)}")
