"""Allow for raters whose answers may not be in earnest, by comparing the systems again without them."""

import numpy as np
import pyarrow.compute as pc

from recreport.analyses.findings import Findings
from recreport.inputs.roles import listed
from recreport.results import Threat
from recreport.user_studies.analyses.comparisons import compared_again
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.evidence.gathering import UserStudyEvidence

_REMEDY = "Leave those raters out. If they count, say so under `accept: {careless-raters: REASON}`."


def add_careless_threats(out: Findings, gathered: UserStudyEvidence) -> None:
    """Record the threats of the raters whom the file marks as doubtful, and of those who never vary."""
    answers = gathered.answers
    is_marked = np.asarray(pc.not_equal(answers.table["doubt"], ""))
    # Where everyone is marked, as in a study among staff, that is the study's design.
    is_marked = is_marked & (not is_marked.all())
    if is_marked.any():
        columns = sorted(set(pc.unique(answers.table["doubt"]).to_pylist()) - {""})
        out.threaten(
            Threat(
                "careless-raters",
                f"some answers are from raters who look doubtful by {listed(columns)}",
                _REMEDY,
                [question.measure.name for question in answers.questions],
                answers.systems,
                rechecked=compared_again(out, answers.take(np.flatnonzero(~is_marked))).rows.all(),
            )
        )
    if not gathered.audit["unnamed_raters"] and gathered.outliers.unvarying.any():
        is_unvarying = gathered.outliers.unvarying[answers.rater]
        _add_unvarying(out, answers.take(np.flatnonzero(~(is_marked | is_unvarying))))


def _add_unvarying(out: Findings, kept: Answers) -> None:
    for claim in compared_again(out, kept).claims() if len(kept) else ():
        row = claim.estimate
        if not ((whole := out.claim(row)) and whole.is_clear):
            continue
        # An honest rater may never vary, and any rater's absence can tip a close call.
        # So the estimate must also move beyond chance.
        if claim.verdict is not whole.verdict and not row.low <= whole.estimate.value <= row.high:
            finding = f"{row.system}'s gap to {row.versus} rests on raters who never varied their answer"
            pair = [row.system, row.versus]
            out.threaten(Threat("careless-raters", finding, _REMEDY, [row.measure], pair, only_between=True))
