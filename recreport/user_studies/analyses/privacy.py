"""Conditions with too few raters get no report."""

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.privacy import count_people, note_changes, note_people
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.user_studies.evidence.judged import judged_of


@section("rater-privacy", Part.PEOPLE, always=True)
def count_raters(evidence: Evidence, out: Findings) -> None:
    if judged := evidence.derived(judged_of):
        for question, asked in judged.answers.by_question.items():
            for keys, own in asked.by_system():
                raters = len(own) if judged.audit["unnamed_raters"] else len(np.unique(own.rater))
                systems = " against ".join(filter(None, keys.values()))
                note_people(out, f"{question.measure.label} of {systems}", raters)
        for observations in judged.protected.values():
            count_people(out, observations)
            note_changes(out, observations)
