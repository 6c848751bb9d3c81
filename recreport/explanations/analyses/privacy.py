"""Explanations of too few people get no report."""

from recreport.analyses.findings import Findings
from recreport.analyses.privacy import count_people, note_changes
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.explanations.evidence.gathering import ExplanationEvidence


@section("explanation-privacy", Part.EXPLANATIONS, always=True)
def count_explained_people(evidence: Evidence, out: Findings) -> None:
    explaining = evidence.derived(ExplanationEvidence)
    for part in () if evidence.of_topics else (explaining.content, explaining.reach, explaining.faithfulness):
        if part and part.aligned and part.aligned.user_ids is not None and part.aligned.observations.measures:
            count_people(out, part.aligned.observations, [part.aligned.observations.primary])
            note_changes(out, part.aligned.observations)
