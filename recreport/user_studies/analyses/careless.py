"""Allow for raters whose answers may not be in earnest, by comparing the systems again without them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.analyses.findings import Findings
from recreport.inputs.roles import listed
from recreport.results import Threat
from recreport.user_studies.analyses.comparisons import compared_again
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.evidence.gathering import UserStudyEvidence
from recreport.user_studies.inputs.doubts import is_address
from recreport.user_studies.inputs.long import KEYS, key_codes

_LEAST_COPIED = 12
_REMEDY = "Leave those raters out. If they count, say so under `accept: {careless-raters: REASON}`."


def add_careless_threats(out: Findings, gathered: UserStudyEvidence) -> None:
    """Record the threats of the raters whom the file marks as doubtful, who never vary, or who are copies."""
    answers = gathered.answers
    doubt = answers.table["doubt"]
    columns = sorted(name for name in pc.unique(doubt).to_pylist() if name and not is_address(name))
    is_marked = np.asarray(pc.is_in(doubt, pa.array(columns, doubt.type)))
    # Honest raters share a campus's address, so that is a habit and not a mark.
    is_sharing = np.asarray(pc.not_equal(doubt, "")) & ~is_marked
    # Where everyone is marked, as in a study among staff, that is the study's design.
    is_marked = is_marked & (not is_marked.all())
    if is_marked.any():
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
        kept = answers.take(np.flatnonzero(~(is_marked | is_unvarying)))
        _add_if_decisive(out, kept, "never varied their answer")
    if (is_copy := _are_copies(answers)).any():
        kept = answers.take(np.flatnonzero(~(is_marked | is_copy)))
        _add_if_decisive(out, kept, "repeat another rater's every answer")
    if is_sharing.any():
        kept = answers.take(np.flatnonzero(~(is_marked | is_sharing)))
        _add_if_decisive(out, kept, "share an IP address, a device or an account")


def _are_copies(answers: Answers) -> NDArray[np.bool_]:
    """Which rows are those of a rater whose many and varied answers are all the same as an earlier one's."""
    asked = key_codes(answers.table, *(key for key in KEYS if key != "rater"))
    values, order = answers.table["value"].to_numpy(), np.lexsort((asked, answers.rater))
    is_copy, seen = np.zeros(len(order), bool), set()
    for rows in np.split(order, np.flatnonzero(np.diff(answers.rater[order])) + 1):
        if len(rows) >= _LEAST_COPIED and len(np.unique(values[rows])) > 2:
            sheet = asked[rows].tobytes(), values[rows].tobytes()
            is_copy[rows] = sheet in seen
            seen.add(sheet)
    # Where most raters agree on everything, the task was easy.
    return is_copy if is_copy.mean() < 0.5 else np.zeros_like(is_copy)


def _add_if_decisive(out: Findings, kept: Answers, habit: str) -> None:
    for claim in compared_again(out, kept).claims() if len(kept) else ():
        row = claim.estimate
        if not ((whole := out.claim(row)) and whole.is_clear):
            continue
        # An honest rater may have the habit, and any rater's absence can tip a close call.
        # So the estimate must also move beyond chance.
        if claim.verdict is not whole.verdict and not row.low <= whole.estimate.value <= row.high:
            finding = f"{row.system}'s gap to {row.versus} rests on raters who {habit}"
            pair = [row.system, row.versus]
            out.threaten(Threat("careless-raters", finding, _REMEDY, [row.measure], pair, only_between=True))
