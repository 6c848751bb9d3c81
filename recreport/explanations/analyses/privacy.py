"""Explanations of too few people get no report."""

from recreport.analyses.findings import Findings
from recreport.analyses.privacy import count_people, note_changes
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.explanations.evidence.appendix import Explaining


@section("explanation-privacy", Part.EXPLANATIONS, always=True)
def count_explained_people(evidence: Evidence, out: Findings) -> None:
    explaining = evidence.derived(Explaining)
    for part in () if evidence.of_topics else (explaining.content, explaining.reach, explaining.faithfulness):
        if part and part.measured and part.measured.user_ids is not None and part.measured.found.measures:
            count_people(out, part.measured.found, [part.measured.found.primary])
            note_changes(out, part.measured.found)
