"""A user study's answers and rater groups, as they may be published."""

from dataclasses import replace

import numpy as np

from recreport.evidence.observations import Observations
from recreport.evidence.privacy import protect
from recreport.groups import Grouping, regrouped
from recreport.stats import Design
from recreport.study import Study
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.inputs.long import Kind


def protect_answers(
    study: Study, answers: Answers, groupings: list[Grouping], has_raters: bool
) -> tuple[Answers, list[Grouping], dict[Kind, Observations]]:
    """Leave out the answers, and pool the groups, that would give a few raters away.

    `groupings` have a code for each rater. Also returns the protected observations of ratings and of
    votes, for further checks: their users are the raters, and their values the answers' numbers.
    """
    numbered = replace(
        answers,
        value=np.arange(len(answers), dtype=np.float64),
        design=Design(study.confidence, answers.rater if has_raters else None),
    )
    kept = np.ones(len(answers), bool)
    protected: dict[Kind, Observations] = {}
    for kind in ("rating", "vote"):
        # Only the first kind that the study has is broken down by group.
        before = numbered.observations(kind, [] if protected else groupings, study.comparisons == "all")
        if before is None:
            continue
        protected[kind] = after = protect(before, study.min_group_size)
        for key, numbers in after.disclosure.unaligned.items():
            kept[numbers[np.isnan(after.values[key]) & ~np.isnan(numbers)].astype(np.intp)] = False
        if before.groupings:
            groupings = list(map(regrouped, groupings, before.groupings, after.groupings))
    return answers.take(np.flatnonzero(kept)), groupings, protected
