"""Systems, arms and conditions with too few people. Nothing can be merged, so they get no report."""

from collections.abc import Sequence

import numpy as np

from recreport.analyses.registry import Findings
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.results import Measure


def count_people(out: Findings, found: Observations, measures: Sequence[Measure] = ()) -> None:
    """Check each system's and each comparison's estimates of these measures, by default all."""
    for measure in measures or found.measures:
        for systems, rows in found.bases(measure).items():
            _note(out, f"{measure.label} of {' against '.join(systems)}", found.design.users_among(rows))


def count_evidence(evidence: Evidence, out: Findings) -> None:
    """Check all but an online experiment, whose log is read by its own analysis."""
    source = evidence.scores or evidence.corpus
    of_topics = source is not None and source.of_topics
    if evidence.observations and not of_topics:
        count_people(out, evidence.observations)
    explaining = evidence.explaining
    for part in () if of_topics else (explaining.content, explaining.reach, explaining.faithfulness):
        if part and part.measured and part.measured.user_ids is not None and part.measured.found.measures:
            count_people(out, part.measured.found, [part.measured.found.primary])
    if judged := evidence.judged:
        for question, asked in judged.answers.by_question.items():
            for keys, own in asked.by_system():
                raters = len(own) if judged.audit["unnamed_raters"] else len(np.unique(own.rater))
                systems = " against ".join(filter(None, keys.values()))
                _note(out, f"{question.measure.label} of {systems}", raters)


def _note(out: Findings, what: str, people: int) -> None:
    if 0 < people < out.study.min_group_size:
        out.results.too_few[what] = people
